#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/hardware_version.hpp"

// Upstream's vta_config.json, alone or inside a case. An absent key keeps its default, and whatever
// is wrong throws Error.

namespace vtakit {

class JsonInput;
class JsonOutput;

/// What a vta_config.json says.
struct ConfigFile {
  Config config;
  HardwareVersion version;
};
ConfigFile read_config_file(const std::filesystem::path& file);
/// Only the shape, which is all that a program needs if vtakit encodes it.
Config read_config(const std::filesystem::path& file);

Config parse_config(std::string_view json);
Config parse_config(const JsonInput& object);
/// HW_VER, or 0.0.2 if it is absent.
HardwareVersion parse_hardware_version(const JsonInput& object);

JsonOutput config_object(const Config& config);
/// The text of a vta_config.json.
std::string to_json(const Config& config);

}  // namespace vtakit
