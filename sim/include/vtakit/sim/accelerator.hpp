#pragma once

#include <array>
#include <cstdint>

#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {

/// The Machine behind its registers, on any Dram. Time passes only in advance().
class Accelerator {
 public:
  /// Bits of a block's interrupt enable and status: HLS's ap_done and ap_ready and, in the fetch
  /// block alone, the device coming to rest. The model raises all of them only at rest.
  static constexpr uint32_t kInterruptsOnDone = 0b011;
  static constexpr uint32_t kInterruptAtRest = 0b100;

  Accelerator(const Design& design, Dram& dram, const SimulationOptions& options);

  uint32_t read_register(uint32_t offset);
  void write_register(uint32_t offset, uint32_t value);
  /// Returns the cycles that went by: fewer than `cycles` only if the device has come to rest.
  uint64_t advance(uint64_t cycles);
  /// The halves of advance(), for a running device under a simulator with its own clock. The first
  /// does the work and returns how long it takes; the registers show it after the second.
  uint64_t work_ahead(uint64_t cycles);
  void pass(uint64_t cycles);

  bool interrupts() const;
  bool is_running() const { return machine_.is_running() || now_ < machine_.cycles(); }
  Machine& machine() { return machine_; }
  const Machine& machine() const { return machine_; }

 private:
  uint32_t read_control(size_t block);
  uint32_t read_status() const;
  bool has_faulted() const { return machine_.fault().first != FaultKind::None; }
  void start_if_ready();
  void raise(uint32_t block, uint32_t causes);
  uint32_t& plain(uint32_t offset);

  struct Block {
    uint32_t control = 0;
    std::array<uint32_t, 11> words{};  // Those that only hold what the host wrote.
  };

  Design design_;
  Machine machine_;
  uint32_t identity_;
  std::array<Block, 4> blocks_;
  uint64_t now_ = 0;   // The machine works out whole instructions, and may be ahead of this.
  Counters counters_;  // As they stood when the device last came to rest.
  bool was_launched_ = false;
  bool fetching_ = false;
  bool done_ = false;
  bool done_valid_ = false;
};

}  // namespace vtakit::sim
