#include "checker/explain.hpp"

#include <fmt/core.h>

#include <set>

namespace vtakit::sim {
namespace {

// One direction between two neighbours.
struct Link {
  Module giver;
  Module taker;

  bool forward() const { return giver < taker; }
  size_t queue() const { return forward() ? queue_to_next(giver) : queue_to_prev(giver); }
  std::string_view push() const { return forward() ? "push_next" : "push_prev"; }
  std::string_view pop() const { return forward() ? "pop_prev" : "pop_next"; }
  unsigned push_bit() const { return forward() ? kPushNext : kPushPrev; }
  unsigned pop_bit() const { return forward() ? kPopPrev : kPopNext; }
};
constexpr std::array<Link, 4> kLinks{{{Module::Load, Module::Compute},
                                      {Module::Compute, Module::Load},
                                      {Module::Compute, Module::Store},
                                      {Module::Store, Module::Compute}}};

std::string elements(Memory buffer, uint64_t begin, uint64_t end) {
  if (end - begin == 1) return fmt::format("{}[{}]", name(buffer), begin);
  return fmt::format("{}[{}..{}]", name(buffer), begin, end - 1);
}

// How to order `later` after `earlier`. The queue is as `later` found it, if `is_current`.
std::string mend(Stamp earlier, Stamp later, bool is_current, const Listing& listing,
                 const Queues& queues) {
  const RawInstruction later_bits = listing.at(later).bits;
  const Link link{module_of(listing.at(earlier).bits), module_of(later_bits)};
  if (link.giver != Module::Compute && link.taker != Module::Compute) {
    return fmt::format(
        "load and store are not neighbours: set {} on {} and {} on {}, and between them put a "
        "compute instruction with {} and {}",
        link.push(), listing.name(earlier), link.pop(), listing.name(later), link.pop(),
        link.push());
  }
  const bool takes = (token_bits(later_bits, link.taker) & link.pop_bit()) != 0;
  const Queues::TokenQueue& queue = queues.tokens(link.queue());
  for (uint32_t i = 0; is_current && i < queue.size(); ++i) {
    const Stamp giver = queue[i].giver;
    if (giver < earlier) continue;
    if (i == 0 && !takes) {
      return fmt::format("set {} on {}, to take the token that {} gives", link.pop(),
                         listing.name(later), listing.name(giver));
    }
    return fmt::format(
        "{} needs the token that {} gives, but {} older one{} ahead of it: a {} is missing on an "
        "earlier {} instruction",
        listing.name(later), listing.name(giver), i + (takes ? 1 : 0),
        i + (takes ? 1 : 0) == 1 ? " is" : "s are", link.pop(), name(link.taker));
  }
  if (takes) {
    return fmt::format("{} takes a token that was given too early: move that {} to {} or later",
                       listing.name(later), link.push(), listing.name(earlier));
  }
  return fmt::format("set {} on {} and {} on {}", link.push(), listing.name(earlier), link.pop(),
                     listing.name(later));
}

// The link that holds up a module's first instruction, if one does.
std::optional<Link> blocking_link(const Queues& queues, Module module) {
  const Queues::Entry& first = queues.waiting(module).front();
  const unsigned tokens = token_bits(first.bits, module);
  for (const Link& link : kLinks) {
    const uint32_t count = queues.tokens(link.queue()).size();
    const bool full =
        link.giver == module && (tokens & link.push_bit()) != 0 && count == kTokenQueueDepth;
    const bool empty = link.taker == module && (tokens & link.pop_bit()) != 0 && count == 0;
    if (first.has_run ? full : empty) return link;
  }
  return std::nullopt;
}

std::string waits_for(const Queues& queues, Module module) {
  const auto link = blocking_link(queues, module);
  if (!link)
    return queues.waiting(module).front().has_run ? "waits for earlier instructions" : "is ready";
  if (link->taker == module) return fmt::format("waits for a token from {}", name(link->giver));
  return fmt::format("waits for room in the token queue to {}", name(link->taker));
}

// Follows the waits from module to module, to the one that nothing will end.
std::string mend_deadlock(const Listing& listing, const Queues& queues, Module module,
                          uint32_t unfetched) {
  for (size_t hops = 0; hops < kModules.size(); ++hops) {
    const auto link = blocking_link(queues, module);
    if (!link) break;
    const std::string waiter = listing.name(queues.waiting(module).front().stamp);
    const bool takes = link->taker == module;
    const Module partner = takes ? link->giver : link->taker;
    const bool will_act = std::ranges::any_of(queues.waiting(partner), [&](const auto& entry) {
      return (token_bits(entry.bits, partner) & (takes ? link->push_bit() : link->pop_bit())) != 0;
    });
    if (!will_act && unfetched != 0 && queues.waiting(partner).empty()) {
      return fmt::format("fetch is stalled by a full queue: move the {} that {} waits for earlier",
                         takes ? link->push() : link->pop(), waiter);
    }
    if (!will_act) {
      return fmt::format("set {} on a {} instruction before {}, or clear that one's {}",
                         takes ? link->push() : link->pop(), name(partner), waiter,
                         takes ? link->pop() : link->push());
    }
    module = partner;
  }
  return "the modules wait for each other: an earlier push is missing, or a pop is one too many";
}

}  // namespace

std::string explain(const Race& race, const Listing& listing, const Queues& queues) {
  const std::string place = race.buffer
                                ? elements(*race.buffer, race.begin, race.end)
                                : fmt::format("DRAM {:#x}..{:#x}", race.begin, race.end - 1);
  if (race.with_fetch) {
    return fmt::format(
        "{} stores over this instruction, at {}, and fetch may read it before or after{}\n"
        "   help: end the launch with FINISH after the store, and send the rest in a new launch",
        listing.name(race.checked), place, listing.quote(race.checked));
  }
  const auto [earlier, later] = std::minmax(race.checked, race.other);
  const bool later_writes = race.checked_writes == (later == race.checked);
  return fmt::format("it {} {}, which {} {}, and no token orders the two{}{}\n   help: {}",
                     later_writes ? "writes" : "reads", place, listing.name(earlier),
                     later_writes ? "reads" : "writes", listing.quote(earlier),
                     listing.quote(later),
                     mend(earlier, later, later == race.checked, listing, queues));
}

std::string explain(const UninitialisedRead& read, const Listing& listing) {
  return fmt::format("it reads {}, which nothing has written{}\n   help: {} first",
                     elements(read.buffer, read.range.first, read.range.end()),
                     listing.quote(read.reader),
                     read.buffer == Memory::Acc ? "reset or load it" : "load it");
}

std::string explain_second_assignment(const Gemm& gemm, std::span<const MicroOp> uops, Stamp stamp,
                                      const Listing& listing) {
  // The buffer's depth bounds this search, however long the loops are.
  const auto first_repeated = [&]() -> uint32_t {
    std::set<uint32_t> seen;
    for (uint32_t o = 0; o < gemm.outer.count; ++o) {
      for (uint32_t i = 0; i < gemm.inner.count; ++i) {
        for (const MicroOp& uop : uops) {
          const uint32_t dst = uop.dst + o * gemm.outer.dst + i * gemm.inner.dst;
          if (!seen.insert(dst).second) return dst;
        }
      }
    }
    return 0;
  };
  return fmt::format(
      "it assigns to acc[{}] twice, and a core need not keep its steps in order{}\n"
      "   help: assign only the first product of each sum, and add the others in a second GEMM",
      first_repeated(), listing.quote(stamp));
}

std::string describe_queues(const Listing& listing, const Queues& queues, uint32_t unfetched) {
  std::string text = fmt::format("  fetch: {} instructions to go", unfetched);
  for (const Module module : kModules) {
    const auto& waiting = queues.waiting(module);
    text += fmt::format("\n{:>7}: {} queued", name(module), waiting.size());
    if (waiting.empty()) continue;
    const Stamp first = waiting.front().stamp;
    text += fmt::format("; {} {}{}", listing.name(first), waits_for(queues, module),
                        listing.quote(first));
  }
  text += "\n tokens:";
  for (const Link& link : kLinks) {
    text += fmt::format("{} {} to {} {}", link.queue() == 0 ? "" : ",", name(link.giver),
                        name(link.taker), queues.tokens(link.queue()).size());
  }
  return text;
}

std::string explain_deadlock(const Listing& listing, const Queues& queues, uint32_t unfetched) {
  const Module module = *std::ranges::find_if(kModules, [&](Module any) {
    return !queues.waiting(any).empty() && queues.waiting(any).front().stamp == queues.earliest();
  });
  return fmt::format("it {}, and nothing else can proceed\n{}\n   help: {}",
                     waits_for(queues, module), describe_queues(listing, queues, unfetched),
                     mend_deadlock(listing, queues, module, unfetched));
}

}  // namespace vtakit::sim
