#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/runtime/replay.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {

using vtakit::duration;
using vtakit::with_commas;

/// Builds the one object that --json prints.
class JsonObject {
 public:
  /// `json` is already JSON.
  JsonObject& add_json(std::string_view key, std::string_view json);
  JsonObject& add(std::string_view key, std::string_view text);
  JsonObject& add(std::string_view key, double number);
  template <std::integral T>
  JsonObject& add(std::string_view key, T value) {
    if constexpr (std::same_as<T, bool>) return add_json(key, value ? "true" : "false");
    return add_json(key, std::to_string(value));
  }

  std::string text() const { return "{" + members_ + "}"; }
  /// The object appears when the command has ended. If closing an output then fails, the failure's
  /// object takes its place.
  void print() const;
  /// The line of the last print(), for main() to write.
  static std::string take_printed();

 private:
  std::string members_;
};

/// Each item is already JSON.
std::string json_array(const std::vector<std::string>& items);
std::string to_json(const std::vector<Diagnostic>& diagnostics);
/// ok, cycles, host_seconds, counters and diagnostics. A mismatch is one of the diagnostics.
JsonObject to_json(const ReplayResult& result);

/// To standard error.
void print_diagnostics(const std::vector<Diagnostic>& diagnostics);
void print_diagnostics(const ReplayResult& result);

}  // namespace vtakit::cli
