#include "cli/output.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "vtakit/support/json.hpp"

namespace vtakit::cli {
namespace {

std::string printed;

std::vector<std::string> each_as_json(const std::vector<Diagnostic>& diagnostics) {
  std::vector<std::string> items;
  items.reserve(diagnostics.size());
  for (const Diagnostic& diagnostic : diagnostics) {
    items.push_back(JsonObject()
                        .add("severity", name(diagnostic.severity))
                        .add("kind", name(diagnostic.kind))
                        .add("instruction", diagnostic.instruction)
                        .add("message", diagnostic.message)
                        .text());
  }
  return items;
}

}  // namespace

JsonObject& JsonObject::add_json(std::string_view key, std::string_view json) {
  members_ += fmt::format("{}{}: {}", members_.empty() ? "" : ", ", json_string(key), json);
  return *this;
}

JsonObject& JsonObject::add(std::string_view key, std::string_view text) {
  return add_json(key, json_string(text));
}

JsonObject& JsonObject::add(std::string_view key, double number) {
  return add_json(key, std::isfinite(number) ? fmt::format("{:.6g}", number) : "null");
}

void JsonObject::print() const { printed = text() + "\n"; }

std::string JsonObject::take_printed() { return std::exchange(printed, {}); }

std::string json_array(const std::vector<std::string>& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string to_json(const std::vector<Diagnostic>& diagnostics) {
  return json_array(each_as_json(diagnostics));
}

JsonObject to_json(const ReplayResult& result) {
  JsonObject counters;
  for (size_t i = 1; i < kCounterNames.size(); ++i)
    counters.add(kCounterNames[i], result.counters.values[i]);
  std::vector<std::string> diagnostics = each_as_json(result.diagnostics);
  if (result.mismatch) {
    diagnostics.push_back(JsonObject()
                              .add("severity", name(Severity::Error))
                              .add("kind", "mismatch")
                              .add_json("instruction", "null")
                              .add("message", to_string(*result.mismatch))
                              .text());
  }
  JsonObject object;
  object.add("ok", result.ok())
      .add("cycles", result.counters.cycles())
      .add("host_seconds", result.host_seconds)
      .add_json("counters", counters.text())
      .add_json("diagnostics", json_array(diagnostics));
  if (result.faulted_run) object.add("faulted_run", *result.faulted_run);
  return object;
}

void print_diagnostics(const std::vector<Diagnostic>& diagnostics) {
  std::fflush(stdout);
  for (const Diagnostic& diagnostic : diagnostics)
    fmt::print(stderr, "{}\n", to_string(diagnostic));
}

void print_diagnostics(const ReplayResult& result) {
  print_diagnostics(result.diagnostics);
  if (result.faulted_run.value_or(0) != 0)
    fmt::print(stderr, "   note: in run {}\n", *result.faulted_run);
  if (result.mismatch) fmt::print(stderr, "error[mismatch]: {}\n", to_string(*result.mismatch));
}

}  // namespace vtakit::cli
