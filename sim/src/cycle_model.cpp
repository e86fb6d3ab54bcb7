#include "cycle_model.hpp"

#include <utility>

#define VTAKIT_INLINE [[gnu::always_inline]] inline

namespace vtakit::sim {
namespace {

constexpr uint64_t kFetchLatency = 4;  // From an instruction's last beat to its dispatch.
constexpr uint64_t kQueueLatency = 2;
constexpr uint64_t kReadLatency = 2;   // From a burst's last beat to the buffer.
constexpr uint64_t kWriteLatency = 2;  // From a grant to the burst's first beat.
constexpr size_t kMostWriteBursts = 16;

// A set of the modules that may be able to go on.
constexpr unsigned bit(Module module) { return 1U << unsigned(module); }
constexpr unsigned kAllModules = 7;

}  // namespace

// The length of the next burst.
VTAKIT_INLINE uint32_t CycleModel::Bursts::next(const Step& step) {
  const uint32_t room = (~position & ((1U << step.log_burst) - 1)) + 1;
  if (room < left) {
    position += room;
    left -= room;
    return room;
  }
  position = row_start += step.stride;
  --rows;
  return std::exchange(left, step.per_row);
}

CycleModel::CycleModel(const Design& design)
    : latency_(design.memory_latency),
      instruction_beats_(128 / design.bus_bits),
      shared_port_(design.core == Core::Base) {
  for (const Module module : kModules) units_[size_t(module)].module = module;
}

void CycleModel::launch(uint32_t address, uint32_t count) {
  launched_at_ = latest() + 2;
  fetch_.request = count == 0 ? kNever : launched_at_ - 1;
  fetch_.position = address / sizeof(RawInstruction);
  fetch_.left = count;
}

void CycleModel::add_barrier(uint32_t loads, uint32_t stores) {
  barriers_.push_back({units_[size_t(Module::Load)].described + loads,
                       units_[size_t(Module::Store)].described + stores});
}

// Takes an instruction's tokens. Returns whether it has an end: it needs no read port.
template <Module M>
VTAKIT_INLINE bool CycleModel::start(const Step& step, unsigned& awake) {
  Unit& unit = units_[size_t(M)];
  const bool from_prev = M != Module::Load && (step.tokens & kPopPrev) != 0;
  const bool from_next = M != Module::Store && (step.tokens & kPopNext) != 0;
  TokenQueue& prev = tokens_[queue_from_prev(M) % 4];
  TokenQueue& next = tokens_[queue_from_next(M) % 4];
  if ((from_prev && prev.taken == prev.given) || (from_next && next.taken == next.given))
    return false;

  uint64_t start = std::max(unit.arrivals[unit.retired % kRing], unit.end) + 1;
  if (from_prev || from_next) {
    const uint64_t in_hand = start;
    if (from_prev) start = std::max(start, prev.times[prev.taken % kTokenQueueDepth]);
    if (from_next) start = std::max(start, next.times[next.taken % kTokenQueueDepth]);
    const auto take = [&](TokenQueue& queue) {
      if (queue.given - queue.taken == kTokenQueueDepth) [[unlikely]]
        awake = kAllModules;
      queue.times[queue.taken++ % kTokenQueueDepth] = start + 1;
    };
    if (from_prev) take(prev);
    if (from_next) take(next);
    unit.token_wait += start - in_hand;
  }
  unit.start = start;
  unit.end = start + step.cycles;
  unit.busy += step.cycles + 1 + step.beats;

  if (step.rows == 0) return true;
  if constexpr (M == Module::Store) {
    const uint64_t request = std::exchange(unit.end, write(step, unit.end));
    unit.memory_wait += unit.end - request - step.beats;
    return true;
  }
  unit.request = unit.end;
  unit.phase = Phase::Reading;
  return false;
}

template <Module M>
VTAKIT_INLINE bool CycleModel::retire(const Step& step, unsigned& awake) {
  Unit& unit = units_[size_t(M)];
  if ((step.tokens & (kPushPrev | kPushNext | kIsFinish)) != 0) {
    const bool to_prev = M != Module::Load && (step.tokens & kPushPrev) != 0;
    const bool to_next = M != Module::Store && (step.tokens & kPushNext) != 0;
    TokenQueue& prev = tokens_[queue_to_prev(M) % 4];
    TokenQueue& next = tokens_[queue_to_next(M) % 4];
    const bool is_finish = M == Module::Compute && (step.tokens & kIsFinish) != 0;
    if ((to_prev && prev.given - prev.taken == kTokenQueueDepth) ||
        (to_next && next.given - next.taken == kTokenQueueDepth) || (is_finish && !pass_barrier()))
        [[unlikely]] {
      unit.phase = Phase::Retiring;
      return false;
    }
    uint64_t end = unit.end;
    if (to_prev) end = std::max(end, prev.times[prev.given % kTokenQueueDepth]);
    if (to_next) end = std::max(end, next.times[next.given % kTokenQueueDepth]);
    if (to_prev) prev.times[prev.given++ % kTokenQueueDepth] = end + 1;
    if (to_next) next.times[next.given++ % kTokenQueueDepth] = end + 1;
    awake |= (to_prev ? bit(M) >> 1 : 0) | (to_next ? bit(M) << 1 : 0);
    unit.token_wait += end - unit.end;
    unit.end = end;
  }
  unit.previous_ends[++unit.retired % kRing] = unit.end;
  if (observer_) [[unlikely]]
    observer_(M, skipped_.cycles() + unit.start, skipped_.cycles() + unit.end + 1);
  return true;
}

// Holds a FINISH until the loads and stores before it have retired.
bool CycleModel::pass_barrier() {
  Unit& compute = units_[size_t(Module::Compute)];
  const std::array others{&units_[size_t(Module::Load)], &units_[size_t(Module::Store)]};
  uint64_t end = compute.end;
  for (size_t i = 0; i < others.size(); ++i) {
    const uint32_t before = barriers_.front()[i];
    const auto past = int32_t(others[i]->retired - before);
    if (past < 0) return false;
    // Any further back, it has left the ring and was over long ago.
    if (past < int32_t(kRing)) end = std::max(end, others[i]->previous_ends[before % kRing] + 1);
  }
  barriers_.pop_front();
  compute.token_wait += end - compute.end;
  compute.end = end;
  return true;
}

// Runs a module up to its next request, or until it has to wait for another.
template <Module M>
VTAKIT_INLINE void CycleModel::advance(unsigned& awake) {
  Unit& unit = units_[size_t(M)];
  awake &= ~bit(M);
  if (unit.phase == Phase::Reading) return;
  if (unit.phase == Phase::Retiring) {
    unit.phase = Phase::Waiting;
    if (!retire<M>(unit.steps[unit.retired % kRing], awake)) return;
  }
  while (unit.retired != unit.dispatched && unit.retired != unit.described) {
    const Step& step = unit.steps[unit.retired % kRing];
    if (!start<M>(step, awake) || !retire<M>(step, awake)) return;
  }
}

uint64_t CycleModel::write(const Step& step, uint64_t grant) const {
  std::array<uint64_t, kMostWriteBursts> credits;
  Bursts bursts{step.rows, step.first, step.first, step.per_row};
  uint64_t end = 0;
  for (size_t sent = 0; bursts.rows != 0; ++sent) {
    uint64_t& credit = credits[sent % kMostWriteBursts];
    if (sent >= kMostWriteBursts) grant = std::max(grant, credit);
    grant += bursts.next(step);
    end = credit = grant + kWriteLatency + latency_ + 1;
  }
  return end;
}

// Returns the cycle of the last beat.
VTAKIT_INLINE uint64_t CycleModel::grant(Port& port, uint64_t request, uint32_t beats) const {
  const uint64_t granted = std::max(request, port.next_grant);
  port.next_grant = granted + 1;
  port.next_beat = std::max(granted + 1 + latency_, port.next_beat) + beats;
  return port.next_beat - 1;
}

// Grants a module's bursts, up to the cycle in which a rival goes first. Returns whether it is
// done.
template <Module M>
VTAKIT_INLINE bool CycleModel::read(Port& port, uint64_t rival) {
  Unit& unit = units_[size_t(M)];
  const Step& step = unit.steps[unit.retired % kRing];
  // Usually the beats come without a gap, and the last grant is over before any rival asks.
  Port alone = port;
  const uint64_t last_beat = grant(alone, unit.request, step.beats);
  const uint64_t granted_by = step.most_bursts <= kMostReadBursts
                                  ? alone.next_grant + step.most_bursts - 1
                                  : last_beat + 2 - ((kMostReadBursts - 1) << step.log_burst);
  if (step.is_gapless && unit.bursts.rows == 0 && granted_by < rival) {
    port = alone;
  } else if (!read_by_bursts(unit, port, rival)) {
    return false;
  }
  const uint64_t request = std::exchange(unit.end, port.next_beat - 1 + kReadLatency);
  unit.memory_wait += unit.end - request - step.beats;
  unit.request = kNever;
  unit.phase = Phase::Retiring;
  return true;
}

bool CycleModel::read_by_bursts(Unit& unit, Port& shared, uint64_t rival) const {
  const Step step = unit.steps[unit.retired % kRing];
  Bursts bursts =
      unit.bursts.rows != 0 ? unit.bursts : Bursts{step.rows, step.first, step.first, step.per_row};
  Port port = shared;
  uint64_t request = unit.request;
  uint32_t sent = unit.bursts_sent;
  do {
    unit.credits[sent++ % kMostReadBursts] = grant(port, request, bursts.next(step)) + kReadLatency;
    request = std::max(port.next_grant, unit.credits[sent % kMostReadBursts]);
  } while (bursts.rows != 0 && request < rival);
  shared = port;
  unit.bursts = bursts;
  unit.request = request;
  unit.bursts_sent = sent;
  return bursts.rows == 0;
}

// Grants fetch's next burst, if its instructions are known.
VTAKIT_INLINE bool CycleModel::fetch() {
  const uint32_t per_burst = instructions_per_burst();
  const uint32_t count = std::min(fetch_.left, per_burst - (fetch_.position & (per_burst - 1)));
  if (routed_ - fetch_.dispatched < count) return false;
  const uint64_t last_beat = grant(ports_[0], fetch_.request, count * instruction_beats_);
  fetch_.next_ready = last_beat - uint64_t{count - 1} * instruction_beats_ + kFetchLatency;
  fetch_.position += count;
  fetch_.left -= count;
  fetch_.fetched += count;
  fetch_.request = kNever;
  return true;
}

// Sends fetched instructions to their queues, for as long as it is known when those have room.
VTAKIT_INLINE void CycleModel::dispatch(unsigned& awake) {
  uint32_t next = fetch_.dispatched;
  uint64_t ready = fetch_.next_ready;
  uint64_t cycle = fetch_.next_dispatch;
  const uint32_t end = fetch_.fetched;
  const uint64_t beats = instruction_beats_;
  fetch_.stalled_by = nullptr;
  for (; next != end; ++next, ready += beats, ++cycle) {
    Unit& unit = *routes_[next % kRing];
    const uint32_t index = unit.dispatched;
    if (index - unit.retired - 1 >= kInstructionQueueDepth) [[unlikely]] {  // Empty or full.
      if (index != unit.retired) {
        fetch_.stalled_by = &unit;
        break;
      }
      awake |= bit(unit.module);
    }
    // Times from before the first instruction are zero, and so hold nothing up.
    const uint32_t leaving = (index - kInstructionQueueDepth) % kRing;
    cycle = std::max(
        cycle, std::max(ready, std::max(unit.arrivals[leaving], unit.previous_ends[leaving]) + 1));
    unit.arrivals[index % kRing] = cycle + kQueueLatency;
    unit.dispatched = index + 1;
  }
  fetch_.dispatched = next;
  fetch_.next_ready = ready;
  fetch_.next_dispatch = cycle;
  if (next == end && fetch_.left != 0) fetch_.request = cycle;
}

void CycleModel::run() {
  const Unit& load = units_[size_t(Module::Load)];
  const Unit& compute = units_[size_t(Module::Compute)];
  Port& load_port = ports_[shared_port_ ? 0 : 1];
  Port& compute_port = ports_[shared_port_ ? 0 : 2];
  for (unsigned awake = kAllModules;;) {
    // First whatever needs no grant.
    do {
      if ((awake & bit(Module::Load)) != 0) advance<Module::Load>(awake);
      if ((awake & bit(Module::Store)) != 0) advance<Module::Store>(awake);
      if ((awake & bit(Module::Compute)) != 0 || compute.phase == Phase::Retiring)
        advance<Module::Compute>(awake);
      const Unit* full = fetch_.stalled_by;
      if (full != nullptr && full->dispatched - full->retired <= kInstructionQueueDepth)
        dispatch(awake);
    } while (awake != 0);

    // Requests that wait for the port tie, and then fetch beats compute, and compute beats load.
    const uint64_t free = shared_port_ ? ports_[0].next_grant : 0;
    const uint64_t by_load = std::max(load.request, free);
    const uint64_t by_others = std::min(fetch_.request, compute.request);
    if (by_load < by_others) {
      if (read<Module::Load>(load_port, by_others)) awake = bit(Module::Load);
    } else if (std::max(compute.request, free) < fetch_.request) {
      const uint64_t rival =
          by_load == kNever ? fetch_.request : std::min(fetch_.request, by_load + 1);
      read<Module::Compute>(compute_port, rival);
    } else if (fetch_.request != kNever && fetch()) {
      dispatch(awake);
    } else {
      return;
    }
  }
}

uint64_t CycleModel::latest() const {
  uint64_t latest = launched_at_ == 0 ? 0 : std::max(launched_at_, fetch_.next_dispatch + 1);
  for (const Unit& unit : units_) {
    if (unit.end != 0)
      latest = std::max(latest, unit.end + (unit.phase == Phase::Retiring ? 0 : 1));
    if (unit.retired != unit.dispatched && unit.phase == Phase::Waiting) {
      latest = std::max(latest, unit.arrivals[unit.retired % kRing] + 1);
    }
  }
  return latest;
}

void CycleModel::count(Counters& counters) const {
  counters[Counter::Cycles] = latest();
  for (const Module module : kModules) {
    const Unit& unit = units_[size_t(module)];
    // An instruction that is blocked has been waiting all this time, and has its last cycle to
    // come.
    const bool holds_tokens = unit.phase == Phase::Retiring;
    const bool lacks_tokens = unit.phase == Phase::Waiting && unit.retired != unit.dispatched;
    const uint64_t since = holds_tokens ? unit.end
                           : lacks_tokens
                               ? std::max(unit.arrivals[unit.retired % kRing], unit.end) + 1
                               : latest();
    counters[counter_of(module, Activity::Busy)] = unit.busy - (holds_tokens ? 1 : 0);
    counters[counter_of(module, Activity::TokenWait)] = unit.token_wait + latest() - since;
    counters[counter_of(module, Activity::MemoryWait)] = unit.memory_wait;
  }
  counters += skipped_;
}

void CycleModel::skip(uint32_t instructions, const Counters& counters) {
  skipped_ += counters;
  fetch_.left -= instructions;
  if (fetch_.left == 0) fetch_.request = kNever;
}

std::vector<uint64_t> CycleModel::state() const {
  // Nothing more happens before this cycle, so all earlier times are as good as it.
  uint64_t origin = std::max<uint64_t>(fetch_.next_dispatch, 1) - 1;
  for (const Unit& unit : units_) {
    if (unit.retired != unit.described) origin = std::min(origin, unit.end);
  }
  std::vector<uint64_t> state{barriers_.size(), routed_ - fetch_.fetched,
                              fetch_.fetched - fetch_.dispatched};
  const auto time = [&](uint64_t cycle) {
    state.push_back(cycle == kNever ? kNever : std::max(cycle, origin) - origin);
  };
  // Times ascend through a ring, so the late ones are its newest.
  const auto late_times = [&](const auto& ring, uint32_t end, uint32_t most) {
    for (uint32_t back = 1; back <= most && ring[(end - back) % ring.size()] > origin; ++back)
      time(ring[(end - back) % ring.size()]);
    state.push_back(0);
  };

  for (const uint64_t cycle : {fetch_.request, fetch_.next_ready, fetch_.next_dispatch})
    time(cycle);
  for (uint32_t i = fetch_.dispatched; i != routed_; ++i)
    state.push_back(uint64_t(routes_[i % kRing]->module));
  for (const Port& port : ports_) {
    time(port.next_grant);
    time(port.next_beat);
  }
  for (const TokenQueue& queue : tokens_) {
    const uint32_t size = queue.given - queue.taken;
    state.push_back(size);
    late_times(queue.times, queue.given, size);
    late_times(queue.times, queue.taken, kTokenQueueDepth - size);
  }
  for (const Unit& unit : units_) {
    const Bursts& bursts = unit.bursts;
    state.insert(state.end(), {uint64_t(unit.phase), unit.described - unit.retired,
                               unit.dispatched - unit.retired, bursts.rows});
    time(unit.end);
    time(unit.request);
    if (bursts.rows != 0) {
      state.insert(state.end(), {bursts.position, bursts.row_start, bursts.left});
      for (uint32_t i = 0; i < kMostReadBursts; ++i)
        time(unit.credits[(unit.bursts_sent + i) % kMostReadBursts]);
    }
    late_times(unit.arrivals, unit.dispatched, kInstructionQueueDepth + 1);
    late_times(unit.previous_ends, unit.retired + 1, kInstructionQueueDepth + 1);
  }
  return state;
}

}  // namespace vtakit::sim
