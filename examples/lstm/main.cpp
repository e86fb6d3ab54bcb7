// Runs the LSTM on any back end, checks it against the host, and times it. The instructions are in
// tools/lstm/src/accelerated.cpp.

#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "data_files.hpp"
#include "lstm/accelerated.hpp"

namespace {

using namespace vtakit;

struct Options {
  DeviceOptions device;
  std::string data;
  uint32_t steps = 1;
  uint32_t trips = 30;
  bool json = false;
};

int run(const Options& options) {
  if (options.device.simulation.values == Values::None) throw Error("this example needs values");
  if (uint64_t{options.steps} * options.trips > 1'000'000'000) {
    throw Error("the limit for --steps times --trips is 1,000,000,000");
  }
  const lstm::Data data =
      options.data.empty() ? lstm::default_data() : lstm::read_data(options.data);
  Device device = open_device(options.device);
  lstm::Accelerated accelerated(device, data, options.steps);

  uint64_t cycles = 0;
  std::vector<double> seconds;
  for (uint32_t trip = 0; trip < options.trips; ++trip) {
    cli::show_stage("trip", trip + 1, options.trips);
    accelerated.set_up();
    const auto start = std::chrono::steady_clock::now();
    const RunResult result = accelerated.run();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    cycles = result.counters.cycles();
  }
  const auto [least, most] = std::ranges::minmax(seconds);
  const double mean = std::accumulate(seconds.begin(), seconds.end(), 0.0) / options.trips;
  const std::vector<lstm::Hidden> h = accelerated.hidden();
  const bool ok = h == lstm::run_on_host(data, options.steps);

  if (options.json) {
    cli::print_json({{"ok", ok},
                     {"cycles", cycles},
                     {"h", h},
                     {"min_seconds", least},
                     {"mean_seconds", mean},
                     {"max_seconds", most}});
  } else {
    for (size_t step = 0; step < h.size(); ++step) {
      if (h.size() > 1) fmt::print("step {}\n", step + 1);
      for (size_t cell = 0; cell < lstm::kCells; ++cell)
        fmt::print("h{} ={:5}\n", cell + 1, fmt::join(h[step][cell], ""));
    }
    fmt::print("{} the host reference, in {} cycles\n", ok ? "equal to" : "DIFFERENT from",
               cli::with_commas(cycles));
    fmt::print("{} trips on {}: min {}, mean {}, max {}\n", options.trips, options.device.backend,
               cli::duration(least), cli::duration(mean), cli::duration(most));
  }
  return ok ? cli::kSuccess : cli::kProgramIsWrong;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return cli::main(argc, argv, "A three-cell LSTM with all its arithmetic on VTA.",
                   [&](cli::Arguments& arguments) {
                     arguments.text("--data", "DIR", options.data,
                                    "A folder with weights.txt, biases.txt and inputs.txt");
                     arguments.number("--steps", options.steps,
                                      "Time steps; the inputs repeat if they run out", 1,
                                      1'000'000);
                     arguments.number("--trips", options.trips, "Timed runs", 1, 1'000'000);
                     arguments.flag("--json", options.json, "Print one JSON object");
                     cli::device_flags(arguments, options.device);
                     arguments.action([&] { return run(options); });
                   });
}
