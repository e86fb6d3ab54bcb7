#include <fmt/core.h>

#include <iostream>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/output_flags.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "foresight.hpp"
#include "program_source.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/profile.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {
namespace {

class RunCommand {
 public:
  void declare(Arguments& arguments) {
    arguments.number("--repeat", repeats_, "Report the best host time of this many fresh devices",
                     1, 1'000'000);
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.heading("Seeing the run");
    arguments.flag("--log", log_, "Print a line for each instruction (with --json, to stderr)");
    output_file_flag(arguments, "--trace", "FILE.json", trace_file_, "Write a trace for Perfetto");
    output_file_flag(arguments, "--report", "FILE.html", report_file_,
                     "Write a page: timeline, stalls, roofline");
    source_.declare(arguments);
    device_flags(arguments, device_);
  }

  int run() {
    const Case program = source_.load(device_);
    device_.design.config = program.config;
    for (const LooseFile& output : source_.outputs()) announce_file(output.path);
    ReplayOptions options{.compare = device_.simulation.values != Values::None};
    if (!options.compare && source_.needs_values()) {
      throw Error("--out and --expect need values, and --values none computes none");
    }
    options.after_run = source_.output_saver(program);

    ReplayResult best = foreseen_timeout(program, device_).value_or(ReplayResult());
    for (uint32_t i = 0; i < repeats_ && best.ok(); ++i) {
      show_stage("repeat", i + 1, repeats_);
      Device device = open_device(device_);
      device_.design = device.design();  // A board knows better.
      std::optional<Recorder> recorder;
      if (i == 0 && (log_ || !trace_file_.empty() || !report_file_.empty()))
        recorder.emplace(device);
      ReplayResult result = replay(program, device, options);
      if (recorder) show(recorder->take());
      // The first repeat alone writes, since a pipe would get the output of each.
      options.after_run = nullptr;
      device_.simulation.wave_file.clear();
      if (i == 0 || !result.ok() || result.host_seconds < best.host_seconds)
        best = std::move(result);
    }

    if (json_) {
      print_json(to_json(best));
    } else {
      if (best.ok()) {
        fmt::print("ok       {} ({} on the host)\n{}", compared(program, options),
                   duration(best.host_seconds), summary(device_.design, best.counters));
      }
      source_.print_diagnostics(best);
    }
    return best.ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  static std::string compared(const Case& program, const ReplayOptions& options) {
    uint64_t bytes = 0;
    for (const Case::Run& run : program.runs) {
      for (const Blob& expected : run.expect) bytes += expected.size();
    }
    return options.compare && bytes != 0 ? counted(bytes, "byte") + " as expected"
                                         : "no results compared";
  }

  void show(const Profile& profile) const {
    show_task("writing");
    if (!trace_file_.empty()) {
      write_file(trace_file_, [&](std::ostream& out) { write_trace(out, profile); });
    }
    if (!report_file_.empty()) {
      write_file(report_file_,
                 [&](std::ostream& out) { write_report(out, profile, source_.name()); });
    }
    if (log_) write_log(json_ ? std::cerr : std::cout, profile);
    show_task("");
  }

  ProgramSource source_;
  DeviceOptions device_;
  uint32_t repeats_ = 1;
  bool json_ = false;
  bool log_ = false;
  std::string trace_file_;
  std::string report_file_;
};

const Register kRun("run", "Run a program and compare its results", bind<RunCommand>);

}  // namespace
}  // namespace vtakit::cli
