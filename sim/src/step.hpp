#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/design.hpp"

// What the cycle model needs to know of one instruction. The figures are the latencies of the RTL,
// as docs/core.md lists them.

namespace vtakit::sim {

/// An instruction's four dependency bits, and FINISH's wait for all before it.
enum TokenBits : uint8_t {
  kPopPrev = 1,
  kPopNext = 2,
  kPushPrev = 4,
  kPushNext = 8,
  kIsFinish = 16
};

/// The bits that have a neighbour.
constexpr unsigned live_token_bits(Module module) {
  return (module != Module::Load ? kPopPrev | kPushPrev : 0) |
         (module != Module::Store ? kPopNext | kPushNext : 0);
}
constexpr uint16_t token_bits(const RawInstruction& raw, Module module) {
  return uint16_t(raw.words[0] >> kFixedSlot<Field::PopPrev>.lsb & live_token_bits(module));
}

/// The four token queues, by the module that gives or takes.
constexpr size_t queue_to_next(Module giver) { return 2 * size_t(giver); }
constexpr size_t queue_to_prev(Module giver) { return 2 * size_t(giver) - 1; }
constexpr size_t queue_from_prev(Module taker) { return 2 * size_t(taker) - 2; }
constexpr size_t queue_from_next(Module taker) { return 2 * size_t(taker) + 1; }

inline constexpr uint32_t kLogMostBurstBeats = 4;
inline constexpr uint32_t kMostReadBursts = 8;  ///< Outstanding, for each reader.

struct Step {
  uint64_t cycles = 1;  ///< From the start to the first request or, without any, to retirement.
  uint16_t tokens = 0;

  // Rows in DRAM, counted in the beats of one port.
  uint16_t log_burst = kLogMostBurstBeats;  ///< Bursts end at multiples of this.
  uint16_t rows = 0;
  uint8_t most_bursts = 0;  ///< At the worst address; it saturates.
  bool is_gapless = true;   ///< Outstanding bursts cover the memory's latency.
  uint32_t first = 0;       ///< Within a burst.
  uint32_t per_row = 0;
  uint32_t stride = 0;
  uint32_t beats = 0;  ///< In all.
};

/// Of one element on one port.
uint32_t log_element_beats(const Design& design, Memory memory);
/// Of a transfer that is not empty, from address 0.
Step step_of(const Design& design, const Transfer& transfer, uint16_t tokens);

/// From start to retirement, for a loop nest that is not empty.
uint64_t cycles_of(const Design& design, const Gemm& gemm, std::span<const MicroOp> uops);
uint64_t cycles_of(const Design& design, const Alu& alu, std::span<const MicroOp> uops);

}  // namespace vtakit::sim
