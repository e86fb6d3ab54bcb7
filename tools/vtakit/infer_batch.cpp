#include "infer_batch.hpp"

#include <fmt/core.h>

#include <atomic>
#include <cmath>
#include <future>
#include <mutex>

#include "cli/progress.hpp"
#include "models/models.hpp"
#include "vtakit/network/runner.hpp"
#include "vtakit/network/samples.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::cli {
namespace {

class Batch {
 public:
  Batch(const network::CompiledNetwork& network, const SampleFiles& samples)
      : network_(network),
        samples_(samples),
        result_{room_for_outputs(network, int64_t(samples.size())), HUGE_VAL} {}

  BatchResult run(Device& device, const DeviceOptions& options, size_t jobs) && {
    const bool is_board = options.backend == "board";
    network::Runner runner(device, network_);
    DeviceOptions for_helpers = options;
    for_helpers.simulation.wave_file.clear();
    for_helpers.progress = nullptr;
    std::vector<std::future<void>> helpers;
    try {
      while (!is_board && helpers.size() + 1 < std::min(jobs, samples_.size())) {
        helpers.push_back(std::async(std::launch::async, &Batch::help, this, for_helpers));
      }
      run_first(device, runner, is_board);
      device.set_wait_hook({});  // From here on, progress counts samples and not cycles.
      run_others(runner);
      for (std::future<void>& helper : helpers) helper.get();
    } catch (const Fault&) {
      stop();
      result_.fault = std::current_exception();
    } catch (...) {
      stop();
      throw;
    }
    helpers.clear();  // This waits for any that still write to the result.
    models::name_layers(result_.profile, network_);
    return std::move(result_);
  }

 private:
  void stop() { next_ = samples_.size(); }

  void help(const DeviceOptions& options) {
    try {
      Device device = open_device(options);
      network::Runner runner(device, network_);
      run_others(runner);
    } catch (...) {
      stop();
      throw;
    }
  }

  void run_first(Device& device, network::Runner& runner, bool is_board) {
    const std::vector<ops::Array> inputs = samples_.get(0);
    if (!is_board) {
      Recorder recorder(device);
      try {
        result_.first_run = run_sample(runner, 0, inputs);
      } catch (const Fault&) {
        result_.profile = recorder.take();
        throw;
      }
      result_.profile = recorder.take();
      return;
    }
    result_.first_run = run_sample(runner, 0, inputs);
    Device model = open_device(
        {.design = device.design(),
         .simulation = {
             .values = Values::None, .check_hazards = false, .target = device.target()}});
    Recorder recorder(model);
    network::Runner(model, network_).run({inputs.begin(), inputs.end()});
    result_.profile = recorder.take();
  }

  void run_others(network::Runner& runner) {
    for (size_t sample = next_++; sample < samples_.size(); sample = next_++) {
      run_sample(runner, sample, samples_.get(sample));
    }
  }

  RunResult run_sample(network::Runner& runner, size_t sample,
                       const std::vector<ops::Array>& inputs) {
    network::Inference inference;
    const Timer timer;
    try {
      inference = runner.run({inputs.begin(), inputs.end()});
    } catch (const Fault&) {
      throw;
    } catch (const Error& error) {
      throw Error(fmt::format("{}: {}", samples_.name(sample), error.what()));
    }
    const double seconds = timer.seconds();

    const std::lock_guard lock(mutex_);
    network::put_sample(result_.outputs, int64_t(sample), inference.outputs);
    result_.best_seconds = std::min(result_.best_seconds, seconds);
    show_stage("sample", ++done_, samples_.size());
    return std::move(inference.run);
  }

  const network::CompiledNetwork& network_;
  const SampleFiles& samples_;
  std::atomic<size_t> next_ = 1;  // The first is for the thread that records it.
  std::mutex mutex_;
  size_t done_ = 0;
  BatchResult result_;
};

}  // namespace

BatchResult run_batch(Device& device, const DeviceOptions& options, size_t jobs,
                      const network::CompiledNetwork& network, const SampleFiles& samples) {
  return Batch(network, samples).run(device, options, jobs);
}

}  // namespace vtakit::cli
