#pragma once

#include <optional>

#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::cli {

/// The RTL would take most of an hour to run into the default cycle budget, so the model first
/// times a program that is meant for it. Returns the model's result if that is a timeout.
std::optional<ReplayResult> foreseen_timeout(const Case& program, const DeviceOptions& options);

}  // namespace vtakit::cli
