#include "values/gemm_plan.hpp"

#include <algorithm>
#include <utility>

namespace vtakit::sim {
namespace {

// Follows the list with copies of itself, each moved by the two steps from the last.
template <class Pair>
void extend(std::vector<Pair>& list, uint32_t copies, uint32_t first_step, uint32_t second_step) {
  const size_t period = list.size();
  list.resize(period * copies);
  for (size_t i = period; i < list.size(); ++i) {
    const auto [first, second] = list[i - period];
    list[i] = {first + int32_t(first_step), second + int32_t(second_step)};
  }
}

}  // namespace

void GemmPlans::find(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers) {
  for (last_ = 0; last_ < plans_.size(); ++last_) {
    if (plans_[last_].suits(gemm, uops, gathers)) return;
  }
  last_ = oldest_++ % plans_.size();
  GemmPlan& plan = plans_[last_];
  plan.outer_ = gemm.outer;
  plan.inner_ = gemm.inner;
  plan.uops_.assign(uops.begin(), uops.end());
  plan.gathers_ = gathers;
  sort_loops(plan);
  group(plan);
  merge_groups(plan);
}

// A loop becomes terms if it keeps its destination, and rows if it keeps its weights.
void GemmPlans::sort_loops(GemmPlan& plan) {
  constexpr size_t kLongestList = 1 << 16;
  plan.repeats_ = {};
  plan.rows_.assign(1, {});
  extend(plan.rows_, batch_, 1, 1);
  turns_.assign(1, {});

  size_t level = 0;
  for (const Loop& loop : {plan.outer_, plan.inner_}) {
    const size_t terms = turns_.size() * loop.count * plan.uops_.size();
    if (loop.dst == 0 && plan.gathers_ && terms <= kLongestList) {
      extend(turns_, loop.count, loop.src * batch_, loop.wgt);
    } else if (loop.wgt == 0 && plan.rows_.size() * loop.count <= kLongestList) {
      extend(plan.rows_, loop.count, loop.dst * batch_, loop.src * batch_);
    } else {
      plan.repeats_[level] = loop;
    }
    ++level;
  }
}

// A counting sort of the terms by destination.
void GemmPlans::group(GemmPlan& plan) {
  const MicroOp first = plan.uops_[0];
  std::vector<GemmPlan::Group>& groups = plan.groups_;
  groups.clear();
  for (const MicroOp& uop : plan.uops_) {
    uint32_t& group = group_of_[uop.dst];
    if (group == 0 || !plan.gathers_) {
      groups.push_back({uop.dst - first.dst, 0, 0});
      group = uint32_t(groups.size());
    }
    groups[group - 1].terms += uint32_t(turns_.size());
  }
  uint32_t total = 0;
  for (GemmPlan::Group& group : groups) {
    group.first_term = total;
    total += std::exchange(group.terms, 0);
  }
  plan.terms_.resize(total);
  for (size_t i = 0; i < plan.uops_.size(); ++i) {
    const MicroOp uop = plan.uops_[i];
    GemmPlan::Group& group = groups[plan.gathers_ ? group_of_[uop.dst] - 1 : i];
    const GemmPlan::Term start{int32_t((uop.src - first.src) * batch_),
                               int32_t(uop.wgt - first.wgt)};
    GemmPlan::Term* term = &plan.terms_[group.first_term + group.terms];
    for (const GemmPlan::Term turn : turns_) *term++ = {start.src + turn.src, start.wgt + turn.wgt};
    group.terms += uint32_t(turns_.size());
  }
  for (const GemmPlan::Group& group : groups) group_of_[first.dst + group.dst] = 0;
}

// Groups that differ only in where they start share their weights too. If rows are few, such groups
// become more of them. TVM gives each row of an image a micro-op of its own.
void GemmPlans::merge_groups(GemmPlan& plan) const {
  constexpr size_t kEnoughRows = 32;
  const size_t rows = plan.rows_.size();
  if (rows >= kEnoughRows || plan.groups_.size() == 1) return;
  const auto terms_of = [&](const GemmPlan::Group& group) {
    return std::span(plan.terms_).subspan(group.first_term, group.terms);
  };
  const auto first = terms_of(plan.groups_[0]);  // It begins at offsets of zero.
  const auto is_like_first = [&](const GemmPlan::Group& group) {
    const int32_t start = terms_of(group)[0].src;
    return std::ranges::equal(terms_of(group), first, [&](GemmPlan::Term a, GemmPlan::Term b) {
      return a.wgt == b.wgt && a.src == start + b.src;
    });
  };
  if (!std::ranges::all_of(plan.groups_, is_like_first)) return;

  for (const GemmPlan::Group& group : std::span(plan.groups_).subspan(1)) {
    for (size_t i = 0; i < rows; ++i) {
      const GemmPlan::Row row = plan.rows_[i];
      plan.rows_.push_back(
          {row.dst + int32_t(group.dst * batch_), row.src + terms_of(group)[0].src});
    }
  }
  plan.groups_.resize(1);
}

}  // namespace vtakit::sim
