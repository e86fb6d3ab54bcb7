// vta_config.json, as upstream and its forks have written it over the years.

#include <fmt/core.h>

#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit {
namespace {

constexpr uint64_t kLargestConfig = 1 << 20;

struct FixedWidth {
  std::string_view key;
  int log_bits;
};
constexpr std::array<FixedWidth, 3> kWidths{
    {{"LOG_INP_WIDTH", 3}, {"LOG_WGT_WIDTH", 3}, {"LOG_ACC_WIDTH", 5}}};

// These steer the making of a bitstream, and change no instruction's bits or meaning.
constexpr auto kBoardKeys = std::to_array<std::string_view>(
    {"TARGET", "FPGA_DEVICE", "HW_FREQ", "HW_CLK_TARGET", "LOG_BUS_WIDTH", "GEMM_II", "TALU_II",
     "ALU_EN", "MUL_EN", "ACC_DEP_DISTANCE"});

// Looks keys up, and remembers them so that every other one can be refused.
class Keys {
 public:
  explicit Keys(const JsonInput& object) : object_(object) {}

  std::optional<JsonInput> find(std::string_view key) {
    known_.push_back(key);
    return object_.find(key);
  }

  /// For a key that may be absent, and otherwise has only one possible value.
  void require(std::string_view key, int wanted, std::string_view reason) {
    const auto value = find(key);
    if (value && value->integer(0, 64) != wanted) {
      value->refuse(fmt::format("must be {}: {}", wanted, reason));
    }
  }

  void refuse_others() {
    known_.emplace_back("HW_VER");
    known_.insert(known_.end(), kBoardKeys.begin(), kBoardKeys.end());
    object_.allow_keys(known_);
  }

 private:
  JsonInput object_;
  std::vector<std::string_view> known_;
};

// Older files spell out what upstream now derives from the other keys.
void read_derived_keys(const JsonInput& object, Keys& keys, Config& config) {
  if (!object.find("LOG_BLOCK") && (object.find("LOG_BLOCK_IN") || object.find("LOG_BLOCK_OUT"))) {
    config.log_block = int(
        std::max(object["LOG_BLOCK_IN"].integer(0, 64), object["LOG_BLOCK_OUT"].integer(0, 64)));
  }
  for (const std::string_view key : {"LOG_BLOCK_IN", "LOG_BLOCK_OUT"}) {
    keys.require(key, config.log_block, "a block has as many inputs as outputs");
  }
  keys.require("LOG_OUT_WIDTH", 3, "outputs have 8 bits");
  keys.require("LOG_OUT_BUFF_SIZE", config.log_acc_bytes - 2,
               "the output buffer has a byte for each accumulator");
  keys.require("LOG_UOP_WIDTH", 5, "a micro-op has 32 bits");
}

}  // namespace

HardwareVersion parse_hardware_version(const JsonInput& object) {
  const auto value = object.find("HW_VER");
  const std::string version = value ? value->text() : "0.0.2";
  if (version == "0.0.2") return HardwareVersion::V0_0_2;
  if (version == "0.0.0" || version == "0.0.1") return HardwareVersion::V0_0_1;
  value->refuse(fmt::format("is {}, whose encoding is unknown; the versions are 0.0.0 to 0.0.2",
                            json_string(version.substr(0, 40))));
}

Config parse_config(const JsonInput& object) {
  parse_hardware_version(object);
  // That fork has neither of upstream's encodings, and no HW_VER to say so.
  if (const auto value = object.find("LOG_ACC_FACTOR_RESTRICT")) {
    value->refuse("is a key of Intel Labs' fork, whose instruction set is not supported");
  }

  Keys keys(object);
  for (const auto& [key, log_bits] : kWidths) {
    keys.require(key, log_bits,
                 "only 8-bit inputs and weights with 32-bit accumulators are supported");
  }
  Config config;
  for (const ConfigKey& key : kConfigKeys) {
    if (const auto value = keys.find(key.name)) {
      config.*key.value = int(value->integer(0, key.largest));
    }
  }
  read_derived_keys(object, keys, config);
  keys.refuse_others();
  config.validate();
  return config;
}

Config parse_config(std::string_view json) { return parse_config(JsonInput::parse(json)); }

ConfigFile read_config_file(const std::filesystem::path& file) {
  return parse_file(file, kLargestConfig, [](std::string_view text) {
    const JsonInput object = JsonInput::parse(text);
    return ConfigFile{parse_config(object), parse_hardware_version(object)};
  });
}

Config read_config(const std::filesystem::path& file) { return read_config_file(file).config; }

JsonOutput config_object(const Config& config) {
  JsonObject object;
  for (const auto& [key, log_bits] : kWidths) object.emplace_back(key, log_bits);
  for (const ConfigKey& key : kConfigKeys) object.emplace_back(key.name, config.*key.value);
  return object;
}

std::string to_json(const Config& config) { return config_object(config).line(); }

}  // namespace vtakit
