// Runs the LSTM, or recorded cases, on the SystemC platform and on the plain model, and compares.

#include <fmt/ranges.h>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "lstm/accelerated.hpp"
#include "platform.hpp"
#include "vtakit/runtime/units.hpp"

namespace {

using namespace vtakit;

struct Options {
  DeviceOptions device;
  std::vector<std::string> cases;
  uint32_t steps = 1;
  uint32_t repeats = 1;
  bool no_dmi = false;
};

struct LstmResult {
  std::vector<lstm::Hidden> h;
  Counters counters;
  bool operator==(const LstmResult&) const = default;
};

LstmResult run_lstm(Device device, uint32_t steps) {
  lstm::Accelerated accelerated(device, lstm::default_data(), steps);
  accelerated.set_up();
  const Counters counters = accelerated.run().counters;
  return {accelerated.hidden(), counters};
}

bool compare_lstm(platform::System& system, const Options& options) {
  const LstmResult result = run_lstm(system.open_device(), options.steps);
  for (size_t cell = 0; cell < lstm::kCells; ++cell) {
    fmt::print("h{} ={:5}\n", cell + 1, fmt::join(result.h.back()[cell], ""));
  }
  fmt::print("{} cycles, {} of simulated time, {} memory transactions\n", result.counters.cycles(),
             sc_core::sc_time_stamp().to_string(), system.memory.transactions);
  return result == run_lstm(open_device(options.device), options.steps);
}

bool compare_cases(platform::System& system, const Options& options) {
  std::array<double, 2> seconds{};
  for (const std::string& folder : options.cases) {
    const Case recorded = read_case(folder);
    std::array best{1e9, 1e9};
    for (uint32_t repeat = 0; repeat < options.repeats; ++repeat) {
      std::array devices{system.open_device(), open_device(options.device)};
      const std::array results{replay(recorded, devices[0]), replay(recorded, devices[1])};
      cli::print_diagnostics(results[0]);
      if (!results[0].ok() || results[0].counters != results[1].counters) return false;
      for (const size_t i : {0, 1}) best[i] = std::min(best[i], results[i].host_seconds);
    }
    for (const size_t i : {0, 1}) seconds[i] += best[i];
  }
  fmt::print("SystemC took {} and the plain model {}: {:.2f} times as long\n", duration(seconds[0]),
             duration(seconds[1]), seconds[0] / seconds[1]);
  return true;
}

int run(const Options& options) {
  bool ok = false;
  platform::System top(
      "top", options.device.design, options.device.simulation, [&](platform::System& system) {
        ok = (options.cases.empty() ? compare_lstm : compare_cases)(system, options);
      });
  top.memory.grants_dmi = !options.no_dmi;
  top.simulate();
  fmt::print("{}\n", ok ? "the same bytes and cycles as on the plain model" : "FAILED");
  return ok ? cli::kSuccess : cli::kProgramIsWrong;
}

}  // namespace

int sc_main(int argc, char** argv) {
  Options options;
  return cli::main(
      argc, argv, "The LSTM on a SystemC platform: a processor, a bus, a memory and VTA.",
      [&](cli::Arguments& arguments) {
        arguments.texts("cases", "CASE", options.cases, "Time these cases in place of the LSTM");
        arguments.number("--steps", options.steps, "Time steps of the LSTM", 1, 1'000'000);
        arguments.number("--repeat", options.repeats, "Take each case's best time of this many", 1);
        arguments.flag("--no-dmi", options.no_dmi, "Send all DMA through b_transport");
        cli::device_flags(arguments, options.device, {OptionGroup::Design, OptionGroup::Checks});
        arguments.action([&] { return run(options); });
      });
}
