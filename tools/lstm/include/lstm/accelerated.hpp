#pragma once

#include "lstm/reference.hpp"
#include "vtakit/driver/device.hpp"

namespace lstm {

/// The network in a device's memory, with a program for a fixed number of steps.
class Accelerated {
 public:
  Accelerated(vtakit::Device& device, const Data& data, uint32_t steps);

  /// The first launch: loads the weights. It has no FINISH.
  void set_up();
  /// The second launch: all steps, from a state of zero. Call set_up() before each.
  vtakit::RunResult run();
  /// Of the last run.
  std::vector<Hidden> hidden() const;

 private:
  vtakit::Device& device_;
  uint32_t steps_;
  vtakit::Buffer weights_;
  vtakit::Buffer biases_;
  vtakit::Buffer inputs_;
  vtakit::Buffer outputs_;
  vtakit::LoadedProgram program_;
};

}  // namespace lstm
