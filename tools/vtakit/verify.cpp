#include <fmt/core.h>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "program_source.hpp"
#include "vtakit/runtime/lockstep.hpp"

namespace vtakit::cli {
namespace {

JsonOutput json_of(const Difference& difference) {
  return JsonObject{
      {"run", difference.run},
      {"instruction", difference.instruction ? JsonOutput(*difference.instruction) : JsonOutput()},
      {"buffer", difference.buffer == Memory::Out ? "dram" : name(difference.buffer)},
      {"index", difference.index},
      {"lane", difference.lane},
      {"model", difference.model},
      {"rtl", difference.rtl},
      {"message", to_string(difference)}};
}

bool rtl_has_ended(const Verification& result) {
  return result.model.ok() ? result.ok() : result.rtl.mismatch.has_value();
}

void print_object(const Verification& result) {
  JsonObject json{{"ok", result.ok()},
                  {"instructions", result.instructions},
                  {"difference", result.difference ? json_of(*result.difference) : JsonOutput()}};
  if (!result.breach.empty()) json.emplace_back("breach", result.breach);
  if (result.drift) json.emplace_back("drift", to_string(*result.drift));
  json.emplace_back("model", to_json(result.model));
  const bool has_result = rtl_has_ended(result) || !result.rtl.ok();
  json.emplace_back("rtl", has_result ? JsonOutput(to_json(result.rtl)) : JsonOutput());
  print_json(json);
}

void print_text(const Verification& result) {
  if (result.ok()) {
    fmt::print("ok: model and RTL agree on {} instructions\n", with_commas(result.instructions));
  }
  if (!result.model.faulted_run) {
    fmt::print("model: {} cycles\n", with_commas(result.model.counters.cycles()));
  }
  if (rtl_has_ended(result)) {
    fmt::print("rtl:   {} cycles\n", with_commas(result.rtl.counters.cycles()));
  }
  if (result.drift) fmt::print("first drift: {}\n", to_string(*result.drift));
  std::fflush(stdout);

  print_diagnostics(result.model);
  if (result.difference)
    fmt::print(stderr, "error[difference]: {}\n", to_string(*result.difference));
  if (!result.breach.empty()) fmt::print(stderr, "error[breach]: {}\n", result.breach);
  if (result.model.ok() && !result.rtl.ok()) {
    fmt::print(stderr, "on the RTL alone:\n");
    print_diagnostics(result.rtl);
  }
}

class Verify {
 public:
  void declare(Arguments& arguments) {
    arguments.flag("--json", json_, "Print one JSON object");
    device_flag(arguments, device_, "max-cycles");
    device_flag(arguments, device_, "values");
    source_.declare(arguments);
    device_flags(arguments, device_, {OptionGroup::Rtl, OptionGroup::Design});
  }

  int run() {
    if (device_.simulation.values == Values::None) {
      throw Error("verify compares values, and --values none computes none");
    }
    device_.progress = show_cycle;
    const Verification result = verify(source_.load(device_), device_);
    json_ ? print_object(result) : print_text(result);
    return result.ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  ProgramSource source_;
  DeviceOptions device_;
  bool json_ = false;
};

const Register kVerify("verify", "Run the model and the RTL in lockstep", bind<Verify>);

}  // namespace
}  // namespace vtakit::cli
