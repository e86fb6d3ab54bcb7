#include "vtakit/isa/token_planner.hpp"

#include <utility>

#include "vtakit/isa/codec.hpp"

namespace vtakit {
namespace {

// Well below every core's token queues, so that a giver never stalls with fetch stuck behind it.
constexpr size_t kMostTokensInFlight = 128;

constexpr bool is_for_store(Memory buffer) {
  return buffer == Memory::Acc || buffer == Memory::Param;
}
constexpr Module writer_of(Memory buffer) {
  return is_for_store(buffer) ? Module::Compute : Module::Load;
}
constexpr Module reader_of(Memory buffer) {
  return is_for_store(buffer) ? Module::Store : Module::Compute;
}

}  // namespace

TokenPlanner::TokenPlanner(const Config& config) {
  for (const Memory buffer : {Memory::Wgt, Memory::Inp, Memory::Acc, Memory::Param}) {
    written_[size_t(buffer)] = read_[size_t(buffer)] = BufferTrail(config.depth(buffer));
  }
}

void TokenPlanner::touch(Module module, Memory buffer, Range range, bool writes) {
  const Module other = writes ? reader_of(buffer) : writer_of(buffer);
  if (other == module) return;  // Compute reading its own accumulators.
  const BufferTrail& theirs = (writes ? read_ : written_)[size_t(buffer)];
  if (!theirs.is_over(range, std::max(needs_[other], current_[size_t(module)][other]))) {
    needs_[other] = theirs.latest(range);
  }
  touches_.push_back({&(writes ? written_ : read_)[size_t(buffer)], range});
}

void TokenPlanner::touch(Module module, const DramRows& rows) {
  const auto follow = [&](DramTrail& trail, Module other) {
    const Stamp known = current_[size_t(module)][other];
    for (const DramTrail::Overlap& overlap : trail.overlaps(rows, known, Stamp(size() + 1))) {
      needs_[other] = std::max(needs_[other], overlap.stamp);
    }
  };
  if (module == Module::Store) {
    follow(dram_read_[0], Module::Load);
    follow(dram_read_[1], Module::Compute);
  } else {
    follow(dram_written_[size_t(module)], Module::Store);
  }
  rows_ = rows;
}

void TokenPlanner::touch_everything() {
  for (const Module module : kModules) needs_[module] = current_[size_t(module)][module];
}

void TokenPlanner::append(const RawInstruction& raw) {
  const Module module = module_of(raw);
  Clock needs = std::exchange(needs_, {});

  // Load and store are not neighbours: compute has to pass the word on.
  const Module far = module == Module::Load ? Module::Store : Module::Load;
  if (module != Module::Compute && needs[far] > current_[size_t(module)][far]) {
    if (current_[size_t(Module::Compute)][far] < needs[far]) {
      Clock relay_needs;
      relay_needs[far] = needs[far];
      push(RawInstruction{}, relay_needs);  // An empty micro-op load.
    }
    Stamp relay = current_[size_t(Module::Compute)][Module::Compute];
    for (Stamp earlier = relay; earlier > needs[far]; --earlier) {
      if (module_of(instructions_[earlier - 1]) != Module::Compute) continue;
      if (clocks_[earlier - 1][far] < needs[far]) break;
      relay = earlier;
    }
    needs[Module::Compute] = std::max(needs[Module::Compute], relay);
  }
  push(raw, needs);

  const auto stamp = Stamp(size());
  for (const Touch& touch : touches_) touch.trail->mark(touch.range, stamp);
  touches_.clear();
  if (const auto rows = std::exchange(rows_, std::nullopt)) {
    if (module != Module::Store) return dram_read_[size_t(module)].add(*rows, rows->address, stamp);
    for (DramTrail& trail : dram_written_) trail.add(*rows, rows->address, stamp);
  }
}

void TokenPlanner::push(const RawInstruction& raw, const Clock& needs) {
  const Module module = module_of(raw);
  Clock& clock = current_[size_t(module)];
  instructions_.push_back(raw);
  for (const Module other : kModules) {
    const bool neighbour = int(other) == int(module) - 1 || int(other) == int(module) + 1;
    if (neighbour && needs[other] > clock[other]) wait_for(other, needs[other], module);
  }
  clock[module] = Stamp(size());
  clocks_.push_back(clock);
}

void TokenPlanner::wait_for(Module giver, Stamp stamp, Module taker) {
  std::deque<Stamp>& takers = takers_[size_t(giver)][size_t(taker)];
  if (takers.size() == kMostTokensInFlight) {
    if (takers.front() > stamp) stamp = current_[size_t(giver)][giver];
    takers.pop_front();
  }
  takers.push_back(Stamp(size()));

  const bool forward = giver < taker;
  (forward ? kFixedSlot<Field::PushNext> : kFixedSlot<Field::PushPrev>)
      .set(instructions_[stamp - 1], 1);
  (forward ? kFixedSlot<Field::PopPrev> : kFixedSlot<Field::PopNext>).set(instructions_.back(), 1);
  current_[size_t(taker)].join(clocks_[stamp - 1]);
}

}  // namespace vtakit
