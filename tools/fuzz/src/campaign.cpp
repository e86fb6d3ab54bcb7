#include "vtakit/fuzz/campaign.hpp"

#include <chrono>
#include <cmath>
#include <future>
#include <mutex>

#include "vtakit/fuzz/generate.hpp"
#include "vtakit/fuzz/shrink.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/support/held_signals.hpp"

namespace vtakit::fuzz {
namespace {

using Timer = std::chrono::steady_clock;

Judgement judge_in(Mode mode, Case& program, const Trial& trial) {
  return mode == Mode::Legal ? judge(program, trial) : judge_any(program, trial);
}

Finding try_seed(const Campaign& campaign, uint64_t seed) {
  Random random(~seed);
  Trial trial{campaign.design, campaign.with_rtl, seed, campaign.exact};
  Design& design = trial.design;
  // Short latencies crowd more events into a cycle, and cost less.
  design.memory_latency =
      random.one_of({1U, 1U, 1U, design.memory_latency, design.memory_latency, 100U});
  if (campaign.any_config) design.config = random_config(random);

  Case program = generate(seed, {design.config, design.core});
  if (campaign.mode == Mode::Bits) program = damage_bits(std::move(program), random);
  Judgement judgement = judge_in(campaign.mode, program, trial);
  return {seed, trial, std::move(judgement), std::move(program)};
}

void count(const Finding& tried, Tally& tally) {
  const Judgement& judgement = tried.judgement;
  ++tally.programs;
  if (judgement.failed != Stage::None) tally.has_failure = true;
  for (const Case::Run& run : tried.program.runs) tally.instructions += run.instructions.count;
  ++tally.endings[size_t(judgement.fault)];
  if (judgement.rtl_cycles == 0) return;
  tally.rtl_cycles += judgement.rtl_cycles;
  tally.long_programs += judgement.rtl_cycles > 10'000 ? 1 : 0;
  tally.inexact += judgement.is_exact ? 0 : 1;
  const double ratio = double(judgement.model_cycles) / double(judgement.rtl_cycles);
  tally.worst_error = std::max(tally.worst_error, std::abs(ratio - 1));
}

void shrink(Finding& finding, Mode mode) {
  // Any careless edit would make the checker complain again.
  if (finding.judgement.failed == Stage::Checker) return;
  const auto deadline = Timer::now() + std::chrono::seconds(30);
  finding.program = fuzz::shrink(finding.program, [&](Case& smaller) {
    if (Timer::now() > deadline) return false;
    Judgement judgement = judge_in(mode, smaller, finding.trial);
    if (judgement.failed != finding.judgement.failed) return false;
    finding.judgement = std::move(judgement);
    return true;
  });
}

// Hands out seeds in order, so that the lowest failing one is found whatever the threads do.
class Seeds {
 public:
  explicit Seeds(const Campaign& campaign) : campaign_(campaign), next_(campaign.first_seed) {}

  void work() {
    while (const auto seed = take()) {
      HeldSignals::stop_if_signalled();
      Finding tried = try_seed(campaign_, *seed);
      const bool passed = tried.judgement.failed == Stage::None;
      if (passed && campaign_.keep) campaign_.keep(*seed, tried.program);
      give(std::move(tried));
    }
  }

  Report report() {
    const std::lock_guard lock(mutex_);
    report_.tally.seconds = elapsed();
    return report_;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(Timer::now() - start_).count(); }

  std::optional<uint64_t> take() {
    const std::lock_guard lock(mutex_);
    const bool is_late = campaign_.seconds != 0 && elapsed() > campaign_.seconds;
    if (is_exhausted_ || is_late || report_.finding) return std::nullopt;
    is_exhausted_ = next_ == campaign_.last_seed;
    return next_++;
  }

  void give(Finding tried) {
    const std::lock_guard lock(mutex_);
    count(tried, report_.tally);
    const bool is_lowest = !report_.finding || tried.seed < report_.finding->seed;
    if (tried.judgement.failed != Stage::None && is_lowest) report_.finding = std::move(tried);
  }

  const Campaign& campaign_;
  Timer::time_point start_ = Timer::now();
  std::mutex mutex_;
  uint64_t next_;
  bool is_exhausted_ = false;
  Report report_;
};

Report try_all_seeds(const Campaign& campaign, const std::function<void(const Tally&)>& progress) {
  // Ctrl-C must not end the process in one thread while another is saving a case.
  std::optional<HeldSignals> held;
  if (campaign.keep) held.emplace();

  Seeds seeds(campaign);
  std::vector<std::future<void>> workers(std::max(campaign.threads, 1U));
  for (auto& worker : workers) worker = std::async(std::launch::async, &Seeds::work, &seeds);
  for (auto& worker : workers) {
    while (worker.wait_for(std::chrono::seconds(1)) != std::future_status::ready) {
      if (progress) progress(seeds.report().tally);
    }
    worker.get();
  }
  return seeds.report();
}

}  // namespace

bool has_rtl() {
#ifdef VTAKIT_HAS_RTL
  return true;
#else
  return false;
#endif
}

Report run(const Campaign& campaign, const std::function<void(const Tally&)>& progress) {
  if (campaign.last_seed < campaign.first_seed) throw Error("the last seed is below the first");
  if (campaign.any_config && campaign.with_rtl) {
    throw Error("the RTL is built for fixed configurations, so drawn ones are for the model alone");
  }
  // What cannot be opened is the caller's mistake, and not a finding.
  open_device({.backend = campaign.with_rtl ? "rtl" : "sim", .design = campaign.design});

  Report report = try_all_seeds(campaign, progress);
  if (!report.finding) return report;
  if (progress) progress(report.tally);
  shrink(*report.finding, campaign.mode);
  return report;
}

}  // namespace vtakit::fuzz
