#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>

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

  void observe(Observer observer) { observer_ = std::move(observer); }
  void launch(uint32_t address, uint32_t count);

  /// Announces the next instruction in program order.
  void route(Module module, unsigned tokens) {
    Unit& unit = units_[size_t(module)];
    unit.queue[unit.routed++ % kRing].tokens = uint8_t(tokens);
    routes_[routed_++ % kRing] = module;
  }
  void route_finish(unsigned tokens);
  /// Tells what the module's next instruction does, once that is known.
  void describe(Module module, const Step& step) {
    Unit& unit = units_[size_t(module)];
    unit.queue[unit.described++ % kRing].step = step;
  }
  /// Goes as far as the instructions so far allow. All that can run must have been described.
  void run();

  /// The end of the latest event.
  uint64_t now() const;
  /// Fills in the cycle counters.
  void count(Counters& counters) const;

 private:
  static constexpr uint32_t kRing = 1024;
  static constexpr uint64_t kNever = UINT64_MAX;
  static constexpr unsigned kIsFinish = 16;
  static_assert(kRing > kInstructionQueueDepth + kMostAhead + 2 * kMostBurstBeats);

  struct Entry {
    Step step;
    uint64_t arrival = 0;       // At the head of an empty queue.
    uint64_t previous_end = 0;  // Of the instruction before it.
    uint8_t tokens = 0;
  };

  struct Port {
    uint64_t next_grant = 0;
    uint64_t next_beat = 0;
  };

  // The progress of a transfer.
  struct Bursts {
    uint32_t position = 0;
    uint32_t row_start = 0;
    uint32_t left = 0;  // In this row.
    Beats beats;
    void begin(const Beats& transfer);
    uint32_t next();
    bool done() const { return beats.rows == 0; }
  };

  enum class Phase : uint8_t { Waiting, Reading, Retiring };

  struct Unit {
    Phase phase = Phase::Waiting;
    uint32_t routed = 0;
    uint32_t described = 0;
    uint32_t dispatched = 0;
    uint32_t retired = 0;
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t request = kNever;
    Bursts bursts;
    uint32_t bursts_sent = 0;
    std::array<uint64_t, 8> credits{};  // When each outstanding burst lets another go.
    uint64_t occupied = 0;              // Cycles busy or waiting for memory.
    uint64_t token_wait = 0;
    uint64_t busy = 0;
    std::array<Entry, kRing> queue;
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
    uint32_t buffered = 0;  // Requested, not yet dispatched.
    uint32_t dispatched = 0;
    uint64_t next_ready = 0;
    uint64_t next_dispatch = 0;
  };

  template <Module M>
  bool start();
  template <Module M>
  bool retire();
  template <Module M>
  void advance();
  template <Module M>
  void read(uint64_t rival);
  uint64_t write(const Beats& beats, uint64_t grant) const;
  bool pass_barrier(uint64_t& end);
  uint64_t grant(Port& port, uint64_t request, uint32_t beats) const;
  bool fetch();
  void dispatch();
  void settle();

  uint64_t latency_;
  uint32_t instruction_beats_;
  bool shared_port_;
  Observer observer_;
  unsigned awake_ = 0;  // The modules that may be able to go on.
  uint64_t launched_at_ = 0;
  std::array<Port, 3> ports_;
  Fetch fetch_;
  uint32_t routed_ = 0;
  std::array<Module, kRing> routes_{};
  std::deque<std::array<uint32_t, 2>> barriers_;  // Loads and stores before each FINISH.
  std::array<TokenQueue, 4> tokens_;
  std::array<Unit, 3> units_;
};

}  // namespace vtakit::sim
