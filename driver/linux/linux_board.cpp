#include "vtakit/driver/linux_board.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "contiguous_memory.hpp"
#include "register_window.hpp"
#include "vtakit/driver/device.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit {
namespace board {
namespace {

RegisterWindow open_registers(const Zynq& zynq, const BoardOptions& options) {
  // The ZCU104's image boots with a design that leaves this port unconnected.
  if (zynq.family().is_ultrascale && !options.address && !zynq.is_known_to_hold_vta()) {
    throw Error(fmt::format(
        "no VTA is known to be loaded, and reading {0:#x} without one can freeze the board; run "
        "`vtakit board load FILE.bit` or, if one is loaded, say so with --board-address {0:#x} "
        "(VTAKIT_BOARD_ADDRESS, or board_address in Python)",
        zynq.family().registers));
  }
  return {zynq, options.address.value_or(zynq.family().registers)};
}

// Upstream's core has no reset, so what an earlier process left running stays.
void require_usable(const RegisterWindow& window) {
  if (window.is_upstream() && (window.mmio().read(reg::kFetchControl) & reg::kIdle) == 0) {
    throw Error("upstream's core is stuck in an earlier program; load the bitstream again");
  }
}

std::string describe_core(const RegisterWindow& window) {
  require_usable(window);
  if (window.is_upstream()) return "upstream's; give --config unless it is the default one";
  const uint32_t core = window.mmio().read(reg::kCore);
  const Config config = reg::unpack_config(window.mmio().read(reg::kConfig));
  const bool is_extended = window.mmio().read(reg::kIdentity) == reg::kIdentityValue;
  return fmt::format("vtakit {}, {}x{}, {}-bit bus{}",
                     name((core & reg::kCoreFast) != 0 ? Core::Fast : Core::Base), config.batch(),
                     config.block(), (core & reg::kCoreWideBus) != 0 ? 128 : 64,
                     is_extended ? "" : ", without the extension");
}

class LinuxBoard final : public Platform {
 public:
  LinuxBoard(const Design& design, const Zynq& zynq, const BoardOptions& options)
      : design_(design),
        dma_end_(zynq.family().dma_end),
        lock_(zynq.lock()),
        window_(open_registers(zynq, options)),
        memory_(open_memory(zynq, options.allocator)) {
    require_usable(window_);
  }

  Design design() const override { return design_; }

  uint32_t read_register(uint32_t offset) override { return window_.mmio().read(offset); }
  void write_register(uint32_t offset, uint32_t value) override {
    window_.mmio().write(offset, value);
    polls_ = 0;
  }

  // Short programs end while this spins; long ones leave the CPU to others.
  uint64_t advance(uint64_t cycles) override {
    constexpr uint64_t kPollsBeforeSleeping = 1000;
    if (++polls_ > kPollsBeforeSleeping) std::this_thread::sleep_for(std::chrono::microseconds(20));
    const auto now = Timer::now();
    const std::chrono::duration<double, std::micro> passed = now - std::exchange(last_poll_, now);
    return polls_ == 1 ? 0 : std::min(cycles, uint64_t(passed.count() * design_.clock_mhz));
  }

  DmaRegion allocate(size_t bytes) override {
    if (bytes >= dma_end_) throw Error(fmt::format("{} bytes do not fit the board's DRAM", bytes));
    const auto size = size_t(page_above(bytes));
    const auto [data, address] = memory_->allocate(size);
    const DmaRegion region{data, uint32_t(address), size};
    if (address % kPageBytes != 0 || address > dma_end_ - size) {
      release(region);
      throw Error(fmt::format("{} gave memory at {:#x}, but the FPGA needs whole pages below {:#x}",
                              memory_->description(), address, dma_end_));
    }
    // A dirty line could be evicted later, over the device's results.
    std::fill_n(data, size, std::byte{});
    flush(region, 0, size);
    return region;
  }

  void release(const DmaRegion& region) noexcept override { memory_->release(region); }

  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    memory_->sync(region, offset, bytes, Toward::Device);
  }
  // Through the ACP, the device's results are dirty lines, which invalidating alone would discard.
  // Through any other port no line is dirty, and the flush writes nothing.
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) override {
    flush(region, offset, bytes);
    memory_->sync(region, offset, bytes, Toward::Host);
  }

 private:
  using Timer = std::chrono::steady_clock;

  Design design_;
  uint64_t dma_end_;
  std::unique_ptr<File> lock_;
  RegisterWindow window_;
  std::unique_ptr<ContiguousMemory> memory_;
  uint64_t polls_ = 0;
  Timer::time_point last_poll_;
};

}  // namespace
}  // namespace board

std::shared_ptr<Platform> open_board(const Design& design, const BoardOptions& options) {
  const board::Zynq zynq(options.root);
  zynq.require_programmed();
  return std::make_shared<board::LinuxBoard>(design, zynq, options);
}

std::vector<BoardFact> survey_board(const BoardOptions& options) {
  using namespace board;
  std::vector<BoardFact> facts;
  const auto examine = [&](const char* topic, const auto& look) {
    try {
      facts.push_back({topic, look()});
    } catch (const Error& error) {
      facts.push_back({topic, error.what(), false});
    }
    return facts.back().ok;
  };

  std::optional<Zynq> zynq;
  std::unique_ptr<File> lock;
  std::optional<RegisterWindow> window;
  const auto system = [&] {
    zynq.emplace(options.root);
    return fmt::format("{} ({})", zynq->model(), zynq->family().name);
  };
  const auto fpga = [&] {
    zynq->require_programmed();
    lock = zynq->lock();
    return "programmed, and not in use";
  };
  if (!examine("system", system) || !examine("fpga", fpga)) return facts;
  const bool has_memory =
      examine("memory", [&] { return open_memory(*zynq, options.allocator)->description(); });
  examine("registers",
          [&] { return window.emplace(open_registers(*zynq, options)).description(); });
  if (!window || !examine("core", [&] { return describe_core(*window); })) return facts;
  if (has_memory && window->is_upstream()) {
    lock.reset();
    examine("encoding", [&] {
      const Device probed(open_board({}, options));
      return "HW_VER 0.0.2";
    });
  }
  return facts;
}

}  // namespace vtakit
