#pragma once

#include <atomic>
#include <thread>

#include "fake_board.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {

struct UpstreamCore {
  int memory_type_bits = 3;  ///< Two in HW_VER 0.0.1.
  bool ultrascale = false;
};

/// Upstream's HLS core as far as plain files can be one. It does nothing unless it is being served,
/// and then only routes instructions and keeps the done flag, as upstream's fetch and compute do.
class UpstreamBoard : public FakeBoard {
 public:
  explicit UpstreamBoard(const UpstreamCore& core = {})
      : FakeBoard(core.ultrascale),
        core_(core),
        registers_(core.ultrascale ? kUltraScaleRegisters : kZynq7000Registers) {
    rest();
    put("ram", "");
    std::filesystem::resize_file(*this / "ram", stand_in::kRamBytes);
    add(Allocator::UDmaBuf, *this / "ram");
  }

  void rest() const {
    for (const uint32_t control :
         {reg::kStoreControl, reg::kComputeControl, reg::kLoadControl, reg::kFetchControl}) {
      poke(registers_ + control, reg::kIdle);
    }
  }
  bool was_started() const { return peek(registers_ + reg::kFetchControl) != reg::kIdle; }
  /// Whether it was served an instruction with tokens or with a size.
  bool has_moved_anything() const { return has_moved_anything_; }

  /// Serves launches for as long as the result lives.
  std::jthread serve() const {
    return std::jthread([this](const std::stop_token& token) {
      while (!token.stop_requested()) {
        if (was_started()) run_launch();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
    });
  }

  Device open() const {
    const std::jthread core = serve();
    return open_device({.backend = "board", .board = options()});
  }

 private:
  void run_launch() const {
    std::ifstream ram(*this / "ram", std::ios::binary);
    ram.seekg(peek(registers_ + reg::kInstructionAddress) - stand_in::kRamAddress);
    for (uint32_t left = peek(registers_ + reg::kInstructionCount); left != 0; --left) {
      std::array<uint64_t, 2> words{};
      ram.read(reinterpret_cast<char*>(words.data()), sizeof words);
      run_instruction(words[0], words[1]);
    }
    rest();
  }

  // The fields are those of upstream's hw_spec.h, so that vtakit's codec has no say here.
  void run_instruction(uint64_t low, uint64_t sizes) const {
    constexpr uint64_t kLoad = 0, kStore = 1, kFinish = 3, kWgt = 1, kInp = 2;
    const uint64_t opcode = low & 7;
    const uint64_t tokens = low >> 3 & 15;
    const uint64_t memory = low >> 7 & ((1U << core_.memory_type_bits) - 1);
    if (tokens != 0 || sizes != 0) has_moved_anything_ = true;
    if (opcode == kStore || (opcode == kLoad && (memory == kWgt || memory == kInp))) return;
    poke(registers_ + reg::kDone, opcode == kFinish ? 1 : 0);
    poke(registers_ + reg::kDoneValid, 1);
  }

  UpstreamCore core_;
  uint32_t registers_;
  mutable std::atomic<bool> has_moved_anything_ = false;
};

}  // namespace vtakit::test
