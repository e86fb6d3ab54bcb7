#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "timing/cost.hpp"
#include "timing/fifo.hpp"
#include "vtakit/isa/counters.hpp"

namespace vtakit::sim {

/// When each instruction starts and retires, by the rules of isa/timing.hpp.
///
/// No clock is stepped. Each module works out its instructions' times for as long as it can, and
/// stops where it needs a token or a read port. Only requests for those ports are taken in order of
/// time. The model follows a little behind its caller, in constant memory.
class CycleModel {
 public:
  /// How many instructions may be routed between two calls of run().
  static constexpr uint32_t kMostAhead = 256;
  using Observer = std::function<void(Module, Cycle start, Cycle end)>;

  explicit CycleModel(const Design& design);

  void observe(Observer observer);
  void launch(uint32_t address, uint32_t count);
  /// Announces the next instruction in program order.
  void route(Module module) { routes_.push(module); }
  /// Before routing a FINISH, with the loads and stores ahead of it that are not yet described.
  void add_barrier(uint32_t loads, uint32_t stores);
  /// Tells what the module's next instruction costs, once that is known, and where its beats start.
  void describe(Module module, const Cost& cost, uint32_t first_beat) {
    unit_of(module).costs.push(cost).first_beat = first_beat;
  }
  /// Goes as far as the instructions so far allow. All that can run must have been described.
  void run();

  /// The end of the latest event.
  Cycle now() const { return latest() + counted_.cycles(); }
  /// Adds the cycle counters.
  void count(Counters& counters) const;

  // The rest is for SteadyState.
  uint32_t instructions_per_burst() const { return instructions_per_burst_; }
  /// One of the latest 512; the last is 1.
  Module routed(uint32_t age) const { return routes_.recent(age); }
  const Cost& described(Module module, uint32_t age) const {
    return units_[size_t(module)].costs.recent(age);
  }
  /// A copy with its past taken out. Models with equal snapshots do the same from then on.
  std::unique_ptr<const CycleModel> snapshot() const;
  /// The compiler writes this, so that no member can be left out.
  bool operator==(const CycleModel&) const = default;
  /// Accounts for instructions that would have left the snapshot as it is.
  void skip(uint32_t instructions, const Counters& counters);

 private:
  static constexpr uint32_t kMostKnown = 1024;  // Instructions that have not retired, in a Fifo.
  static_assert(kMostKnown > kInstructionQueueDepth + kMostAhead + 2 * timing::kBurstBeats);

  using TokenQueue = TimedQueue<kTokenQueueDepth>;
  using ModuleSet = unsigned;  // A bit for each.

  struct ReadPort {
    Cycle next_grant = 0;
    Cycle next_beat = 0;
    Cycle free_for(Cycle request) const { return std::max(request, next_grant); }
    Cycle grant(Cycle cycle, uint32_t beats, Cycle latency);
    bool operator==(const ReadPort&) const = default;
  };

  struct Fetch {
    Cycle request = kNever;
    uint32_t place_in_burst = 0;  // Of the next instruction to request.
    uint32_t unrequested = 0;
    uint32_t undispatched = 0;  // Of the last burst.
    Cycle next_arrival = 0;     // When the first of those can be dispatched at the earliest.
    Cycle next_dispatch = 0;
    bool operator==(const Fetch&) const = default;
  };

  // A LOAD that is granted burst by burst.
  struct SlowRead {
    Bursts bursts;
    std::array<Cycle, timing::kReadsInFlight> arrivals{};  // Of the latest bursts, as a ring.
    size_t oldest = 0;                                     // Its place in the ring.
    bool operator==(const SlowRead&) const = default;
  };

  // What the instruction in a module's hands is waiting to do.
  enum class Phase : uint8_t { None, Start, Read, Retire };

  // One of the three modules.
  struct Unit {
    Phase phase = Phase::None;
    Cycle start = 0;         // Until it has its tokens: the earliest that it could.
    Cycle end = 0;           // Until it starts: of the one before. Until it has read: its request.
    Cycle request = kNever;  // Its next, for a read port.
    SlowRead slow_read;
    TimedQueue<kInstructionQueueDepth> queue;
    Fifo<Cost, kMostKnown> costs;  // Of the instruction in hand, and those after it.
    bool operator==(const Unit&) const = default;
  };

  // What a FINISH waits for.
  struct Barrier {
    std::array<uint32_t, kModules.size()> unretired{};
    Cycle open_from = 0;
    bool operator==(const Barrier&) const = default;
  };

  Unit& unit_of(Module module) { return units_[size_t(module)]; }
  uint64_t& tally(Module module, Activity activity) {
    return counted_[counter_of(module, activity)];
  }
  Cycle latest() const;

  // An instruction's life, in order. `awake` gains the modules that a step may have unblocked.
  bool fetch();
  void dispatch(ModuleSet& awake);
  template <Module M>
  void advance(ModuleSet& awake);
  template <Module M>
  void start(ModuleSet& awake);
  template <Module M>
  bool read(ReadPort& port, Cycle rival);
  template <Module M>
  bool retire(ModuleSet& awake);

  bool read_slowly(Unit& unit, ReadPort& shared, Cycle rival) const;
  Cycle write(const Cost& cost, Cycle request) const;
  void count_towards_barriers(Module module);

  Cycle latency_;
  Cycle write_answer_cycles_;
  bool shares_read_port_;
  uint32_t instruction_beats_;
  uint32_t instructions_per_burst_;
  std::shared_ptr<const Observer> observer_;  // A pointer, since functions cannot be compared.

  Counters counted_;  // Its Cycles are those skipped, which all times in the model leave out.
  Cycle launched_at_ = 0;
  std::array<ReadPort, 3> ports_;  // Of fetch, load and compute. If they share one, the first.
  Fetch fetch_;
  std::vector<Barrier> barriers_;
  Fifo<Module, kMostKnown> routes_;  // Not yet dispatched.
  std::array<Unit, kModules.size()> units_;
  std::array<TokenQueue, 4> tokens_;
};

}  // namespace vtakit::sim
