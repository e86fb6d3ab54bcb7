#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

// What an instruction touches, worked out without running its loops.

namespace vtakit {

/// Consecutive elements of an on-chip buffer.
struct Range {
  uint32_t first = 0;
  uint32_t count = 1;

  constexpr uint32_t end() const { return first + count; }
  bool operator==(const Range&) const = default;
};

/// Equally spaced rows of bytes in DRAM.
struct DramRows {
  uint64_t address = 0;
  uint64_t row_bytes = 0;
  uint64_t stride = 0;
  uint32_t count = 0;

  constexpr uint64_t end() const { return address + (count - 1) * stride + row_bytes; }
  constexpr DramRows at(uint64_t start) const { return {start, row_bytes, stride, count}; }
};

/// The DRAM of a transfer with at least one element, given its base register.
constexpr DramRows dram_rows(const Transfer& transfer, uint32_t element_bytes, uint32_t base = 0) {
  const uint64_t bytes = element_bytes;
  return {base + transfer.dram_base * bytes, transfer.x_size * bytes, transfer.x_stride * bytes,
          transfer.y_size};
}

/// What a STORE reads beside its own accumulators, if it requantises and has any elements.
struct RequantiserReads {
  Range channels;  ///< These three are of the parameter buffer. They may pass their own part of it.
  Range table;     ///< Empty if there is none.
  Range settings;
  Range addends;  ///< Of the accumulators, and empty if there are none.
};
/// The tile must fit the accumulators.
constexpr RequantiserReads reads_of(const Transfer& store, const Requantise& how,
                                    const Config& config) {
  const uint32_t blocks = how.scales_at(store.y_size - 1, store.x_size - 1) - how.scales + 1;
  return {{how.scales * config.block(), blocks * config.block()},
          {config.table_index(), how.uses_table ? kTableRecords : 0},
          {config.settings_index(), kSettingsRecords},
          {how.addend.value_or(0), how.addend ? store.x_size * store.y_size : 0}};
}

enum class Operand : uint8_t { Dst, Src, Wgt };

/// An operand's index in a MicroOp, or its factor in a Loop.
constexpr uint32_t pick(const auto& indices, Operand operand) {
  return operand == Operand::Dst   ? indices.dst
         : operand == Operand::Src ? indices.src
                                   : indices.wgt;
}

/// How a GEMM or ALU instruction uses one of its operands.
struct Use {
  Operand operand;
  Memory buffer;
  bool reads;
  bool writes;
};

/// The destination comes last, after everything that is only read.
std::span<const Use> uses(const Gemm& gemm);
std::span<const Use> uses(const Alu& alu);

/// The highest index that a non-empty loop nest forms for an operand.
uint64_t highest_index(const LoopNest& nest, std::span<const MicroOp> uops, Operand operand);

/// Replaces `ranges` with exactly the elements that an operand visits, in ascending order. The nest
/// must be non-empty and stay inside its buffer.
void footprint(const LoopNest& nest, std::span<const MicroOp> uops, Operand operand,
               std::vector<Range>& ranges);

/// Whether two steps of a non-empty loop nest have one destination, given its footprint.
constexpr bool repeats_destination(const LoopNest& nest, std::span<const Range> destinations) {
  uint64_t distinct = 0;
  for (const Range range : destinations) distinct += range.count;
  return distinct != nest.steps();
}

/// Calls visit(MicroOp) with the indices of every step, in the order of execution.
template <class Visit>
constexpr void for_each_step(const LoopNest& nest, std::span<const MicroOp> uops, Visit visit) {
  const Loop outer = nest.outer;
  const Loop inner = nest.inner;
  for (uint32_t o = 0; o < outer.count; ++o) {
    for (uint32_t i = 0; i < inner.count; ++i) {
      for (const MicroOp& uop : uops) {
        visit(MicroOp{uop.dst + o * outer.dst + i * inner.dst,
                      uop.src + o * outer.src + i * inner.src,
                      uop.wgt + o * outer.wgt + i * inner.wgt});
      }
    }
  }
}

}  // namespace vtakit
