#pragma once

#include "cli/arguments.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::cli {

/// --core, --config, --bus-width, --memory-latency and --clock.
void design_flags(Arguments& arguments, Design& design);
/// --allow and --target.
void checker_flags(Arguments& arguments, SimulationOptions& options);
/// Both of those, --backend, and the options of each back end.
void device_flags(Arguments& arguments, DeviceOptions& options);

}  // namespace vtakit::cli
