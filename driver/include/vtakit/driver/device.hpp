#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "vtakit/driver/buffer.hpp"
#include "vtakit/driver/platform.hpp"
#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit {

/// Instructions in DRAM that one launch sends.
struct Launch {
  uint32_t address = 0;
  uint32_t count = 0;

  uint64_t end() const { return address + uint64_t{count} * sizeof(RawInstruction); }
};

/// A Program in device memory, ready to run any number of times.
struct LoadedProgram {
  Buffer uops;
  Buffer instructions;
  std::vector<Launch> parts;
  uint64_t cycle_allowance = 0;
};

struct RunResult {
  /// Of all launches since the previous wait. Zero on upstream's hardware, which has none.
  Counters counters;
  std::vector<Diagnostic> warnings;
};

/// One accelerator, driven through its registers. Use each Device from one thread at a time.
///
/// Whatever waits throws Fault if the program is wrong or exceeds the cycle budget, after a reset
/// that leaves the device ready for the next program.
class Device {
 public:
  /// 43 seconds at 100 MHz.
  static constexpr uint64_t kDefaultCycleBudget = uint64_t{1} << 32;

  explicit Device(std::shared_ptr<Platform> platform);

  const Design& design() const { return design_; }
  const Config& config() const { return design_.config; }
  /// The hardware to build programs for: what the identity register says, or what a simulation is
  /// told to stand in for.
  Target target() const { return target_; }
  Platform& platform() const { return *platform_; }

  /// Zeroed memory, aligned for every kind of element.
  Buffer allocate(size_t bytes);
  /// The same at a chosen page, if the platform can choose and the place is free.
  std::optional<Buffer> allocate_at(uint32_t address, size_t bytes);
  template <std::ranges::contiguous_range Range>
  Buffer upload(const Range& values) {
    Buffer buffer = allocate(std::span(values).size_bytes());
    buffer.write(values);
    return buffer;
  }
  /// Places a program in device memory, for base registers of zero.
  LoadedProgram load(const Program& program);

  /// Launches every part with base registers of zero, and waits.
  RunResult run(const LoadedProgram& program);
  RunResult run(const Program& program) { return run(load(program)); }

  /// Each base must be a multiple of its element size. Drains first.
  void set_bases(const Bases& bases);
  /// Drains, then starts the instructions and returns. They need not end in FINISH.
  void launch(const Launch& instructions) { start(instructions, 0); }
  /// Waits until the last launch has been fetched and, where the device can tell, has come to rest.
  void drain();
  /// Waits for FINISH.
  RunResult wait();

  /// How many cycles one wait may take. Under the default, a program's allowance comes on top.
  void set_cycle_budget(uint64_t cycles) { cycle_budget_ = cycles; }
  /// Called now and then during a long wait. It may throw, which resets the device.
  void set_wait_hook(std::function<void()> hook) { wait_hook_ = std::move(hook); }

  /// Since the last reset.
  Counters counters();
  /// Drops queued instructions and tokens, and clears the counters. Upstream's hardware cannot.
  void reset();

 private:
  uint32_t read(uint32_t offset) { return platform_->read_register(offset); }
  void write(uint32_t offset, uint32_t value) { platform_->write_register(offset, value); }

  bool is_running() { return (read(reg::kStatus) & reg::kStatusRunning) != 0; }
  bool is_done();
  void start(const Launch& instructions, uint64_t cycle_allowance);
  uint64_t budget() const;
  void poll_until(const std::function<bool()>& ready, Awaited awaited);
  [[noreturn]] void fail(FaultKind kind, Awaited awaited);

  std::shared_ptr<Platform> platform_;
  Design design_;
  Target target_ = Target::UpstreamHls;
  bool has_status_ = false;  // It is a vtakit core, with status, reset and counters.
  uint64_t cycle_budget_ = kDefaultCycleBudget;
  uint64_t cycle_allowance_ = 0;  // Of the latest launch.
  std::function<void()> wait_hook_;
  Counters at_last_wait_;
  uint32_t last_count_ = 0;
  bool in_flight_ = false;
  bool done_is_fresh_ = false;
};

}  // namespace vtakit
