#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vtakit/driver/dram.hpp"
#include "vtakit/harness/simulated_platform.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::sim {

/// An instruction, and where it came from.
struct Placed {
  uint32_t launch = 0;  ///< Counted from 0 since the last reset.
  uint32_t index = 0;   ///< Within the launch.
  RawInstruction bits;
};

/// The model behind its registers: fetch, the three modules and their queues.
///
/// It runs whole instructions, the earliest in program order that has its tokens first. Any such
/// order gives a race-free program the same values, and races are found from the tokens and not
/// from the order, so neither depends on time. The cycle model follows behind.
class Machine {
 public:
  static constexpr uint64_t kForever = UINT64_MAX;

  /// Sees each instruction before it runs, with the whole micro-op buffer, and may call report().
  /// Instructions with an illegal field or an index out of range are not shown.
  using Inspector = std::function<void(const Placed&, std::span<const MicroOp> uops)>;

  Machine(const Design& design, Dram& dram, const SimulationOptions& options);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// Without values, lets transfers of anything but micro-ops use any address.
  void ignore_tensor_addresses();
  /// Without values, tells that these bytes no longer hold whatever the program stored there.
  void host_wrote(uint64_t address, size_t bytes);
  /// While set, instructions are checked, timed and counted, but only loads of micro-ops change
  /// anything.
  void skip_values(bool skip);
  void set_bases(const Bases& bases);
  /// The previous launch must be fetched, and the machine at rest.
  void launch(uint32_t address, uint32_t count);
  /// Runs until nothing can go on, or the next instruction cannot end by cycle `horizon`.
  void run(uint64_t horizon = kForever);
  /// Runs one instruction and returns it, or nothing where run() would stop.
  std::optional<Placed> step(uint64_t horizon = kForever);
  /// Empties the queues and clears the fault and the counters. The buffers keep their contents.
  void reset();

  /// Whether something can still go on.
  bool is_running() const;
  /// Whether every instruction of the launch has reached its queue.
  bool is_fetched() const;
  /// Whether instructions remain.
  bool is_pending() const;
  /// Whether a FINISH has retired since the launch.
  bool is_done() const;
  /// The fault and its index. Without one: None, and the lowest instruction that has not retired.
  std::pair<FaultKind, uint32_t> fault() const;
  /// For a host that has stopped waiting: the new warnings, then the error if there is one.
  std::vector<Diagnostic> take_diagnostics(Awaited awaited = Awaited::Finish);

  uint64_t cycles() const;
  Counters counters() const;
  /// How many the cycle model has not had to time, being in loops whose timing had settled.
  uint64_t skipped_instructions() const;
  std::vector<int32_t> peek(Memory buffer, uint32_t index) const;
  /// What each module holds and waits for, and the count of every queue.
  std::string describe_queues() const;

  /// Called in the order of the cycle model, after the values have run ahead.
  void observe(SimulatedPlatform::Observer observer);
  void inspect(Inspector inspector);
  /// From an Inspector: blames the instruction that it was shown.
  void report(FaultKind kind, const std::string& message);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace vtakit::sim
