#pragma once

#include <initializer_list>

#include "cli/arguments.hpp"
#include "vtakit/runtime/device_options.hpp"

namespace vtakit::cli {

/// A flag for every device option. Long simulations then show their progress, too.
void device_flags(Arguments& arguments, DeviceOptions& options);
/// Only some groups, each under its heading.
void device_flags(Arguments& arguments, DeviceOptions& options,
                  std::initializer_list<OptionGroup> groups);
/// One, by its name in the table.
void device_flag(Arguments& arguments, DeviceOptions& options, std::string_view name);

}  // namespace vtakit::cli
