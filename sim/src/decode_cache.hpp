#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "timing/cost.hpp"
#include "tokens.hpp"
#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::sim {

/// All that follows from an instruction, short of a transfer's two addresses.
struct Decoded {
  enum class Kind : uint8_t { Transfer, Loops, Idle, Finish, Illegal };

  RawInstruction key{{1, 0}};  // Matches nothing, while the mask is zero.
  uint64_t key_mask = 0;
  Decoded* successor = this;  ///< What came next the last time.
  Kind kind = Kind::Idle;
  Module module = Module::Compute;
  Counter counter = Counter::GemmOps;
  uint64_t counted = 0;
  Cost cost{};
  uint64_t identity = 0;  ///< Changes whenever `cost` does. Its low bits are free for a first beat.

  // A transfer.
  uint32_t sram_count = 0;
  int64_t last_sram_base = 0;
  uint32_t log_element_bytes = 0;
  uint32_t element_beats = 0;
  uint32_t first_beat_mask = 0;  ///< The bits of a beat's address that decide how bursts are cut.
  DramRows rows;                 ///< From address 0.
  uint64_t dram_extent = 0;
  Memory memory = Memory::Uop;
  Memory buffer = Memory::Uop;
  Load load;  ///< This or the next.
  Store store;

  // A loop nest. What depends on micro-ops is the executor's to fill in.
  uint64_t uop_version = 0;
  bool is_alu = false;
  bool is_one_product = false;  ///< A GEMM of a single step, which adds.
  bool reads_destinations = false;
  std::span<const MicroOp> uops;
  Gemm gemm;
  Alu alu;
  std::vector<Range> inputs, weights, sources, destinations;

  std::string_view why_illegal;

  bool matches(const RawInstruction& bits) const {
    return (bits.words[0] & key_mask) == key.words[0] && bits.words[1] == key.words[1];
  }
};

/// Recent instructions, decoded. Compilers unroll loops into millions of tiny instructions of
/// a few kinds, in a recurring order, and decoding each anew would cost more than running it.
class DecodeCache {
 public:
  explicit DecodeCache(const Design& design);
  DecodeCache(const DecodeCache&) = delete;
  DecodeCache& operator=(const DecodeCache&) = delete;

  static void set_cycles(Decoded& decoded, uint64_t cycles) {
    if (std::exchange(decoded.cost.cycles, cycles) != cycles) decoded.identity += kIdentityStep;
  }

  /// Valid until the next call.
  Decoded& of(const RawInstruction& bits) {
    Decoded* decoded = last_->successor;
    if (!decoded->matches(bits)) [[unlikely]]
      decoded = last_->successor = look_up(bits);
    last_ = decoded;
    return *decoded;
  }

 private:
  static constexpr int kLogSlots = 9;
  static constexpr size_t kEntries = 64;
  static constexpr uint64_t kIdentityStep = kEntries << timing::kLogBurstBeats;

  Decoded* look_up(const RawInstruction& bits);
  void decode(Decoded& decoded, const RawInstruction& bits) const;
  void decode_transfer(Decoded& decoded, const Transfer& transfer, const Cost& cost) const;

  Design design_;
  Codec codec_;
  std::array<Decoded, kEntries> entries_;
  Decoded* last_ = entries_.data();
  size_t next_entry_ = 0;
  std::array<Decoded*, 1 << kLogSlots> by_hash_{};
};

}  // namespace vtakit::sim
