#include <fmt/core.h>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/output_flags.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "infer_shapes.hpp"
#include "infer_text.hpp"
#include "models/models.hpp"
#include "tune_support.hpp"
#include "vtakit/network/file.hpp"

namespace vtakit::cli {
namespace {

class CompileCommand {
 public:
  void declare(Arguments& arguments) {
    arguments.text("MODEL", "FILE.onnx", model_, "A quantised ONNX model");
    arguments.require("MODEL");
    output_file_flag(arguments, "-o,--out", "NETWORK", output_, "The file to write");
    arguments.require("--out");
    shape_flag(arguments, shapes_);
    arguments.flag("--json", json_, "Print one JSON object");
    tuning_flags(arguments, tuning_);
    device_flags(arguments, device_, {OptionGroup::Design});
    device_flag(arguments, device_, "target");
  }

  int run() {
    const Design& design = device_.design;
    const Target target = device_.simulation.target;
    show_task("compiling");
    const Timer timer;
    const network::CompiledNetwork compiled =
        models::compile(model_, design, target, tuning_, shapes_);
    const double seconds = timer.seconds();
    network::write_network(compiled, output_);

    const uint64_t cycles = models::estimate(compiled).cycles();
    const size_t launches = count_launches(compiled);
    if (json_) {
      print_json({{"ok", true},
                  {"cycles", cycles},
                  {"launches", launches},
                  {"device_bytes", device_bytes(compiled)},
                  {"compile_seconds", seconds},
                  {"inputs", terminals_as_json(compiled.inputs)},
                  {"outputs", terminals_as_json(compiled.outputs)}});
      return kSuccess;
    }
    fmt::print("ok       {}, for the {} core and the target {}, in {}\n{}", output_,
               name(design.core), name(target), duration(seconds), terminals_as_text(compiled));
    fmt::print("cycles   {} in {} launch{}: {} at {} MHz\nmemory   {} on the device\n",
               with_commas(cycles), launches, launches == 1 ? "" : "es",
               duration(double(cycles) / design.clock_mhz / 1e6), design.clock_mhz,
               byte_size(double(device_bytes(compiled))));
    return kSuccess;
  }

 private:
  std::string model_;
  std::string output_;
  bool json_ = false;
  network::InputShapes shapes_;
  ops::Tuning tuning_;
  DeviceOptions device_;
};

const Register kCompile("compile", "Compile an ONNX model, for infer, C++ or bare metal",
                        bind<CompileCommand>);

}  // namespace
}  // namespace vtakit::cli
