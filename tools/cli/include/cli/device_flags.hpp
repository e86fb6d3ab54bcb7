#pragma once

#include "cli/arguments.hpp"
#include "vtakit/isa/hardware_version.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::cli {

/// --config. A command that reads packed instructions passes `version`, to learn their encoding.
void config_flag(Arguments& arguments, Config& config, HardwareVersion* version = nullptr);
/// That, --core, --bus-width, --memory-latency and --clock.
void design_flags(Arguments& arguments, Design& design, HardwareVersion* version = nullptr);
/// --allow and --target.
void checker_flags(Arguments& arguments, SimulationOptions& options);
/// --board-root, --board-address and --board-memory.
void board_flags(Arguments& arguments, BoardOptions& options);
/// --stalls, --power-up and --wave.
void rtl_flags(Arguments& arguments, SimulationOptions& options);
/// All of those, --backend, and the options of each back end.
void device_flags(Arguments& arguments, DeviceOptions& options, HardwareVersion* version = nullptr);

}  // namespace vtakit::cli
