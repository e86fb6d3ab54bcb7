#include "queues.hpp"

namespace vtakit::sim {

void Queues::push(Module module, const Entry& entry) {
  entries_[size_t(module)].push_back(entry);
  ++waiting_;
}

void Queues::pop(Module module) {
  entries_[size_t(module)].pop_front();
  --waiting_;
}

std::optional<Module> Queues::ready() const {
  std::optional<Module> best;
  for (const Module module : kModules) {
    if (waiting(module).empty()) continue;
    const Entry& first = waiting(module).front();
    const unsigned tokens = token_bits(first.bits, module);
    const bool behind_others = opcode_of(first.bits) == Opcode::Finish && earliest() < first.stamp;
    const bool can_go =
        first.has_run ? can_give(module, tokens) && !behind_others : can_take(module, tokens);
    if (can_go && (!best || first.stamp < waiting(*best).front().stamp)) best = module;
  }
  return best;
}

Stamp Queues::earliest() const {
  Stamp stamp = INT32_MAX;
  for (const auto& entries : entries_) {
    if (!entries.empty()) stamp = std::min(stamp, entries.front().stamp);
  }
  return stamp;
}

void Queues::renumber() {
  clocks_.fill({{1, 1, 1}});
  for (TokenQueue& queue : tokens_) queue.tokens.fill({1, 1});
}

}  // namespace vtakit::sim
