#include <fmt/core.h>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "tune_support.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::cli {
namespace {

class Tune {
 public:
  void declare(Arguments& arguments) {
    arguments.texts("WORKLOAD", "FILE.json", files_, "Workloads, as for vtakit op");
    arguments.number("--random", random_, "Add this many random workloads", 0, 100'000);
    arguments.number("--seed", fit_.seed, "Of random workloads");
    arguments.flag("--exhaustive", exhaustive_,
                   "Also measure every schedule, and compare; uses no cache");
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.heading("Learning a back end's timing");
    arguments.flag(
        "--fit", fits_,
        fmt::format("Fit a network first, and write it to --predictor [{}]", kPredictorFile));
    arguments.number("--shapes", fit_.shapes, "Random workloads to fit on");
    arguments.number("--schedules", fit_.schedules, "Measurements of each");
    arguments.option(
        "--assumed-latency", "N", "Rank for this memory latency, not for the back end's",
        [this](const std::string& text) { assumed_latency_ = parse_number(text, 1, UINT32_MAX); });
    tuning_flags(arguments, tuning_);
    device_flags(arguments, options_);
  }

  int run() {
    std::vector<ops::Workload> workloads = ops::random_workloads(random_, fit_.seed);
    for (const std::string& file : files_) {
      workloads.insert(workloads.end() - ptrdiff_t(random_), read_workload(file));
    }
    if (workloads.empty() && !fits_) throw Error("name a workload, or give --random N or --fit");

    if (options_.backend == "sim") options_.simulation.values = Values::None;
    Device device = open_device(options_);
    design_ = device.design();
    design_.memory_latency = assumed_latency_.value_or(design_.memory_latency);
    target_ = device.target();
    if (options_.backend != "sim" || design_ != device.design()) tuning_.device = &device;
    if (exhaustive_) tuning_.cache.clear();

    JsonObject report{{"ok", true}};
    if (fits_) report.emplace_back("fit", fit(device));
    std::vector<JsonObject> results;
    for (const ops::Workload& workload : workloads) {
      show_task(fmt::format("workload {} of {}", results.size() + 1, workloads.size()));
      results.push_back(tune(workload));
    }
    report.emplace_back("workloads", results);
    if (!workloads.empty()) conclude(double(workloads.size()), report);
    if (json_) print_json(report);
    return kSuccess;
  }

 private:
  static constexpr std::string_view kPredictorFile = "vtakit-predictor.json";

  template <class... Args>
  void say(fmt::format_string<Args...> text, Args&&... args) const {
    if (!json_) fmt::print(text, std::forward<Args>(args)...);
    std::fflush(stdout);
  }

  JsonObject fit(Device& device) {
    if (tuning_.predictor.empty()) tuning_.predictor = kPredictorFile;
    announce_file(tuning_.predictor);
    fit_.progress = show_stage;
    const ops::FitReport fitted = ops::fit_predictor(device, design_, tuning_.predictor, fit_);
    say("wrote {}, from {}. On the shapes kept back:\n", tuning_.predictor.string(),
        counted(fitted.measurements, "measurement"));
    JsonObject object{{"measurements", fitted.measurements}};
    for (const auto& [title, accuracy] :
         {std::pair{"before", fitted.before}, {"after", fitted.after}}) {
      say("  {:<7}predictions are {:.1f}% off, and the first choice {:.1f}% slower than the best "
          "measured\n",
          title, 100 * accuracy.error, 100 * accuracy.regret);
      object.emplace_back(title,
                          JsonObject{{"error", accuracy.error}, {"regret", accuracy.regret}});
    }
    return object;
  }

  JsonObject tune(const ops::Workload& workload) {
    const auto choose = [&](size_t trials) {
      ops::Tuning tuning = tuning_;
      tuning.trials = trials;
      return ops::tune(workload, design_, tuning, target_).choice;
    };
    const Timer timer;
    const ops::Choice choice = choose(tuning_.trials);
    const double seconds = timer.seconds();
    slowest_ = std::max(slowest_, seconds);
    say("{}\n  {}: {}, of {} in {}\n  {}\n", to_string(workload), counted(choice.cycles, "cycle"),
        choice.cached        ? "from the cache"
        : choice.trials == 0 ? "predicted"
                             : counted(choice.trials, "trial"),
        counted(choice.candidates, "schedule"), duration(seconds), to_string(choice.schedule));
    JsonObject object{{"workload", to_string(workload)},
                      {"cycles", choice.cycles},
                      {"schedule", to_string(choice.schedule)},
                      {"candidates", choice.candidates},
                      {"trials", choice.trials},
                      {"cached", choice.cached},
                      {"seconds", seconds}};
    if (!exhaustive_) return object;

    const uint64_t best = choose(ops::Tuning::kExhaustive).cycles;
    const uint64_t untuned = choose(1).cycles;
    const auto excess = [&](uint64_t cycles) { return double(cycles) / double(best) - 1; };
    regrets_ += excess(choice.cycles);
    untuned_regrets_ += excess(untuned);
    say("  {:.2f}% above the best of all, and untuned {:.2f}%\n", 100 * excess(choice.cycles),
        100 * excess(untuned));
    object.emplace_back("exhaustive_cycles", best);
    object.emplace_back("untuned_cycles", untuned);
    return object;
  }

  void conclude(double count, JsonObject& report) const {
    if (exhaustive_) {
      say("mean: {:.2f}% above exhaustive search, in at most {} a shape; untuned {:.2f}%\n",
          100 * regrets_ / count, duration(slowest_), 100 * untuned_regrets_ / count);
      report.emplace_back("regret", regrets_ / count);
      report.emplace_back("untuned_regret", untuned_regrets_ / count);
    } else if (tuning_.trials != 0 && !tuning_.cache.empty()) {
      say("The winners are in {0}; use them with --cache {0}\n", tuning_.cache.string());
    }
  }

  std::vector<std::string> files_;
  size_t random_ = 0;
  bool exhaustive_ = false;
  bool fits_ = false;
  bool json_ = false;
  std::optional<uint32_t> assumed_latency_;
  ops::FitOptions fit_;
  ops::Tuning tuning_{.trials = ops::Tuning::kUsualTrials, .cache = "vtakit-tuning"};
  DeviceOptions options_;

  Design design_;
  Target target_ = Target::Vtakit;
  double regrets_ = 0;
  double untuned_regrets_ = 0;
  double slowest_ = 0;
};

const Register kTune("tune", "Find and keep the best schedules, or learn a back end's timing",
                     bind<Tune>);

}  // namespace
}  // namespace vtakit::cli
