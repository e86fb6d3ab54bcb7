#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "timing/cycle_model.hpp"

namespace vtakit::sim {

/// Passes instructions to the cycle model, except for whole turns of an unrolled loop whose timing
/// has settled.
///
/// If one turn of a sequence leaves the model exactly as it found it, but for the clock, then so
/// does every further turn, and only its cycles need adding. The result is exact.
class SteadyState {
 public:
  explicit SteadyState(CycleModel& model) : model_(model) {}

  /// An instruction that ran as soon as it was fetched. Equal `identity` must mean equal timing.
  [[gnu::always_inline]] void add(uint64_t identity, Module module, const Cost& cost,
                                  uint32_t first_beat) {
    if (expected_ != nullptr) {
      if (expected_->identity == identity) [[likely]] {
        if (++expected_ == std::to_address(period_.end())) end_turn();
        return;
      }
      interrupt();
    }
    identities_[added_++ % kHistory] = identity;
    model_.route(module);
    model_.describe(module, cost, first_beat);
  }

  /// Call after each run of the model, to look for a loop.
  void search();
  /// Brings the model up to date, before it is used directly.
  void interrupt();
  uint64_t skipped() const { return skipped_; }

 private:
  static constexpr uint32_t kHistory = 1024;

  struct Instruction {
    uint64_t identity = 0;
    Module module = Module::Load;
    Cost cost{};
  };

  uint32_t find_period() const;
  void end_turn();
  void pass_on(size_t count);

  CycleModel& model_;
  std::array<uint64_t, kHistory> identities_{};
  uint32_t added_ = 0;  // Since the last interruption.
  uint32_t next_search_ = 0;

  std::vector<Instruction> period_;        // Empty outside a loop.
  const Instruction* expected_ = nullptr;  // Those before it are held back.
  uint32_t turns_ = 0;
  bool is_settled_ = false;
  std::unique_ptr<const CycleModel> snapshot_;  // At the end of the last turn, with its counters.
  Counters counters_;
  Counters per_turn_;
  uint64_t skipped_ = 0;
};

}  // namespace vtakit::sim
