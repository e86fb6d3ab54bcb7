#include "settings.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <cstdlib>

#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/case.hpp"
#include "vtakit/support/file_ledger.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit::capi {
namespace {

namespace fs = std::filesystem;

template <class Parse>
void variable(const char* name, Parse parse) {
  const char* text = std::getenv(name);
  try {
    if (text != nullptr && *text != '\0') parse(std::string(text));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
}

template <class Names = std::initializer_list<std::string_view>>
size_t choice(const std::string& text, const Names& names) {
  size_t index = 0;
  for (const std::string_view name : names) {
    if (strcasecmp(text.c_str(), std::string(name).c_str()) == 0) return index;
    ++index;
  }
  throw Error(fmt::format("\"{}\" is not one of {}", text, fmt::join(names, ", ")));
}

// A program's instructions go to the device as they lie in its memory, and are never re-encoded.
Config read_current_config(const fs::path& file) {
  const auto [config, version] = read_config_file(file);
  if (version == HardwareVersion::V0_0_2) return config;
  throw Error(fmt::format(
      "{} has an HW_VER before 0.0.2, and libvta runs only the instructions of 0.0.2. Use TVM 0.8 "
      "or newer; for a program built with vtakit's headers, set HW_VER to 0.0.2",
      file.string()));
}

// Outputs are written at exit, which is too late to hear that they cannot be.
fs::path output(const std::string& text, void (*announce)(const fs::path&) = announce_file) {
  announce(text);
  return fs::absolute(text);
}

}  // namespace

Settings read_environment() {
  using Text = const std::string&;
  const FileLedger ledger;  // No variable may name another's file.
  Settings settings;
  DeviceOptions& device = settings.device;
  SimulationOptions& simulation = device.simulation;

  variable("VTAKIT_BACKEND",
           [&](Text t) { device.backend = backend_names()[choice(t, backend_names())]; });
  variable("VTAKIT_CORE", [&](Text t) { device.design.core = Core(choice(t, kCoreNames)); });
  variable("VTAKIT_CONFIG", [&](Text t) { device.design.config = read_current_config(t); });
  variable("VTAKIT_TARGET", [&](Text t) { simulation.target = Target(choice(t, kTargetNames)); });
  variable("VTAKIT_MAX_CYCLES",
           [&](Text t) { device.cycle_budget = parse_number(t, 1, UINT64_MAX); });
  variable("VTAKIT_ALLOW", [&](Text t) { allow_faults(t, simulation); });
  variable("VTAKIT_CACHES", [&](Text t) {
    simulation.coherent = choice(t, {"coherent", "non-coherent"}) == 0;
  });

  variable("VTAKIT_BOARD_ROOT", [&](Text t) { device.board.root = t; });
  variable("VTAKIT_BOARD_ADDRESS",
           [&](Text t) { device.board.address = uint32_t(parse_number(t, 0, UINT32_MAX)); });
  variable("VTAKIT_BOARD_MEMORY",
           [&](Text t) { device.board.allocator = Allocator(choice(t, kAllocatorNames)); });
  variable("VTAKIT_BOARD_CHECK", [&](Text t) {
    device.check_launches = choice(t, {"on", "off"}) == 0;
  });

  variable("VTAKIT_LOG", [&](Text t) { settings.log = output(t); });
  variable("VTAKIT_TRACE", [&](Text t) { settings.trace = output(t); });
  variable("VTAKIT_REPORT", [&](Text t) { settings.report = output(t); });
  variable("VTAKIT_RECORD", [&](Text t) { settings.record = output(t, announce_folder); });
  return settings;
}

}  // namespace vtakit::capi
