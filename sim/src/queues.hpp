#pragma once

#include <array>
#include <deque>
#include <optional>

#include "tokens.hpp"
#include "vtakit/isa/trail.hpp"

namespace vtakit::sim {

/// The instruction and token queues, without time: who may go next, and what each module knows to
/// be over. A token carries what its giver knew, which is all that the race check needs.
class Queues {
 public:
  struct Entry {
    RawInstruction bits;
    Stamp stamp = 0;
    bool has_run = false;  ///< It only waits for room for its tokens.
  };

  struct Token {
    Stamp giver = 0;
    Stamp beyond = 0;  ///< What compute knew of the module on its other side.
  };

  struct TokenQueue {
    uint32_t given = 0;
    uint32_t taken = 0;
    std::array<Token, kTokenQueueDepth> tokens;

    uint32_t size() const { return given - taken; }
    void push(Token token) { tokens[given++ % kTokenQueueDepth] = token; }
    /// The oldest is 0.
    const Token& operator[](uint32_t i) const { return tokens[(taken + i) % kTokenQueueDepth]; }
  };

  bool can_take(Module module, unsigned tokens) const {
    return ((tokens & kPopPrev) == 0 || tokens_[queue_from_prev(module)].size() != 0) &&
           ((tokens & kPopNext) == 0 || tokens_[queue_from_next(module)].size() != 0);
  }
  bool can_give(Module module, unsigned tokens) const {
    return ((tokens & kPushPrev) == 0 ||
            tokens_[queue_to_prev(module)].size() < kTokenQueueDepth) &&
           ((tokens & kPushNext) == 0 || tokens_[queue_to_next(module)].size() < kTokenQueueDepth);
  }
  // Load and store hear only from compute, so they can tell it of nothing but themselves.
  template <Module M>
  void take(unsigned tokens, Stamp stamp) {
    Clock& known = clock(M);
    const auto from = [&](TokenQueue& queue, Module giver) {
      const Token token = queue.tokens[queue.taken++ % kTokenQueueDepth];
      known[giver] = std::max(known[giver], token.giver);
      if constexpr (M != Module::Compute)
        known[opposite(M)] = std::max(known[opposite(M)], token.beyond);
    };
    if (M != Module::Load && (tokens & kPopPrev) != 0)
      from(tokens_[queue_from_prev(M)], Module(int(M) - 1));
    if (M != Module::Store && (tokens & kPopNext) != 0)
      from(tokens_[queue_from_next(M)], Module(int(M) + 1));
    known[M] = stamp;
  }
  [[gnu::always_inline]] void give(Module module, unsigned tokens, Stamp stamp) {
    const Clock& known = clock(module);
    if ((tokens & kPushPrev) != 0)
      tokens_[queue_to_prev(module)].push({stamp, known[Module::Store]});
    if ((tokens & kPushNext) != 0)
      tokens_[queue_to_next(module)].push({stamp, known[Module::Load]});
  }

  Clock& clock(Module module) { return clocks_[size_t(module)]; }
  const TokenQueue& tokens(size_t queue) const { return tokens_[queue]; }

  // Only instructions that cannot run when they are fetched are queued.
  bool empty() const { return waiting_ == 0; }
  bool is_full(Module module) const { return waiting(module).size() > kInstructionQueueDepth; }
  const std::deque<Entry>& waiting(Module module) const { return entries_[size_t(module)]; }
  uint32_t yet_to_run(Module module) const {
    const auto& all = waiting(module);
    return uint32_t(all.size()) - (!all.empty() && all.front().has_run ? 1 : 0);
  }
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
  static constexpr Module opposite(Module end) {
    return end == Module::Load ? Module::Store : Module::Load;
  }

  std::array<Clock, 3> clocks_;
  uint32_t waiting_ = 0;
  std::array<std::deque<Entry>, 3> entries_;
  std::array<TokenQueue, 4> tokens_;
};

}  // namespace vtakit::sim
