#include <fmt/core.h>

#include <ostream>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "command.hpp"
#include "program_source.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/profile.hpp"

namespace vtakit::cli {
namespace {

class Run {
 public:
  void declare(Arguments& arguments) {
    arguments.number("--repeat", repeats_, "Report the best host time of this many fresh devices",
                     1, 1'000'000);
    arguments.flag("--json", json_, "Print one JSON object");
    source_.declare(arguments);
    device_flags(arguments, device_);
  }

  int run() {
    const Case program = source_.load(device_.design.config);
    device_.design.config = program.config;
    ReplayOptions options{.compare = device_.simulation.values != Values::None};
    if (!source_.output_file().empty()) {
      if (!options.compare) throw Error("--out needs values, and --values none computes none");
      options.after_run = [&](size_t, const Case::Run& run, const CaseMemory& memory) {
        const Blob& room = run.write.front();
        const auto bytes =
            memory.read(room.address(), size_t(ProgramSource::output(program).size()));
        write_file(source_.output_file(),
                   {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
      };
    }

    ReplayResult best;
    for (uint32_t i = 0; i < repeats_ && best.ok(); ++i) {
      Device device = open_device(device_);
      ReplayResult result = replay(program, device, options);
      if (i == 0 || !result.ok() || result.host_seconds < best.host_seconds)
        best = std::move(result);
    }

    if (json_) {
      to_json(best).print();
    } else {
      if (best.ok()) fmt::print("{}", summary(device_.design, best.counters));
      source_.print_diagnostics(best);
    }
    return best.ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  ProgramSource source_;
  DeviceOptions device_;
  uint32_t repeats_ = 1;
  bool json_ = false;
};

const Register kRun("run", "Run a program and compare its results", bind<Run>);

}  // namespace
}  // namespace vtakit::cli
