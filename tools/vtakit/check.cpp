#include <fmt/core.h>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "command.hpp"
#include "program_source.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {
namespace {

class Check {
 public:
  void declare(Arguments& arguments) {
    arguments.flag("--json", json_, "Print one JSON object");
    source_.declare(arguments);
    device_flags(arguments, options_, {OptionGroup::Design, OptionGroup::Checks});
  }

  int run() {
    const Case program = source_.load(options_);
    options_.design.config = program.config;
    Device device = open_device(options_);
    // In one stride: the driver's polls would take as long as the program has cycles.
    const auto run_through = [&](size_t) { device.platform().advance(UINT64_MAX); };
    const ReplayResult result =
        replay(program, device, {.compare = false, .after_launch = run_through});
    const bool is_complete =
        std::ranges::count(result.diagnostics, FaultKind::Unchecked, &Diagnostic::kind) == 0;

    if (json_) {
      JsonObject object = to_json(result);
      object.emplace_back("complete", is_complete);
      print_json(object);
    } else {
      source_.print_diagnostics(result);
      if (result.ok()) print_verdict(program, result, is_complete);
    }
    return result.ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  static void print_verdict(const Case& program, const ReplayResult& result, bool is_complete) {
    if (!is_complete)
      return fmt::print("no errors as far as checked; vtakit run checks the rest\n");
    uint64_t instructions = 0;
    for (const Case::Run& run : program.runs) instructions += run.instructions.count;
    fmt::print("no errors in {} and {}\n", counted(instructions, "instruction"),
               counted(result.counters.cycles(), "cycle"));
  }

  ProgramSource source_;
  DeviceOptions options_{.simulation = {.values = Values::None}, .cycle_budget = UINT64_MAX};
  bool json_ = false;
};

const Register kCheck("check", "Look for faults, without computing values", bind<Check>);

}  // namespace
}  // namespace vtakit::cli
