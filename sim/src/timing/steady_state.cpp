#include "timing/steady_state.hpp"

#include <bit>
#include <utility>

namespace vtakit::sim {

// The shortest period of all that is remembered, in whole bursts of fetch; or 0.
uint32_t SteadyState::find_period() const {
  const uint32_t known = std::min(added_, kHistory);
  const auto back = [&](uint32_t i) { return identities_[(added_ - i) % kHistory]; };
  const uint32_t burst = model_.instructions_per_burst();
  for (uint32_t period = burst; period <= known / 2; period += burst) {
    uint32_t i = 1;
    while (i + period <= known && back(i) == back(i + period)) ++i;
    if (i + period > known) return period;
  }
  return 0;
}

void SteadyState::search() {
  if (!period_.empty() || added_ < std::max(next_search_, kHistory / 2)) return;
  next_search_ = added_ + std::min(added_ / 2, 16 * kHistory);  // Most programs have no such loop.
  period_.resize(find_period());
  if (period_.empty()) return;
  std::array<uint32_t, kModules.size()> per_module{};
  for (uint32_t back = 1; back <= period_.size(); ++back) {
    const Module module = model_.routed(back);
    period_[period_.size() - back] = {identities_[(added_ - back) % kHistory], module,
                                      model_.described(module, ++per_module[size_t(module)])};
  }
  expected_ = period_.data();
  turns_ = 0;
  is_settled_ = false;
  snapshot_.reset();
}

void SteadyState::pass_on(size_t count) {
  for (size_t done = 0; done < count; model_.run()) {
    for (const size_t end = std::min<size_t>(count, done + CycleModel::kMostAhead); done < end;
         ++done) {
      model_.route(period_[done].module);
      model_.describe(period_[done].module, period_[done].cost, period_[done].cost.first_beat);
    }
  }
}

void SteadyState::end_turn() {
  expected_ = period_.data();
  if (is_settled_) {
    skipped_ += period_.size();
    return model_.skip(uint32_t(period_.size()), per_turn_);
  }
  pass_on(period_.size());

  // Queues take a while to fill, so compare neighbouring turns often at first, and then ever less.
  ++turns_;
  if (turns_ > 32 && !std::has_single_bit(turns_) && !std::has_single_bit(turns_ - 1))
    return snapshot_.reset();
  const auto earlier = std::exchange(snapshot_, model_.snapshot());
  is_settled_ = earlier != nullptr && *earlier == *snapshot_;
  per_turn_ = {};
  model_.count(per_turn_);
  per_turn_ -= std::exchange(counters_, Counters(per_turn_));
}

void SteadyState::interrupt() {
  if (expected_ != nullptr) pass_on(size_t(expected_ - period_.data()));
  expected_ = nullptr;
  period_.clear();
  added_ = next_search_ = 0;
}

}  // namespace vtakit::sim
