#pragma once

#include <string>
#include <vector>

#include "vtakit/runtime/replay.hpp"
#include "vtakit/runtime/units.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::cli {

using vtakit::duration;
using vtakit::with_commas;

/// The one object of --json. It appears when the command has ended: if closing an output then
/// fails, the failure's object takes its place.
void print_json(JsonObject object);
/// The line of the last print_json(), for main() to write.
std::string take_printed_json();

std::vector<JsonObject> to_json(const std::vector<Diagnostic>& diagnostics);
/// ok, cycles, host_seconds, counters and diagnostics. A mismatch is one of the diagnostics.
JsonObject to_json(const ReplayResult& result);

/// To standard error.
void print_diagnostics(const std::vector<Diagnostic>& diagnostics);
void print_diagnostics(const ReplayResult& result);

}  // namespace vtakit::cli
