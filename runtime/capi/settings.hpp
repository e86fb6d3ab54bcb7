#pragma once

#include <filesystem>

#include "vtakit/runtime/backends.hpp"

namespace vtakit::capi {

struct Settings {
  DeviceOptions device;
  // Each is absolute, or empty.
  std::filesystem::path log;
  std::filesystem::path trace;
  std::filesystem::path report;
  std::filesystem::path record;
};

/// From the VTAKIT_ variables. Throws Error, naming the one that is wrong.
Settings read_environment();

}  // namespace vtakit::capi
