#pragma once

#include <string>

#include "vtakit/runtime/case.hpp"

namespace vtakit::cli {

/// Replays a case through a library with upstream's C driver API, and returns the seconds spent in
/// VTADeviceRun. Throws Error if the library gets it wrong, crashes or takes too long.
///
/// Each replay has a process of its own: upstream's simulator keeps tokens past VTADeviceFree.
double time_on_peer(const std::string& library, const Case& recorded, unsigned timeout_seconds);

/// Throws Error unless the library loads and exports that API.
void check_peer(const std::string& library);

}  // namespace vtakit::cli
