#pragma once

#include <array>
#include <deque>
#include <optional>

#include "step.hpp"
#include "vtakit/isa/trail.hpp"

namespace vtakit::sim {

/// The instruction and token queues, without time: who may go next, and what each module knows to
/// be over. A token carries its giver's clock, which is all that the race check needs.
class Queues {
 public:
  struct Entry {
    RawInstruction bits;
    Stamp stamp = 0;
    bool has_run = false;  ///< It only waits for room for its tokens.
  };

  struct TokenQueue {
    uint32_t given = 0;
    uint32_t taken = 0;
    std::array<Clock, kTokenQueueDepth> clocks;

    uint32_t size() const { return given - taken; }
    /// The oldest is 0; the last one taken is -1.
    const Clock& operator[](int32_t i) const { return clocks[(taken + i) % kTokenQueueDepth]; }
  };

  bool can_take(Module module, unsigned tokens) const {
    return ((tokens & kPopPrev) == 0 || tokens_[queue_from_prev(module) % 4].size() != 0) &&
           ((tokens & kPopNext) == 0 || tokens_[queue_from_next(module) % 4].size() != 0);
  }
  bool can_give(Module module, unsigned tokens) const {
    return ((tokens & kPushPrev) == 0 ||
            tokens_[queue_to_prev(module) % 4].size() < kTokenQueueDepth) &&
           ((tokens & kPushNext) == 0 ||
            tokens_[queue_to_next(module) % 4].size() < kTokenQueueDepth);
  }
  void take(Module module, unsigned tokens, Stamp stamp) {
    Clock& known = clock(module);
    const auto from = [&](TokenQueue& queue) {
      known.join(queue.clocks[queue.taken++ % kTokenQueueDepth]);
    };
    if ((tokens & kPopPrev) != 0) from(tokens_[queue_from_prev(module) % 4]);
    if ((tokens & kPopNext) != 0) from(tokens_[queue_from_next(module) % 4]);
    known[module] = stamp;
  }
  void give(Module module, unsigned tokens) {
    const auto to = [&](TokenQueue& queue) {
      // Word by word: a wider load would wait for the narrow store just before it.
      Clock& token = queue.clocks[queue.given++ % kTokenQueueDepth];
      for (const Module other : kModules) token[other] = std::max(clock(module)[other], 0);
    };
    if ((tokens & kPushPrev) != 0) to(tokens_[queue_to_prev(module) % 4]);
    if ((tokens & kPushNext) != 0) to(tokens_[queue_to_next(module) % 4]);
  }

  Clock& clock(Module module) { return clocks_[size_t(module)]; }
  const TokenQueue& tokens(size_t queue) const { return tokens_[queue]; }

  // Only instructions that cannot run when they are fetched are queued.
  bool empty() const { return waiting_ == 0; }
  bool is_full(Module module) const { return waiting(module).size() > kInstructionQueueDepth; }
  const std::deque<Entry>& waiting(Module module) const { return entries_[size_t(module)]; }
  Entry& front(Module module) { return entries_[size_t(module)].front(); }
  void push(Module module, const Entry& entry);
  void pop(Module module);

  /// The module whose first instruction is the earliest that can go on.
  std::optional<Module> ready() const;
  /// The earliest instruction that has not retired, or INT32_MAX.
  Stamp earliest() const;
  /// Makes every clock 1, so that numbering can start again.
  void renumber();

 private:
  std::array<Clock, 3> clocks_;
  uint32_t waiting_ = 0;
  std::array<std::deque<Entry>, 3> entries_;
  std::array<TokenQueue, 4> tokens_;
};

}  // namespace vtakit::sim
