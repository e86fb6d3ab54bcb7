#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::sim {

/// A GEMM instruction, reordered for vector registers. Wrapping sums commute, so any order gives
/// the same result:
///
///     for each repeat, for each group of products with one destination,
///       for a few `rows` at a time, which share their weights,
///         sum the group's terms in registers, then add to the accumulators.
///
/// Maxima commute as well. For a kernel that can only sum, a plan that does not *gather* leaves
/// each product in a group of its own.
class GemmPlan {
 public:
  /// Offsets of inputs and accumulators count rows of BLOCK values: an element has BATCH of them.
  struct Row {
    int32_t dst;
    int32_t src;
  };
  struct Term {
    int32_t src;
    int32_t wgt;
  };

  std::span<const Row> rows() const { return rows_; }

  /// Calls visit(origin, terms) for each group in each repeat. Rows and terms count from the
  /// elements that `origin` names. `first` is the instruction's first micro-op.
  template <class Visit>
  [[gnu::always_inline]] void for_each_group(const MicroOp& first, Visit visit) const {
    const auto [outer, inner] = repeats_;
    for (uint32_t o = 0; o < outer.count; ++o) {
      for (uint32_t i = 0; i < inner.count; ++i) {
        const MicroOp origin{first.dst + o * outer.dst + i * inner.dst,
                             first.src + o * outer.src + i * inner.src,
                             first.wgt + o * outer.wgt + i * inner.wgt};
        for (const Group& group : groups_) {
          visit(MicroOp{origin.dst + group.dst, origin.src, origin.wgt},
                std::span(terms_).subspan(group.first_term, group.terms));
        }
      }
    }
  }

 private:
  friend class GemmPlans;

  struct Group {
    uint32_t dst;  // From the first micro-op's, wrapping.
    uint32_t first_term;
    uint32_t terms;
  };

  // Everything counts from the first micro-op, so the plan of a single one suits any other.
  bool suits(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers) const {
    return uops.size() == uops_.size() && gemm.outer == outer_ && gemm.inner == inner_ &&
           gathers == gathers_ &&
           (uops.size() == 1 || std::memcmp(uops.data(), uops_.data(), uops.size_bytes()) == 0);
  }

  // What it was made for.
  Loop outer_;
  Loop inner_;
  std::vector<MicroOp> uops_;
  bool gathers_ = true;

  std::array<Loop, 2> repeats_;
  std::vector<Row> rows_;
  std::vector<Group> groups_;
  std::vector<Term> terms_;
};

/// Makes plans, and keeps the latest few, since a layer takes turns with a few kernels.
class GemmPlans {
 public:
  explicit GemmPlans(const Config& config)
      : batch_(config.batch()), group_of_(config.depth(Memory::Acc)) {}

  /// Valid until the next call.
  const GemmPlan& of(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers) {
    if (!plans_[last_].suits(gemm, uops, gathers)) find(gemm, uops, gathers);
    return plans_[last_];
  }

 private:
  void find(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers);
  void sort_loops(GemmPlan& plan);
  void group(GemmPlan& plan);
  void merge_groups(GemmPlan& plan) const;

  uint32_t batch_;
  std::array<GemmPlan, 8> plans_;
  size_t last_ = 0;
  size_t oldest_ = 0;

  // While a plan is made.
  std::vector<GemmPlan::Term> turns_;  // Of the loops that stay on one destination.
  std::vector<uint32_t> group_of_;     // By destination, from 1; all zero between calls.
};

}  // namespace vtakit::sim
