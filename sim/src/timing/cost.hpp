#pragma once

#include <cstdint>
#include <utility>

#include "vtakit/isa/timing.hpp"

namespace vtakit::sim {

/// All that the cycle model knows of one instruction. It has no defaults, so that long queues of
/// these take no time to make.
struct Cost {
  uint64_t cycles;  ///< From its start to its first request or, without any, to its retirement.
  uint16_t tokens;  ///< TokenBits.

  // Its rows in DRAM, counted in the beats of one port.
  uint16_t rows;
  uint8_t burst_mask;   ///< The bits of a position that lie within a burst.
  uint8_t most_bursts;  ///< At the worst address; it saturates.
  bool is_gapless;      ///< The bursts in flight cover the memory's latency.
  uint8_t pace : 2;     ///< Of a STORE: the cycles from one beat to the next.
  uint8_t delay : 6;    ///< Of a STORE: what its beats spend in the requantiser.
  uint32_t first_beat;  ///< Within a burst.
  uint32_t row_beats;
  uint32_t stride;
  uint32_t beats;  ///< In all.

  bool operator==(const Cost&) const = default;
};

/// Of an instruction with nothing to do.
constexpr Cost idle_cost(uint16_t tokens) { return {.cycles = 1, .tokens = tokens}; }

/// Of a transfer that is not empty, from address 0.
constexpr Cost transfer_cost(const Design& design, const Transfer& transfer, uint16_t tokens) {
  using timing::kReadsInFlight;
  const uint32_t element = timing::element_beats(design, transfer.memory);
  const uint32_t burst = timing::burst_beats(design, transfer.memory);
  const uint32_t row = transfer.x_size * element;
  const uint32_t worst_start = burst - std::min(element, burst);
  const uint64_t most_bursts =
      uint64_t{transfer.y_size} * ((worst_start + row + burst - 1) / burst);
  const bool hides_latency =
      (kReadsInFlight - 1) * burst >= design.memory_latency + timing::kReadLatency;
  return {.cycles = 1 + timing::padding_cycles(transfer),
          .tokens = tokens,
          .rows = uint16_t(transfer.y_size),
          .burst_mask = uint8_t(burst - 1),
          .most_bursts = uint8_t(std::min<uint64_t>(most_bursts, UINT8_MAX)),
          .is_gapless = most_bursts <= kReadsInFlight || (transfer.y_size == 1 && hides_latency),
          .pace = 1,
          .row_beats = row,
          .stride = transfer.x_stride * element,
          .beats = transfer.y_size * row};
}

constexpr Cost store_cost(const Design& design, const Store& store, uint16_t tokens) {
  Cost cost = transfer_cost(design, store, tokens);
  if (!store.requantise) return cost;
  cost.pace = timing::cycles_per_store_beat(design, store.requantise->addend.has_value()) & 3U;
  cost.delay = timing::kRequantiserLatency;
  return cost;
}

/// Cuts a transfer's rows into bursts. With bursts of 16, a row of 40 beats that begins at beat 12
/// gives 4, 16, 16 and 4.
struct Bursts {
  uint32_t rows_left = 0;
  uint32_t row_start = 0;
  uint32_t position = 0;
  uint32_t left_in_row = 0;

  static Bursts of(const Cost& cost) {
    return {cost.rows, cost.first_beat, cost.first_beat, cost.row_beats};
  }
  bool are_over() const { return rows_left == 0; }
  /// Returns the beats of the next one.
  uint32_t next(const Cost& cost) {
    const uint32_t to_boundary = (~position & cost.burst_mask) + 1;
    if (to_boundary < left_in_row) {
      position += to_boundary;
      left_in_row -= to_boundary;
      return to_boundary;
    }
    --rows_left;
    position = row_start += cost.stride;
    return std::exchange(left_in_row, cost.row_beats);
  }
  bool operator==(const Bursts&) const = default;
};

}  // namespace vtakit::sim
