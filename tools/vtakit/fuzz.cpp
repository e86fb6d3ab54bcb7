#include <fmt/core.h>
#include <malloc.h>

#include <thread>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "vtakit/fuzz/campaign.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::cli {
namespace {

class Fuzz {
 public:
  void declare(Arguments& arguments) {
    campaign_.threads = std::max(std::thread::hardware_concurrency(), 1U);
    arguments.choice("--mode", campaign_.mode, fuzz::kModeNames, "Legal programs, or any bits");
    arguments.option("--seeds", "FIRST..LAST",
                     "One program for each, or a single seed [0..999; no end with --seconds]",
                     [this](const std::string& range) { parse_seeds(range); });
    arguments.number("--seconds", campaign_.seconds, "Stop after this time; 0 is no limit");
    arguments.number("--jobs", campaign_.threads, "Threads", 1, 1024);
    arguments.flag("--no-rtl", no_rtl_, "Compare only the scalar reference and the SIMD kernels");
    arguments.flag("--any-config", campaign_.any_config,
                   "Draw a configuration for each seed; implies --no-rtl");
    arguments.flag("--exact", campaign_.exact, "Fail on any difference in cycles or counters");
    arguments.flag("--keep", keeps_, "Save every program as a case, and not only a failure");
    arguments.text("--save", "FOLDER", folder_, "Where cases go [the current folder]");
    arguments.flag("--json", json_, "Print one JSON object");
    device_flags(arguments, device_, {OptionGroup::Design});
  }

  int run() {
    // Each program opens several devices. Handing their pages back takes a third of the time.
    mallopt(M_TOP_PAD, 64 << 20);
    campaign_.design = device_.design;
    if (!has_seeds_ && campaign_.seconds != 0) campaign_.last_seed = UINT64_MAX;
    if (!fuzz::has_rtl() && !json_) fmt::print(stderr, "This build has no RTL: the model alone.\n");
    campaign_.with_rtl = fuzz::has_rtl() && !no_rtl_ && !campaign_.any_config;
    // Now, or an hour's finding might be lost.
    if (keeps_ || !folder_.empty()) announce_folder(unused_name(campaign_.first_seed));
    if (keeps_)
      campaign_.keep = [this](uint64_t seed, const Case& program) { save(seed, program); };

    const fuzz::Report report =
        fuzz::run(campaign_, [this](const fuzz::Tally& tally) { show_progress(tally); });
    const std::string saved =
        report.finding ? save(report.finding->seed, report.finding->program) : "";
    json_ ? print_object(report, saved) : print_text(report, saved);
    return report.finding ? kProgramIsWrong : kSuccess;
  }

 private:
  void parse_seeds(std::string_view range) {
    const size_t dots = range.find("..");
    const std::string_view last = dots == std::string_view::npos ? range : range.substr(dots + 2);
    campaign_.first_seed = parse_number(range.substr(0, dots), 0, UINT64_MAX);
    campaign_.last_seed = parse_number(last, campaign_.first_seed, UINT64_MAX);
    has_seeds_ = true;
  }

  void show_progress(const fuzz::Tally& tally) const {
    if (tally.has_failure) return show_task("shrinking a failure");
    const uint64_t others = campaign_.last_seed - campaign_.first_seed;
    const bool has_end = campaign_.last_seed != UINT64_MAX;
    show_task(fmt::format("{}{} programs", with_commas(tally.programs),
                          has_end ? " of " + with_commas(others + 1) : ""));
  }

  std::string unused_name(uint64_t seed) const {
    const auto stem = std::filesystem::path(folder_) /
                      fmt::format("fuzz-{}-{}", name(campaign_.design.core), seed);
    std::string path = stem.string();
    for (int copy = 2; std::filesystem::exists(path); ++copy) {
      path = fmt::format("{}.{}", stem.string(), copy);
    }
    return path;
  }

  std::string save(uint64_t seed, const Case& program) const {
    std::string path = unused_name(seed);
    write_case(program, path);
    return path;
  }

  static std::string replay_command(const fuzz::Finding& finding, const std::string& saved) {
    using enum fuzz::Stage;
    const fuzz::Stage stage = finding.judgement.failed;
    const fuzz::Trial& trial = finding.trial;
    const bool ends_on_rtl = stage == Ending && trial.with_rtl;
    const bool is_lockstep = stage == Rtl || stage == StalledRtl || stage == Timing;
    return fmt::format(
        "vtakit {} {} --core {} --bus-width {} --memory-latency {}{}{}{}",
        is_lockstep ? "verify" : "run", saved, name(trial.design.core), trial.design.bus_bits,
        trial.design.memory_latency, ends_on_rtl ? " --backend rtl" : "",
        stage == StalledRtl || ends_on_rtl ? fmt::format(" --stalls {}", trial.seed) : "",
        is_lockstep || ends_on_rtl ? fmt::format(" --power-up {}", trial.seed) : "");
  }

  void print_object(const fuzz::Report& report, const std::string& saved) const {
    const fuzz::Tally& tally = report.tally;
    JsonObject endings;
    for (size_t i = 0; i < tally.endings.size(); ++i) {
      if (tally.endings[i] != 0) endings.emplace_back(kFaultNames[i], tally.endings[i]);
    }
    JsonObject failure;
    if (const auto& finding = report.finding) {
      failure = {{"seed", finding->seed},
                 {"stage", name(finding->judgement.failed)},
                 {"message", finding->judgement.message},
                 {"case", saved},
                 {"replay", replay_command(*finding, saved)}};
    }
    print_json({{"ok", !report.finding},
                {"rtl", campaign_.with_rtl},
                {"programs", tally.programs},
                {"instructions", tally.instructions},
                {"rtl_cycles", tally.rtl_cycles},
                {"long_programs", tally.long_programs},
                {"inexact_programs", tally.inexact},
                {"worst_cycle_error", tally.worst_error},
                {"host_seconds", tally.seconds},
                {"faults", endings},
                {"failure", report.finding ? JsonOutput(failure) : JsonOutput()}});
  }

  void print_text(const fuzz::Report& report, const std::string& saved) const {
    const fuzz::Tally& tally = report.tally;
    fmt::print("{}: {} programs, {} instructions, in {}\n", report.finding ? "failed" : "ok",
               with_commas(tally.programs), with_commas(tally.instructions),
               duration(tally.seconds));
    if (tally.rtl_cycles != 0) {
      fmt::print(
          "timing: {} RTL cycles, {} programs over 10,000; {} inexact, worst error {:.2f}%\n",
          with_commas(tally.rtl_cycles), with_commas(tally.long_programs),
          with_commas(tally.inexact), 100 * tally.worst_error);
    }
    for (size_t i = 0; campaign_.mode == fuzz::Mode::Bits && i < tally.endings.size(); ++i) {
      if (tally.endings[i] == 0) continue;
      fmt::print("{:>10} {}\n", with_commas(tally.endings[i]), i == 0 ? "result" : kFaultNames[i]);
    }
    std::fflush(stdout);
    if (const auto& finding = report.finding) {
      fmt::print(stderr, "error[{}]: seed {}, {}\nreplay: {}\n", name(finding->judgement.failed),
                 finding->seed, finding->judgement.message, replay_command(*finding, saved));
    }
  }

  DeviceOptions device_;
  fuzz::Campaign campaign_;
  std::string folder_;
  bool has_seeds_ = false;
  bool no_rtl_ = false;
  bool keeps_ = false;
  bool json_ = false;
};

const Register kFuzz("fuzz", "Compare the back ends on random programs", bind<Fuzz>);

}  // namespace
}  // namespace vtakit::cli
