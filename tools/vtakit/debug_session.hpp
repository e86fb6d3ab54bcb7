#pragma once

#include <optional>
#include <string>

#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit::cli {

/// A case on the model, one instruction at a time. Its memory outlasts the end of the program.
class DebugSession {
 public:
  DebugSession(Case program, DeviceOptions options);

  /// Runs an instruction and returns it; nothing once the program has ended, well or not.
  std::optional<sim::Placed> step();

  const Case& program() const { return program_; }
  /// The run that was launched last.
  size_t run() const { return run_; }
  bool has_ended() const { return has_ended_; }
  /// So far.
  const ReplayResult& result() const { return result_; }

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const {
    return machine_.peek(buffer, index);
  }
  const CaseMemory& memory() const { return memory_; }
  std::string describe_queues() const;

 private:
  void launch();
  void end_run();

  Case program_;
  Device device_;
  sim::Machine& machine_;
  CaseMemory memory_{device_};
  size_t run_ = 0;
  bool has_ended_ = false;
  ReplayResult result_;
  std::string last_queues_;  // A fault resets the device.
};

}  // namespace vtakit::cli
