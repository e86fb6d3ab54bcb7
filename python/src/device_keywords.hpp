#pragma once

#include <string>

#include "convert.hpp"
#include "vtakit/runtime/backends.hpp"

// The table of device options, as keywords of Device.

namespace vtakit::python {

/// A keyword overrides `design`, and None leaves the default. Throws Error or TypeError.
DeviceOptions parse_keywords(const Design& design, const nb::kwargs& keywords);

/// ", max_cycles: int | None = None, ...": all but the back end, for help() and type checkers.
std::string keyword_parameters();

}  // namespace vtakit::python
