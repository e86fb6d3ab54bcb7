#include <fmt/core.h>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/json.hpp"

namespace vtakit {
namespace {

struct FixedWidth {
  std::string_view key;
  int log_bits;
};
constexpr std::array<FixedWidth, 3> kWidths{
    {{"LOG_INP_WIDTH", 3}, {"LOG_WGT_WIDTH", 3}, {"LOG_ACC_WIDTH", 5}}};

}  // namespace

Config parse_config(const JsonInput& object) {
  std::vector<std::string_view> known{"TARGET", "HW_VER"};
  for (const auto& [key, log_bits] : kWidths) {
    known.push_back(key);
    const auto value = object.find(key);
    if (value && value->integer(0, 64) != log_bits) {
      value->refuse(fmt::format(
          "must be {}: only 8-bit inputs and weights with 32-bit accumulators are supported",
          log_bits));
    }
  }
  Config config;
  for (const ConfigKey& key : kConfigKeys) {
    known.push_back(key.name);
    if (const auto value = object.find(key.name)) {
      config.*key.value = int(value->integer(0, key.largest));
    }
  }
  object.allow_keys(known);
  config.validate();
  return config;
}

Config parse_config(std::string_view json) { return parse_config(JsonInput::parse(json)); }

std::string to_json(const Config& config) {
  std::string text;
  const auto add = [&](std::string_view key, int value) {
    text += fmt::format("{}\"{}\": {}", text.empty() ? "{" : ", ", key, value);
  };
  for (const auto& [key, log_bits] : kWidths) add(key, log_bits);
  for (const ConfigKey& key : kConfigKeys) add(key.name, config.*key.value);
  return text + "}";
}

}  // namespace vtakit
