#include "timing/cycle_model.hpp"

#include "tokens.hpp"

#define VTAKIT_INLINE [[gnu::always_inline]] inline

namespace vtakit::sim {
namespace {

using timing::kReadLatency;
using timing::kReadsInFlight;

constexpr unsigned bit(Module module) { return 1U << unsigned(module); }
constexpr unsigned kAllModules = bit(Module::Load) | bit(Module::Compute) | bit(Module::Store);

}  // namespace

CycleModel::CycleModel(const Design& design)
    : latency_(design.memory_latency),
      write_answer_cycles_(timing::write_answer_cycles(design)),
      shares_read_port_(timing::shares_read_port(design)),
      instruction_beats_(timing::instruction_beats(design)),
      instructions_per_burst_(timing::instructions_per_burst(design)) {}

void CycleModel::observe(Observer observer) {
  observer_ = observer ? std::make_shared<Observer>(std::move(observer)) : nullptr;
}

void CycleModel::launch(uint32_t address, uint32_t count) {
  launched_at_ = latest() + 2;
  fetch_.request = count == 0 ? kNever : launched_at_ - 1;
  fetch_.place_in_burst = address / sizeof(RawInstruction) % instructions_per_burst_;
  fetch_.unrequested = count;
}

void CycleModel::add_barrier(uint32_t loads, uint32_t stores) {
  const Unit& load = unit_of(Module::Load);
  const Unit& store = unit_of(Module::Store);
  barriers_.push_back({.unretired = {load.costs.size() + loads, 0, store.costs.size() + stores},
                       .open_from = std::max(load.end, store.end) + 1});
}

// Grants a burst in a cycle when the port is free. Returns the cycle of its last beat.
VTAKIT_INLINE Cycle CycleModel::ReadPort::grant(Cycle cycle, uint32_t beats, Cycle latency) {
  next_grant = cycle + 1;
  next_beat = std::max(next_grant + latency, next_beat) + beats;
  return next_beat - 1;
}

// Grants fetch's next burst, unless some of its instructions are not yet routed.
VTAKIT_INLINE bool CycleModel::fetch() {
  const uint32_t count =
      std::min(fetch_.unrequested, instructions_per_burst_ - fetch_.place_in_burst);
  if (routes_.size() < count) return false;
  ReadPort& port = ports_[0];
  const Cycle last_beat =
      port.grant(port.free_for(fetch_.request), count * instruction_beats_, latency_);
  fetch_.next_arrival = last_beat - (count - 1) * instruction_beats_ + timing::kDispatchLatency;
  fetch_.place_in_burst = 0;
  fetch_.unrequested -= count;
  fetch_.undispatched = count;
  fetch_.request = kNever;
  return true;
}

// Sends the fetched instructions to their queues, one a cycle, until it meets a full one.
VTAKIT_INLINE void CycleModel::dispatch(ModuleSet& awake) {
  Cycle cycle = fetch_.next_dispatch;
  Cycle arrival = fetch_.next_arrival;
  const Cycle beats = instruction_beats_;
  uint32_t left = fetch_.undispatched;
  for (; left != 0; --left, ++cycle, arrival += beats) {
    const Module module = routes_.front();
    Unit& unit = unit_of(module);
    if (unit.queue.full()) break;
    routes_.pop();
    cycle = std::max(std::max(cycle, arrival), unit.queue.can_push_from());
    unit.queue.push(cycle + timing::kQueueLatency);
    if (unit.phase == Phase::None) awake |= bit(module);
  }
  fetch_.undispatched = left;
  fetch_.next_dispatch = cycle;
  fetch_.next_arrival = arrival;
  if (left == 0 && fetch_.unrequested != 0) fetch_.request = cycle;
}

// Starts the instruction in hand, if it is described and its tokens have been given.
template <Module M>
VTAKIT_INLINE void CycleModel::start(ModuleSet& awake) {
  Unit& unit = unit_of(M);
  if (unit.costs.empty()) return;
  const Cost& cost = unit.costs.front();
  if (const unsigned takes = cost.tokens & live_token_bits(M) & (kPopPrev | kPopNext)) {
    const bool from_prev = (takes & kPopPrev) != 0;
    const bool from_next = (takes & kPopNext) != 0;
    TokenQueue& prev = tokens_[queue_from_prev(M)];
    TokenQueue& next = tokens_[queue_from_next(M)];
    if ((from_prev && prev.empty()) || (from_next && next.empty())) return;
    if ((from_prev && prev.full()) || (from_next && next.full())) awake = kAllModules;
    Cycle cycle = unit.start;
    if (from_prev) cycle = std::max(cycle, prev.can_pop_from());
    if (from_next) cycle = std::max(cycle, next.can_pop_from());
    if (from_prev) prev.pop(cycle + 1);
    if (from_next) next.pop(cycle + 1);
    tally(M, Activity::TokenWait) += cycle - std::exchange(unit.start, cycle);
  }
  unit.end = unit.start + cost.cycles;
  tally(M, Activity::Busy) += cost.cycles + 1 + cost.beats;

  if (cost.rows == 0) {
    unit.phase = Phase::Retire;
  } else if (M == Module::Store) {
    const Cycle request = std::exchange(unit.end, write(cost, unit.end));
    tally(M, Activity::MemoryWait) += unit.end - request - cost.beats;
    unit.phase = Phase::Retire;
  } else {
    unit.request = unit.end;
    unit.phase = Phase::Read;
  }
}

// A STORE has its port to itself, so its end is known at once.
VTAKIT_INLINE Cycle CycleModel::write(const Cost& cost, Cycle request) const {
  std::array<Cycle, timing::kWritesInFlight> answers;  // Of the latest bursts, as a ring.
  const Cycle answer_cycles = write_answer_cycles_ + cost.delay;
  Cycle next_grant = request;
  Bursts bursts = Bursts::of(cost);
  for (size_t sent = 0; !bursts.are_over(); ++sent) {
    Cycle& answer = answers[sent % answers.size()];
    if (sent >= answers.size()) next_grant = std::max(next_grant, answer);
    next_grant += Cycle{bursts.next(cost)} * cost.pace;
    answer = next_grant + answer_cycles;
  }
  return next_grant + answer_cycles;
}

// Grants a LOAD's bursts, until the cycle in which a rival for the port goes first. Returns whether
// that was all of them.
template <Module M>
VTAKIT_INLINE bool CycleModel::read(ReadPort& port, Cycle rival) {
  Unit& unit = unit_of(M);
  const Cost& cost = unit.costs.front();
  // Usually the beats come without a gap, and the last grant is over before any rival asks. Then
  // the LOAD is as good as one long burst. A few bursts are granted in consecutive cycles; of many,
  // the last is granted while a flight of them is still to arrive.
  ReadPort undisturbed = port;
  const Cycle last_beat = undisturbed.grant(port.free_for(unit.request), cost.beats, latency_);
  const Cycle granted_by =
      cost.most_bursts <= kReadsInFlight
          ? undisturbed.next_grant + cost.most_bursts - 1
          : last_beat + kReadLatency - (kReadsInFlight - 1) * (cost.burst_mask + 1U);
  if (cost.is_gapless && unit.slow_read.bursts.are_over() && granted_by < rival) {
    port = undisturbed;
  } else if (!read_slowly(unit, port, rival)) {
    return false;
  }
  const Cycle request = std::exchange(unit.end, port.next_beat - 1 + kReadLatency);
  tally(M, Activity::MemoryWait) += unit.end - request - cost.beats;
  unit.request = kNever;
  unit.phase = Phase::Retire;
  return true;
}

bool CycleModel::read_slowly(Unit& unit, ReadPort& shared, Cycle rival) const {
  const Cost cost = unit.costs.front();
  SlowRead& read = unit.slow_read;
  if (read.bursts.are_over()) read = {Bursts::of(cost)};
  Bursts bursts = read.bursts;  // Copies, which stay in registers.
  ReadPort port = shared;
  const Cycle latency = latency_;
  size_t oldest = read.oldest;
  Cycle request = port.free_for(unit.request);
  do {
    read.arrivals[oldest] = port.grant(request, bursts.next(cost), latency) + kReadLatency;
    oldest = (oldest + 1) % kReadsInFlight;
    request = port.free_for(read.arrivals[oldest]);
  } while (!bursts.are_over() && request < rival);
  read.bursts = bursts;
  shared = port;
  read.oldest = oldest;
  unit.request = request;
  return bursts.are_over();
}

// Retires the instruction in hand, unless its tokens have no room or it is a FINISH that must wait.
template <Module M>
VTAKIT_INLINE bool CycleModel::retire(ModuleSet& awake) {
  Unit& unit = unit_of(M);
  if (const unsigned gives = unit.costs.front().tokens & (kPushPrev | kPushNext | kIsFinish)) {
    const bool to_prev = (gives & live_token_bits(M) & kPushPrev) != 0;
    const bool to_next = (gives & live_token_bits(M) & kPushNext) != 0;
    TokenQueue& prev = tokens_[queue_to_prev(M)];
    TokenQueue& next = tokens_[queue_to_next(M)];
    if ((to_prev && prev.full()) || (to_next && next.full())) return false;
    Cycle cycle = unit.end;
    if (M == Module::Compute && (gives & kIsFinish) != 0) [[unlikely]] {
      if (std::ranges::max(barriers_.front().unretired) != 0) return false;
      cycle = std::max(cycle, barriers_.front().open_from);
      barriers_.erase(barriers_.begin());
    }
    if (to_prev) cycle = std::max(cycle, prev.can_push_from());
    if (to_next) cycle = std::max(cycle, next.can_push_from());
    if (to_prev) prev.push(cycle + 1);
    if (to_next) next.push(cycle + 1);
    awake |= (to_prev ? bit(M) >> 1 : 0) | (to_next ? bit(M) << 1 : 0);
    tally(M, Activity::TokenWait) += cycle - std::exchange(unit.end, cycle);
  }
  unit.costs.pop();
  if (M != Module::Compute && !barriers_.empty()) [[unlikely]] {
    count_towards_barriers(M);
    awake |= bit(Module::Compute);
  }
  if (observer_) [[unlikely]]
    (*observer_)(M, counted_.cycles() + unit.start, counted_.cycles() + unit.end + 1);
  unit.phase = Phase::None;
  return true;
}

void CycleModel::count_towards_barriers(Module module) {
  for (Barrier& barrier : barriers_) {
    if (barrier.unretired[size_t(module)] == 0) continue;
    --barrier.unretired[size_t(module)];
    barrier.open_from = std::max(barrier.open_from, unit_of(module).end + 1);
  }
}

// Takes a module from phase to phase, until it needs a read port or has to wait for another.
template <Module M>
VTAKIT_INLINE void CycleModel::advance(ModuleSet& awake) {
  Unit& unit = unit_of(M);
  awake &= ~bit(M);
  do {
    if (unit.phase == Phase::None && !unit.queue.empty()) {
      unit.start = std::max(unit.queue.can_pop_from(), unit.end) + 1;
      unit.queue.pop(unit.start);
      unit.phase = Phase::Start;
    }
    if (unit.phase == Phase::Start) start<M>(awake);
  } while (unit.phase == Phase::Retire && retire<M>(awake));
}

void CycleModel::run() {
  const Unit& load = unit_of(Module::Load);
  const Unit& compute = unit_of(Module::Compute);
  ReadPort& load_port = ports_[shares_read_port_ ? 0 : 1];
  ReadPort& compute_port = ports_[shares_read_port_ ? 0 : 2];
  for (ModuleSet awake = kAllModules;;) {
    // First, everything that needs no read port.
    do {
      if ((awake & bit(Module::Load)) != 0) advance<Module::Load>(awake);
      if ((awake & bit(Module::Store)) != 0) advance<Module::Store>(awake);
      if ((awake & bit(Module::Compute)) != 0) advance<Module::Compute>(awake);
      if (fetch_.undispatched != 0 && !unit_of(routes_.front()).queue.full()) dispatch(awake);
    } while (awake != 0);

    // Then the earliest request. In a tie, fetch beats compute, and compute beats load.
    const Cycle port_is_free = shares_read_port_ ? ports_[0].next_grant : 0;
    const Cycle by_load = std::max(load.request, port_is_free);
    const Cycle by_others = std::min(fetch_.request, compute.request);
    if (by_load < by_others) {
      if (read<Module::Load>(load_port, by_others)) awake = bit(Module::Load);
    } else if (std::max(compute.request, port_is_free) < fetch_.request) {
      const Cycle rival = by_load < fetch_.request ? by_load + 1 : fetch_.request;
      if (read<Module::Compute>(compute_port, rival)) awake = bit(Module::Compute);
    } else if (fetch_.request != kNever && fetch()) {
      dispatch(awake);
    } else {
      return;
    }
  }
}

Cycle CycleModel::latest() const {
  if (launched_at_ == 0) return 0;
  Cycle latest = std::max(launched_at_, fetch_.next_dispatch + 1);
  for (const Unit& unit : units_) {
    latest = std::max(latest, unit.phase == Phase::Start    ? unit.start
                              : unit.phase == Phase::Retire ? unit.end
                                                            : unit.end + 1);
  }
  return latest;
}

void CycleModel::count(Counters& counters) const {
  const Cycle end = latest();
  counters += counted_;
  counters[Counter::Cycles] += end;
  // An instruction that is blocked has been waiting all this time.
  for (const Module module : kModules) {
    const Unit& unit = units_[size_t(module)];
    uint64_t& token_wait = counters[counter_of(module, Activity::TokenWait)];
    if (unit.phase == Phase::Start) token_wait += end - unit.start;
    if (unit.phase != Phase::Retire) continue;
    token_wait += end - unit.end;
    --counters[counter_of(module, Activity::Busy)];  // Its last cycle is still to come.
  }
}

// Whatever this leaves alone is compared as it stands. So a member that is forgotten here can keep
// a loop from settling, which a test notices, but can never make a count wrong.
std::unique_ptr<const CycleModel> CycleModel::snapshot() const {
  // Nothing more happens before this cycle, so all earlier times are as good as it.
  Cycle origin = std::max<Cycle>(fetch_.next_dispatch, 1) - 1;
  for (const Unit& unit : units_) {
    if (!unit.costs.empty()) origin = std::min(origin, unit.end);
  }
  const auto rebase = [origin](auto&... times) { ((times = since(origin, times)), ...); };

  auto copy = std::make_unique<CycleModel>(*this);
  copy->counted_ = {};
  copy->fetch_.unrequested = 0;  // A turn that is skipped lies within the launch.
  rebase(copy->launched_at_);
  rebase(copy->fetch_.request, copy->fetch_.next_arrival, copy->fetch_.next_dispatch);
  for (ReadPort& port : copy->ports_) rebase(port.next_grant, port.next_beat);
  for (TokenQueue& queue : copy->tokens_) queue.compare_from(origin);
  for (Unit& unit : copy->units_) {
    rebase(unit.start, unit.end, unit.request);
    std::ranges::for_each(unit.slow_read.arrivals, rebase);
    unit.queue.compare_from(origin);
  }
  return copy;
}

void CycleModel::skip(uint32_t instructions, const Counters& counters) {
  counted_ += counters;
  fetch_.unrequested -= instructions;
  if (fetch_.unrequested == 0) fetch_.request = kNever;
}

}  // namespace vtakit::sim
