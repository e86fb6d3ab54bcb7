#include "values/gemm_plan.hpp"

namespace vtakit::sim {

void GemmPlan::rebuild(const Gemm& gemm, std::span<const MicroOp> uops, bool gathers) {
  if (rows_.empty() || gemm.outer != outer_ || gemm.inner != inner_ || gathers != gathers_) {
    gathers_ = gathers;
    outer_ = gemm.outer;
    inner_ = gemm.inner;
    sort_loops();
  }
  if (gathers) return group(uops);
  terms_.assign(uops.begin(), uops.end());
  groups_.clear();
  for (const MicroOp& term : terms_) groups_.emplace_back(&term, 1);
}

void GemmPlan::sort_loops() {
  constexpr size_t kMostRows = 1 << 16;
  repeats_ = sums_ = {};
  rows_.clear();
  for (uint32_t row = 0; row < batch_; ++row) rows_.push_back({row, row});

  size_t level = 0;
  for (const Loop& loop : {outer_, inner_}) {
    const size_t rows = rows_.size();
    if (loop.dst == 0 && gathers_) {
      sums_[level] = loop;
    } else if (loop.wgt != 0 || rows * loop.count > kMostRows) {
      repeats_[level] = loop;
    } else {
      for (size_t i = rows; i < rows * loop.count; ++i) {
        const Row before = rows_[i - rows];
        rows_.push_back({before.dst + loop.dst * batch_, before.src + loop.src * batch_});
      }
    }
    ++level;
  }
}

// A counting sort by destination.
void GemmPlan::group(std::span<const MicroOp> uops) {
  cursors_.clear();
  for (const MicroOp& uop : uops) {
    uint32_t& group = group_of_[uop.dst];
    if (group == 0) {
      cursors_.push_back(0);
      group = uint32_t(cursors_.size());
    }
    ++cursors_[group - 1];
  }
  terms_.resize(uops.size());
  groups_.clear();
  uint32_t begin = 0;
  for (uint32_t& cursor : cursors_) {
    groups_.emplace_back(&terms_[begin], cursor);
    begin += cursor;
    cursor = begin - cursor;
  }
  for (const MicroOp& uop : uops) terms_[cursors_[group_of_[uop.dst] - 1]++] = uop;
  for (const auto& terms : groups_) group_of_[terms[0].dst] = 0;
}

}  // namespace vtakit::sim
