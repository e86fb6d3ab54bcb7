#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "foresight.hpp"
#include "peer.hpp"
#include "program_source.hpp"
#include "vtakit/runtime/assembly.hpp"
#include "vtakit/support/file_ledger.hpp"

namespace vtakit::cli {
namespace {

namespace fs = std::filesystem;

// Best times. NaN stands for "not measured", and spreads to any total that would include it.
struct Row {
  std::string name;
  uint64_t cycles = 0;
  double seconds = NAN;
  double timing_only_seconds = NAN;
  double peer_seconds = NAN;
  std::string problem;
  std::string peer_problem;
};

std::vector<fs::path> find_cases(const std::vector<std::string>& paths) {
  std::vector<fs::path> found;
  for (const fs::path path : paths) {
    note_input(path);
    if (!fs::is_directory(path) || fs::exists(path / "case.json")) {
      found.push_back(path.has_filename() ? path : path.parent_path());
      continue;
    }
    const auto before = std::ssize(found);
    for (const auto& entry : fs::recursive_directory_iterator(path)) {
      if (entry.path().filename() == "case.json") found.push_back(entry.path().parent_path());
    }
    if (std::ssize(found) == before)
      throw Error(fmt::format("there is no case in {}", path.string()));
    std::sort(found.begin() + before, found.end());
  }
  return found;
}

class Bench {
 public:
  void declare(Arguments& arguments) {
    arguments.texts("CASES", "", paths_, "Cases, folders of them, or assembly");
    arguments.require("CASES");
    arguments.number("--repeat", repeats_, "Take the best of this many replays", 1, 1'000'000);
    arguments.text("--peer", "LIB.so", peer_,
                   "Also replay through this library, which has upstream's C driver API");
    arguments.number("--peer-timeout", peer_timeout_, "Seconds for one replay on the peer", 1);
    arguments.text("--simd", "NAME", device_.simulation.instruction_set,
                   "Compute with this instruction set, such as AVX2, in place of the best");
    arguments.flag("--json", json_, "Print one JSON object");
    device_flags(arguments, device_);
  }

  int run() {
    note_input(peer_);
    if (!peer_.empty()) check_peer(peer_);
    const std::vector<fs::path> paths = find_cases(paths_);
    if (!json_)
      print("case", "cycles", "time", "timing only", peer_.empty() ? "" : "peer",
            peer_.empty() ? "" : "speed-up");
    Row total{"total", 0, 0, 0, 0};
    std::vector<JsonObject> objects;
    for (const fs::path& path : paths) {
      show_task(fmt::format("case {} of {}", &path - paths.data() + 1, paths.size()));
      const Row row = measure(path);
      json_ ? objects.push_back(to_json(row)) : print(row);
      total.cycles += row.cycles;
      total.seconds += row.seconds;
      total.timing_only_seconds += row.timing_only_seconds;
      total.peer_seconds += row.peer_seconds;
    }
    const bool ok = !std::isnan(total.seconds);
    if (json_) {
      print_json({{"ok", ok}, {"cases", objects}, {"total", to_json(total)}});
    } else {
      print(total);
    }
    return ok ? kSuccess : kProgramIsWrong;
  }

 private:
  Row measure(const fs::path& path) {
    const Case recorded =
        is_case(path) ? read_case(path) : read_assembly(path, device_.design.config).program;
    DeviceOptions full = device_;
    full.design.config = recorded.config;
    DeviceOptions timing_only = full;
    timing_only.simulation.values = Values::None;
    timing_only.simulation.check_hazards = false;
    const auto time = [&](const DeviceOptions& options) {
      Device device = open_device(options);
      return replay(recorded, device, {.compare = options.simulation.values != Values::None});
    };

    const std::optional<ReplayResult> timeout = foreseen_timeout(recorded, full);
    Row row{path.filename().string()};
    for (uint32_t i = 0; i < repeats_; ++i) {
      show_stage("repeat", i + 1, repeats_);
      const ReplayResult result = timeout ? *timeout : time(full);
      if (!result.ok()) {
        return {.name = row.name,
                .problem = result.mismatch ? to_string(*result.mismatch)
                                           : to_string(result.diagnostics.back())};
      }
      row.cycles = result.counters.cycles();
      row.seconds = std::fmin(row.seconds, result.host_seconds);
      if (device_.backend == "sim") {
        row.timing_only_seconds =
            std::fmin(row.timing_only_seconds, time(timing_only).host_seconds);
      }
    }
    // Afterwards, since a fork leaves this process with page faults to take.
    for (uint32_t i = 0; i < repeats_ && !peer_.empty() && row.peer_problem.empty(); ++i) {
      try {
        row.peer_seconds =
            std::fmin(row.peer_seconds, time_on_peer(peer_, recorded, peer_timeout_));
      } catch (const Error& error) {
        row.peer_seconds = NAN;
        row.peer_problem = error.what();
      }
    }
    return row;
  }

  static JsonObject to_json(const Row& row) {
    JsonObject object{{"name", row.name},
                      {"cycles", row.cycles},
                      {"host_seconds", row.seconds},
                      {"timing_only_seconds", row.timing_only_seconds},
                      {"peer_seconds", row.peer_seconds},
                      {"speedup", row.peer_seconds / row.seconds}};
    if (!row.problem.empty()) object.emplace_back("error", row.problem);
    if (!row.peer_problem.empty()) object.emplace_back("peer_error", row.peer_problem);
    return object;
  }

  static void print(const auto&... columns) {
    fmt::print("{:<32}{:>12}{:>11}{:>13}{:>11}{:>10}\n", columns...);
    std::fflush(stdout);
  }
  static void print(const Row& row) {
    const auto shown = [](double seconds) { return std::isnan(seconds) ? "" : duration(seconds); };
    const double speedup = row.peer_seconds / row.seconds;
    print(row.name, with_commas(row.cycles), shown(row.seconds), shown(row.timing_only_seconds),
          shown(row.peer_seconds), std::isnan(speedup) ? "" : fmt::format("{:.2f}x", speedup));
    if (!row.problem.empty()) fmt::print(stderr, "{}\n", row.problem);
    if (!row.peer_problem.empty())
      fmt::print(stderr, "warning: the peer failed on {}: {}\n", row.name, row.peer_problem);
  }

  std::vector<std::string> paths_;
  DeviceOptions device_;
  std::string peer_;
  uint32_t repeats_ = 5;
  uint32_t peer_timeout_ = 60;
  bool json_ = false;
};

const Register kBench("bench", "Time cases, alone or against another driver library", bind<Bench>);

}  // namespace
}  // namespace vtakit::cli
