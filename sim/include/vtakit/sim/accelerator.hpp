#pragma once

#include <array>
#include <cstdint>

#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {

/// The Machine behind its registers, on any Dram. Time passes only in advance().
class Accelerator {
 public:
  Accelerator(const Design& design, Dram& dram, const SimulationOptions& options);

  uint32_t read_register(uint32_t offset);
  void write_register(uint32_t offset, uint32_t value);
  /// Returns the cycles that went by: fewer than `cycles` only if the device has come to rest.
  uint64_t advance(uint64_t cycles);

  bool is_running() const { return machine_.is_running() || now_ < machine_.cycles(); }
  Machine& machine() { return machine_; }
  const Machine& machine() const { return machine_; }

 private:
  uint32_t read_control(size_t block);
  uint32_t read_status() const;
  void start_if_ready();
  uint32_t& plain(uint32_t offset);

  struct Block {
    uint32_t control = 0;
    std::array<uint32_t, 11> words{};  // Those that only hold what the host wrote.
  };

  Design design_;
  Machine machine_;
  std::array<Block, 4> blocks_;
  uint64_t now_ = 0;   // The machine works out whole instructions, and may be ahead of this.
  Counters counters_;  // As they stood when the device last came to rest.
  bool was_launched_ = false;
  bool fetching_ = false;
  bool done_ = false;
  bool done_valid_ = false;
};

}  // namespace vtakit::sim
