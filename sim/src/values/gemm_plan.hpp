#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::sim {

/// A GEMM instruction, reordered for vector registers. Wrapping sums commute, so any order gives
/// the same result:
///
///     for each of `repeats`, for each group of micro-ops with one destination,
///       for a few `rows` at a time, which share their weights,
///         sum in registers over `sums` and the group, then add to the accumulators.
class GemmPlan {
 public:
  /// Offsets in rows of BLOCK values: an element has BATCH of them.
  struct Row {
    uint32_t dst;
    uint32_t src;
  };

  explicit GemmPlan(const Config& config)
      : batch_(config.batch()), group_of_(config.depth(Memory::Acc)) {}

  /// Does nothing if the instruction is the same as the last.
  void prepare(const Gemm& gemm, std::span<const MicroOp> uops) {
    const bool same = uops.size() == 1 && terms_.size() == 1 && terms_[0] == uops[0] &&
                      gemm.outer == outer_ && gemm.inner == inner_;
    if (!same) rebuild(gemm, uops);
  }

  const std::array<Loop, 2>& repeats() const { return repeats_; }
  const std::array<Loop, 2>& sums() const { return sums_; }
  std::span<const Row> rows() const { return rows_; }
  std::span<const std::span<const MicroOp>> groups() const { return groups_; }

 private:
  void rebuild(const Gemm& gemm, std::span<const MicroOp> uops);
  void sort_loops();
  void group(std::span<const MicroOp> uops);

  uint32_t batch_;
  Loop outer_;
  Loop inner_;
  std::array<Loop, 2> repeats_;
  std::array<Loop, 2> sums_;
  std::vector<Row> rows_;
  std::vector<MicroOp> terms_;
  std::vector<std::span<const MicroOp>> groups_;
  std::vector<uint32_t> group_of_;  // By destination, from 1; all zero between calls.
  std::vector<uint32_t> cursors_;
};

}  // namespace vtakit::sim
