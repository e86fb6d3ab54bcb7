#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/linux_board.hpp"
#include "vtakit/harness/simulated_platform.hpp"
#include "vtakit/isa/hardware_version.hpp"

namespace vtakit {

/// device_options.hpp gives these their names for users.
struct DeviceOptions {
  std::string backend = "sim";  ///< One of backend_names().
  Design design;
  SimulationOptions simulation;
  uint64_t cycle_budget = Device::kDefaultCycleBudget;
  BoardOptions board;
  bool check_launches = true;  ///< On upstream's bitstream, refuse what it would get wrong.
  /// Called now and then during a long wait on a simulation, with its cycle counter.
  std::function<void(uint64_t cycles)> progress;
  /// The encoding that the file behind design.config names. A device runs only the newest, so this
  /// is for whoever reads packed instructions.
  HardwareVersion config_version = HardwareVersion::V0_0_2;
};

std::vector<std::string> backend_names();

/// A fresh device. Throws Error if the back end is unknown, not built or not present.
Device open_device(const DeviceOptions& options = {});

}  // namespace vtakit
