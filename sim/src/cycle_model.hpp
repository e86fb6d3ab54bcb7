#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "step.hpp"
#include "vtakit/isa/counters.hpp"

namespace vtakit::sim {

/// When each instruction starts and retires, by the rules of docs/core.md.
///
/// Only the read ports make the modules' times depend on each other's pace, so only read requests
/// are taken in order of time; everything between them is worked out at once. The model follows a
/// little behind its caller, in constant memory.
class CycleModel {
 public:
  /// How many instructions may be routed between two calls of run().
  static constexpr uint32_t kMostAhead = 256;
  using Observer = std::function<void(Module, uint64_t start, uint64_t end)>;

  explicit CycleModel(const Design& design);
  CycleModel(const CycleModel&) = delete;
  CycleModel& operator=(const CycleModel&) = delete;

  void observe(Observer observer) { observer_ = std::move(observer); }
  void launch(uint32_t address, uint32_t count);

  /// Announces the next instruction in program order.
  void route(Module module) { routes_[routed_++ % kRing] = &units_[size_t(module)]; }
  /// Before routing a FINISH, with the loads and stores ahead of it that are not yet described.
  void add_barrier(uint32_t loads, uint32_t stores);
  /// Tells what the module's next instruction does, once that is known, and where its beats start.
  void describe(Module module, const Step& step, uint32_t first_beat) {
    Unit& unit = units_[size_t(module)];
    Step& queued = unit.steps[unit.described++ % kRing];
    queued = step;
    queued.first = first_beat;
  }
  /// Goes as far as the instructions so far allow. All that can run must have been described.
  void run();

  // For SteadyState.
  uint32_t instructions_per_burst() const {
    return (1U << kLogMostBurstBeats) >> (instruction_beats_ - 1);
  }
  /// One of the latest 512; the last is 1.
  Module routed(uint32_t back) const { return routes_[(routed_ - back) % kRing]->module; }
  const Step& described(Module module, uint32_t back) const {
    const Unit& unit = units_[size_t(module)];
    return unit.steps[(unit.described - back) % kRing];
  }
  uint32_t backlog(Module module) const {
    return units_[size_t(module)].described - units_[size_t(module)].retired;
  }
  /// All that the future depends on, but for the time and the steps of the backlog.
  std::vector<uint64_t> state() const;
  /// Accounts for instructions that would have left the state as it is.
  void skip(uint32_t instructions, const Counters& counters);

  /// The end of the latest event.
  uint64_t now() const { return latest() + skipped_.cycles(); }
  /// Fills in the cycle counters.
  void count(Counters& counters) const;

 private:
  static constexpr uint32_t kRing = 1024;
  static constexpr uint64_t kNever = UINT64_MAX;

  static_assert(kRing > kInstructionQueueDepth + kMostAhead + (2 << kLogMostBurstBeats));

  struct Port {
    uint64_t next_grant = 0;
    uint64_t next_beat = 0;
  };

  // The progress of a transfer.
  struct Bursts {
    uint32_t rows = 0;  // Zero unless one is under way.
    uint32_t position = 0;
    uint32_t row_start = 0;
    uint32_t left = 0;  // In this row.
    uint32_t next(const Step& step);
  };

  enum class Phase : uint8_t { Waiting, Reading, Retiring };

  struct Unit {
    Module module = Module::Load;
    Phase phase = Phase::Waiting;
    uint32_t described = 0;
    uint32_t dispatched = 0;
    uint32_t retired = 0;
    uint64_t start = 0;
    uint64_t end = 0;  // While reading: the first request.
    uint64_t request = kNever;
    uint64_t busy = 0;
    uint64_t token_wait = 0;
    uint64_t memory_wait = 0;
    Bursts bursts;
    uint32_t bursts_sent = 0;
    std::array<uint64_t, kMostReadBursts> credits{};  // When each burst in flight lets another go.
    std::array<Step, kRing> steps;
    std::array<uint64_t, kRing> arrivals{};       // At the head of an empty queue.
    std::array<uint64_t, kRing> previous_ends{};  // Of the instruction before each.
  };

  // A slot holds when its token can be taken or, once it is, when the slot can be filled.
  struct TokenQueue {
    uint32_t given = 0;
    uint32_t taken = 0;
    std::array<uint64_t, kTokenQueueDepth> times{};
  };

  struct Fetch {
    uint64_t request = kNever;
    uint32_t position = 0;  // In instructions from address 0.
    uint32_t left = 0;      // Not yet requested.
    uint32_t fetched = 0;
    uint32_t dispatched = 0;
    uint64_t next_ready = 0;
    uint64_t next_dispatch = 0;
    const Unit* stalled_by = nullptr;
  };

  template <Module M>
  bool start(const Step& step, unsigned& awake);
  template <Module M>
  bool retire(const Step& step, unsigned& awake);
  template <Module M>
  void advance(unsigned& awake);
  template <Module M>
  bool read(Port& port, uint64_t rival);
  bool read_by_bursts(Unit& unit, Port& port, uint64_t rival) const;
  uint64_t write(const Step& step, uint64_t grant) const;
  bool pass_barrier();
  uint64_t grant(Port& port, uint64_t request, uint32_t beats) const;
  bool fetch();
  uint64_t latest() const;
  void dispatch(unsigned& awake);

  uint64_t latency_;
  uint32_t instruction_beats_;
  bool shared_port_;
  Observer observer_;

  uint64_t launched_at_ = 0;
  Counters skipped_;  // Times inside the model leave these cycles out.
  std::array<Port, 3> ports_;
  Fetch fetch_;
  uint32_t routed_ = 0;
  std::array<Unit*, kRing> routes_{};
  std::deque<std::array<uint32_t, 2>> barriers_;  // Loads and stores before each FINISH.
  std::array<TokenQueue, 4> tokens_;
  std::array<Unit, 3> units_;
};

}  // namespace vtakit::sim
