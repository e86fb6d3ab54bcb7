#pragma once

#include "cli/arguments.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::cli {

/// --core, --config, --bus-width, --memory-latency and --clock.
void design_flags(Arguments& arguments, Design& design);
/// --allow and --target.
void checker_flags(Arguments& arguments, SimulationOptions& options);
/// --board-root, --board-address and --board-memory.
void board_flags(Arguments& arguments, BoardOptions& options);
/// All of those, --backend, and the options of each back end.
void device_flags(Arguments& arguments, DeviceOptions& options);

}  // namespace vtakit::cli
