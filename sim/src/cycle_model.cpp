#include "cycle_model.hpp"

#include <utility>

namespace vtakit::sim {
namespace {

constexpr uint64_t kFetchLatency = 4;  // From an instruction's last beat to its dispatch.
constexpr uint64_t kQueueLatency = 2;
constexpr uint64_t kReadLatency = 2;   // From a burst's last beat to the buffer.
constexpr uint64_t kWriteLatency = 2;  // From a grant to the burst's first beat.
constexpr size_t kMostWriteBursts = 16;

constexpr unsigned bit(Module module) { return 1U << unsigned(module); }
constexpr unsigned kAllModules = 7;

}  // namespace

void CycleModel::Bursts::begin(const Beats& transfer) {
  beats = transfer;
  position = row_start = transfer.first;
  left = transfer.per_row;
}

// The length of the next burst.
inline uint32_t CycleModel::Bursts::next() {
  const uint32_t room = (~position & beats.burst_mask) + 1;
  if (room < left) {
    position += room;
    left -= room;
    return room;
  }
  position = row_start += beats.stride;
  --beats.rows;
  return std::exchange(left, beats.per_row);
}

CycleModel::CycleModel(const Design& design)
    : latency_(design.memory_latency),
      instruction_beats_(128 / design.bus_bits),
      shared_port_(design.core == Core::Base) {}

void CycleModel::launch(uint32_t address, uint32_t count) {
  launched_at_ = now() + 2;
  fetch_.request = count == 0 ? kNever : launched_at_ - 1;
  fetch_.position = address / sizeof(RawInstruction);
  fetch_.left = count;
}

void CycleModel::route_finish(unsigned tokens) {
  barriers_.push_back({units_[size_t(Module::Load)].routed, units_[size_t(Module::Store)].routed});
  route(Module::Compute, tokens | kIsFinish);
}

// Takes the next instruction's tokens, and works out as much of its time as needs no read port.
template <Module M>
inline bool CycleModel::start() {
  Unit& unit = units_[size_t(M)];
  if (unit.retired == unit.dispatched || unit.retired == unit.described) return false;
  const Entry& entry = unit.queue[unit.retired % kRing];
  const bool from_prev = M != Module::Load && (entry.tokens & kPopPrev) != 0;
  const bool from_next = M != Module::Store && (entry.tokens & kPopNext) != 0;
  TokenQueue& prev = tokens_[queue_from_prev(M) % 4];
  TokenQueue& next = tokens_[queue_from_next(M) % 4];
  if ((from_prev && prev.taken == prev.given) || (from_next && next.taken == next.given))
    return false;

  const uint64_t in_hand = std::max(entry.arrival, unit.end) + 1;
  uint64_t start = in_hand;
  if (from_prev) start = std::max(start, prev.times[prev.taken % kTokenQueueDepth]);
  if (from_next) start = std::max(start, next.times[next.taken % kTokenQueueDepth]);
  const auto take = [&](TokenQueue& queue) {
    if (queue.given - queue.taken == kTokenQueueDepth) awake_ = kAllModules;
    queue.times[queue.taken++ % kTokenQueueDepth] = start + 1;
  };
  if (from_prev) take(prev);
  if (from_next) take(next);
  unit.token_wait += start - in_hand;
  unit.start = start;
  unit.end = start + entry.step.cycles;
  unit.phase = Phase::Retiring;

  const Beats& beats = entry.step.beats;
  if (beats.rows == 0) return true;
  if constexpr (M == Module::Store) {
    unit.end = write(beats, unit.end);
    return true;
  }
  unit.bursts.begin(beats);
  unit.request = unit.end;
  unit.phase = Phase::Reading;
  return false;
}

template <Module M>
inline bool CycleModel::retire() {
  Unit& unit = units_[size_t(M)];
  const Entry& entry = unit.queue[unit.retired % kRing];
  const unsigned tokens = entry.tokens;
  const bool to_prev = M != Module::Load && (tokens & kPushPrev) != 0;
  const bool to_next = M != Module::Store && (tokens & kPushNext) != 0;
  TokenQueue& prev = tokens_[queue_to_prev(M) % 4];
  TokenQueue& next = tokens_[queue_to_next(M) % 4];
  if ((to_prev && prev.given - prev.taken == kTokenQueueDepth) ||
      (to_next && next.given - next.taken == kTokenQueueDepth)) {
    return false;
  }
  uint64_t end = unit.end;
  if (M == Module::Compute && (tokens & kIsFinish) != 0 && !pass_barrier(end)) return false;
  if (to_prev) end = std::max(end, prev.times[prev.given % kTokenQueueDepth]);
  if (to_next) end = std::max(end, next.times[next.given % kTokenQueueDepth]);
  if (to_prev) {
    prev.times[prev.given++ % kTokenQueueDepth] = end + 1;
    awake_ |= bit(M) >> 1;
  }
  if (to_next) {
    next.times[next.given++ % kTokenQueueDepth] = end + 1;
    awake_ |= bit(M) << 1;
  }
  unit.token_wait += end - unit.end;
  unit.occupied += unit.end + 1 - unit.start;
  unit.busy += entry.step.cycles + 1 + uint64_t{entry.step.beats.rows} * entry.step.beats.per_row;
  unit.end = end;
  unit.phase = Phase::Waiting;
  unit.queue[++unit.retired % kRing].previous_end = end;
  if (observer_) [[unlikely]]
    observer_(M, unit.start, end + 1);
  return true;
}

bool CycleModel::pass_barrier(uint64_t& end) {
  const std::array others{&units_[size_t(Module::Load)], &units_[size_t(Module::Store)]};
  for (size_t i = 0; i < others.size(); ++i) {
    const uint32_t before = barriers_.front()[i];
    const auto past = int32_t(others[i]->retired - before);
    if (past < 0) return false;
    // Any further back, it has left the ring and was over long ago.
    if (past < int32_t(kRing))
      end = std::max(end, others[i]->queue[before % kRing].previous_end + 1);
  }
  barriers_.pop_front();
  return true;
}

template <Module M>
inline void CycleModel::advance() {
  const Unit& unit = units_[size_t(M)];
  awake_ &= ~bit(M);
  if (unit.phase == Phase::Reading || (unit.phase == Phase::Retiring && !retire<M>())) return;
  while (start<M>() && retire<M>()) {
  }
}

uint64_t CycleModel::write(const Beats& beats, uint64_t grant) const {
  std::array<uint64_t, kMostWriteBursts> credits;  // NOLINT: written before it is read.
  Bursts bursts;
  uint64_t end = 0;
  bursts.begin(beats);
  for (size_t sent = 0; !bursts.done(); ++sent) {
    uint64_t& credit = credits[sent % kMostWriteBursts];
    if (sent >= kMostWriteBursts) grant = std::max(grant, credit);
    grant += bursts.next();
    end = credit = grant + kWriteLatency + latency_ + 1;
  }
  return end;
}

// The cycle of the burst's last beat.
inline uint64_t CycleModel::grant(Port& port, uint64_t request, uint32_t beats) const {
  port.next_grant = std::max(request, port.next_grant) + 1;
  port.next_beat = std::max(port.next_grant + latency_, port.next_beat) + beats;
  return port.next_beat - 1;
}

// Grants the module's bursts until it is done, or until the cycle in which a rival goes first.
template <Module M>
inline void CycleModel::read(uint64_t rival) {
  Unit& unit = units_[size_t(M)];
  Port& shared = ports_[shared_port_ ? 0 : 1 + size_t(M)];
  Port port = shared;
  Bursts bursts = unit.bursts;
  uint64_t request = unit.request;
  uint32_t sent = unit.bursts_sent;
  do {
    const uint64_t written = grant(port, request, bursts.next()) + kReadLatency;
    unit.credits[sent++ % unit.credits.size()] = written;
    if (bursts.done()) {
      unit.end = written;
      unit.phase = Phase::Retiring;
      awake_ |= bit(M);
      request = kNever;
      break;
    }
    request = std::max(port.next_grant, unit.credits[sent % unit.credits.size()]);
  } while (request < rival);
  shared = port;
  if (request != kNever) unit.bursts = bursts;
  unit.request = request;
  unit.bursts_sent = sent;
}

// Grants fetch's next burst, if its instructions are known.
inline bool CycleModel::fetch() {
  const uint32_t per_burst = instruction_beats_ == 1 ? kMostBurstBeats : kMostBurstBeats / 2;
  const uint32_t count = std::min(fetch_.left, per_burst - (fetch_.position & (per_burst - 1)));
  if (routed_ - fetch_.dispatched < count) return false;
  const uint64_t last_beat = grant(ports_[0], fetch_.request, count * instruction_beats_);
  fetch_.next_ready = last_beat - uint64_t{count - 1} * instruction_beats_ + kFetchLatency;
  fetch_.position += count;
  fetch_.left -= count;
  fetch_.buffered = count;
  fetch_.request = kNever;
  return true;
}

inline void CycleModel::dispatch() {
  do {
    const Module module = routes_[fetch_.dispatched % kRing];
    Unit& unit = units_[size_t(module)];
    const uint32_t ahead = unit.dispatched - unit.retired;
    if (ahead > kInstructionQueueDepth) return;
    // Entries from before the first instruction are zero, and so hold nothing up.
    const Entry& leaving = unit.queue[(unit.dispatched - kInstructionQueueDepth) % kRing];
    const uint64_t cycle = std::max({fetch_.next_ready, fetch_.next_dispatch,
                                     std::max(leaving.arrival, leaving.previous_end) + 1});
    unit.queue[unit.dispatched++ % kRing].arrival = cycle + kQueueLatency;
    if (ahead == 0) awake_ |= bit(module);
    fetch_.next_dispatch = cycle + 1;
    fetch_.next_ready += instruction_beats_;
    ++fetch_.dispatched;
  } while (--fetch_.buffered != 0);
  if (fetch_.left != 0) fetch_.request = fetch_.next_dispatch;
}

// Does everything that needs no grant.
inline void CycleModel::settle() {
  do {
    if ((awake_ & bit(Module::Load)) != 0) advance<Module::Load>();
    if ((awake_ & bit(Module::Store)) != 0) advance<Module::Store>();
    if ((awake_ & bit(Module::Compute)) != 0 || !barriers_.empty()) advance<Module::Compute>();
    if (fetch_.buffered != 0) dispatch();
  } while (awake_ != 0);
}

void CycleModel::run() {
  const Unit& load = units_[size_t(Module::Load)];
  const Unit& compute = units_[size_t(Module::Compute)];
  awake_ = kAllModules;
  while (true) {
    settle();
    // Requests that wait for the port tie, and then fetch beats compute, and compute beats load.
    const uint64_t free = shared_port_ ? ports_[0].next_grant : 0;
    const uint64_t by_fetch = std::max(fetch_.request, free);
    const uint64_t by_compute = std::max(compute.request, free);
    const uint64_t by_load = std::max(load.request, free);
    if (by_load < std::min(by_fetch, by_compute)) {
      read<Module::Load>(std::min(by_fetch, by_compute));
    } else if (by_compute < by_fetch) {
      read<Module::Compute>(by_load == kNever ? by_fetch : std::min(by_fetch, by_load + 1));
    } else if (by_fetch == kNever || !fetch()) {
      return;
    }
  }
}

uint64_t CycleModel::now() const {
  uint64_t latest = launched_at_ == 0 ? 0 : std::max(launched_at_, fetch_.next_dispatch + 1);
  for (const Unit& unit : units_) {
    if (unit.end != 0) latest = std::max(latest, unit.end + 1);
  }
  return latest;
}

void CycleModel::count(Counters& counters) const {
  counters[Counter::Cycles] = now();
  for (const Module module : kModules) {
    const Unit& unit = units_[size_t(module)];
    counters[counter_of(module, Activity::Busy)] = unit.busy;
    counters[counter_of(module, Activity::TokenWait)] = unit.token_wait;
    counters[counter_of(module, Activity::MemoryWait)] = unit.occupied - unit.busy;
  }
}

}  // namespace vtakit::sim
