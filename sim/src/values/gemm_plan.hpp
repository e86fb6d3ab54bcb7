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
///
/// Maxima commute as well. For a kernel that can only sum, a plan that does not *gather* leaves
/// every product on its own: `sums` are single, and so are the groups.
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
  void prepare(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers) {
    const bool same = uops.size() == 1 && terms_.size() == 1 && terms_[0] == uops[0] &&
                      gemm.outer == outer_ && gemm.inner == inner_ && gathers == gathers_;
    if (!same) rebuild(gemm, uops, gathers);
  }

  /// Calls visit(origin, terms) for each group in each repeat. `origin` is added to its indices.
  template <class Visit>
  [[gnu::always_inline]] void for_each_group(Visit visit) const {
    const auto [outer, inner] = repeats_;
    for (uint32_t o = 0; o < outer.count; ++o) {
      for (uint32_t i = 0; i < inner.count; ++i) {
        const MicroOp origin{o * outer.dst + i * inner.dst, o * outer.src + i * inner.src,
                             o * outer.wgt + i * inner.wgt};
        for (const auto terms : groups_) visit(origin, terms);
      }
    }
  }

  const std::array<Loop, 2>& sums() const { return sums_; }
  std::span<const Row> rows() const { return rows_; }

 private:
  void rebuild(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers);
  void sort_loops();
  void group(std::span<const MicroOp> uops);

  uint32_t batch_;
  Loop outer_;
  Loop inner_;
  bool gathers_ = true;
  std::array<Loop, 2> repeats_;
  std::array<Loop, 2> sums_;
  std::vector<Row> rows_;
  std::vector<MicroOp> terms_;
  std::vector<std::span<const MicroOp>> groups_;
  std::vector<uint32_t> group_of_;  // By destination, from 1; all zero between calls.
  std::vector<uint32_t> cursors_;
};

}  // namespace vtakit::sim
