#include "cli/output.hpp"

#include <fmt/core.h>

#include <utility>

namespace vtakit::cli {
namespace {

std::string printed;

JsonObject diagnostic_object(Severity severity, std::string_view kind,
                             const JsonOutput& instruction, const std::string& message) {
  return {{"severity", name(severity)},
          {"kind", kind},
          {"instruction", instruction},
          {"message", message}};
}

}  // namespace

void print_json(JsonObject object) { printed = JsonOutput(std::move(object)).line() + "\n"; }

std::string take_printed_json() { return std::exchange(printed, {}); }

std::vector<JsonObject> to_json(const std::vector<Diagnostic>& diagnostics) {
  std::vector<JsonObject> items;
  items.reserve(diagnostics.size());
  for (const Diagnostic& one : diagnostics) {
    items.push_back(diagnostic_object(one.severity, name(one.kind), one.instruction, one.message));
  }
  return items;
}

JsonObject to_json(const ReplayResult& result) {
  JsonObject counters;
  for (size_t i = 1; i < kCounterNames.size(); ++i) {
    counters.emplace_back(kCounterNames[i], result.counters.values[i]);
  }
  std::vector<JsonObject> diagnostics = to_json(result.diagnostics);
  if (result.mismatch) {
    diagnostics.push_back(
        diagnostic_object(Severity::Error, "mismatch", JsonOutput(), to_string(*result.mismatch)));
  }
  JsonObject object{{"ok", result.ok()},
                    {"cycles", result.counters.cycles()},
                    {"host_seconds", result.host_seconds},
                    {"counters", counters},
                    {"diagnostics", diagnostics}};
  if (result.faulted_run) object.emplace_back("faulted_run", *result.faulted_run);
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
