#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/design.hpp"

// What the cycle model needs to know of one instruction. The figures are the latencies of the RTL,
// as docs/core.md lists them.

namespace vtakit::sim {

/// An instruction's four dependency bits.
enum TokenBits : uint8_t { kPopPrev = 1, kPopNext = 2, kPushPrev = 4, kPushNext = 8 };

/// Without the bits that have no neighbour.
constexpr unsigned token_bits(const RawInstruction& raw, Module module) {
  const unsigned live = module == Module::Load    ? kPopNext | kPushNext
                        : module == Module::Store ? kPopPrev | kPushPrev
                                                  : 15;
  return unsigned(raw.words[0] >> kFixedSlot<Field::PopPrev>.lsb) & live;
}

/// The four token queues, by the module that gives or takes.
constexpr size_t queue_to_next(Module giver) { return 2 * size_t(giver); }
constexpr size_t queue_to_prev(Module giver) { return 2 * size_t(giver) - 1; }
constexpr size_t queue_from_prev(Module taker) { return 2 * size_t(taker) - 2; }
constexpr size_t queue_from_next(Module taker) { return 2 * size_t(taker) + 1; }

inline constexpr uint32_t kMostBurstBeats = 16;

/// Rows in DRAM, counted in the beats of one port.
struct Beats {
  uint32_t first = 0;
  uint32_t per_row = 0;
  uint32_t stride = 0;
  uint16_t rows = 0;
  uint8_t burst_mask = kMostBurstBeats - 1;  ///< A burst ends where these bits are all set.
};

struct Step {
  uint64_t cycles = 1;  ///< From the start to the first request or, without any, to retirement.
  Beats beats;
};

/// How the elements of one memory travel.
class Lane {
 public:
  Lane() = default;
  Lane(const Design& design, Memory memory);

  /// Of a transfer that is not empty.
  Step step(const Transfer& transfer, uint64_t address) const {
    Step step;
    if (transfer.pad.any()) {
      const uint64_t padding = transfer.sram_count() - uint64_t{transfer.x_size} * transfer.y_size;
      step.cycles += padding + transfer.y_size;
    }
    step.beats = {uint32_t(address >> log_element_bytes_ << log_beats_),
                  transfer.x_size << log_beats_, transfer.x_stride << log_beats_,
                  uint16_t(transfer.y_size), burst_mask_};
    return step;
  }

 private:
  uint8_t log_element_bytes_ = 0;
  uint8_t log_beats_ = 0;  // Of one element on one port.
  uint8_t burst_mask_ = kMostBurstBeats - 1;
};

/// From start to retirement, for a loop nest that is not empty.
uint64_t cycles_of(const Design& design, const Gemm& gemm, std::span<const MicroOp> uops);
uint64_t cycles_of(const Design& design, const Alu& alu, std::span<const MicroOp> uops);

}  // namespace vtakit::sim
