#pragma once

#include <memory>
#include <vector>

#include "vtakit/harness/simulated_platform.hpp"

namespace vtakit::hw {

/// The Verilated core on the reference memory.
///
/// Throws Error unless this build has a core for the design's configuration, kind and bus width.
/// The platform throws Error if the core ever breaks a rule of AXI.
std::unique_ptr<SimulatedPlatform> make_rtl(const Design& design, const SimulationOptions& options);

/// The cores that this build has, each at the reference latency.
std::vector<Design> rtl_designs();

}  // namespace vtakit::hw
