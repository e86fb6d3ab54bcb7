#include "settings.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/device_options.hpp"
#include "vtakit/support/file_ledger.hpp"

namespace vtakit::capi {
namespace {

namespace fs = std::filesystem;

template <class Parse>
void variable(const std::string& name, const Parse& parse) {
  const char* text = std::getenv(name.c_str());
  try {
    if (text != nullptr && *text != '\0') parse(std::string(text));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()));
  }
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
  for (const DeviceOption& option : option_table(settings.device)) {
    variable(option.variable(), option.value.parse);
  }
  // A program's instructions go to the device as they lie in its memory, and are never re-encoded.
  if (settings.device.config_version != HardwareVersion::V0_0_2) {
    throw Error(
        "VTAKIT_CONFIG: the file has an HW_VER before 0.0.2, and libvta runs only the instructions "
        "of 0.0.2. Use TVM 0.8 or newer; for a program built with vtakit's headers, set HW_VER to "
        "0.0.2");
  }

  variable("VTAKIT_LOG", [&](Text t) { settings.log = output(t); });
  variable("VTAKIT_TRACE", [&](Text t) { settings.trace = output(t); });
  variable("VTAKIT_REPORT", [&](Text t) { settings.report = output(t); });
  variable("VTAKIT_RECORD", [&](Text t) { settings.record = output(t, announce_folder); });
  if (!settings.record.empty() && settings.device.simulation.values == Values::None) {
    throw Error("VTAKIT_RECORD needs values, and VTAKIT_VALUES=none computes none");
  }
  return settings;
}

}  // namespace vtakit::capi
