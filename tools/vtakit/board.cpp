#include <fmt/core.h>

#include <algorithm>

#include "board_self_test.hpp"
#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "command.hpp"

namespace vtakit::cli {
namespace {

// Returns whether all is well.
bool print(const std::vector<BoardFact>& facts, bool json) {
  const bool ok = std::ranges::all_of(facts, &BoardFact::ok);
  std::vector<JsonObject> items;
  items.reserve(facts.size());
  for (const auto& [topic, text, is_fine] : facts) {
    items.push_back({{"topic", topic}, {"ok", is_fine}, {"text", text}});
    if (!json) fmt::print("{:<10} {:<6} {}\n", topic, is_fine ? "ok" : "FAILED", text);
  }
  if (json) print_json({{"ok", ok}, {"checks", items}});
  return ok;
}

class Info {
 public:
  void declare(Arguments& arguments) {
    arguments.flag("--json", json_, "Print one JSON object");
    device_flags(arguments, device_, {OptionGroup::Board});
  }
  int run() const { return print(survey_board(device_.board), json_) ? kSuccess : kBadUsage; }

 private:
  DeviceOptions device_;
  bool json_ = false;
};

class LoadBitstream {
 public:
  void declare(Arguments& arguments) {
    arguments.text("file", "FILE.bit", file_, "A bitstream from Vivado");
    arguments.require("file");
    arguments.option("--clock", "MHZ", "The FPGA's first clock [what the design was built for]",
                     [this](const std::string& typed) {
                       clock_mhz_ = uint32_t(parse_number(typed, 1, kFastestFpgaClockMhz));
                     });
    arguments.flag("--json", json_, "Print one JSON object");
    device_flags(arguments, device_, {OptionGroup::Board});
  }

  int run() const {
    const auto [design, part, mhz] = load_bitstream(file_, clock_mhz_, device_.board);
    if (json_) {
      print_json({{"ok", true}, {"design", design}, {"part", part}, {"clock_mhz", mhz}});
    } else {
      fmt::print("loaded {} for {}, with a clock of {:.1f} MHz\n", design, part, mhz);
    }
    return kSuccess;
  }

 private:
  std::string file_;
  std::optional<uint32_t> clock_mhz_;
  DeviceOptions device_;
  bool json_ = false;
};

class Test {
 public:
  void declare(Arguments& arguments) {
    arguments.flag("--json", json_, "Print one JSON object");
    device_flags(arguments, options_);
  }

  int run() const {
    Device device = open_device(options_);
    return print(self_test(device), json_) ? kSuccess : kProgramIsWrong;
  }

 private:
  DeviceOptions options_{.backend = "board"};
  bool json_ = false;
};

const Register kBoard("board", "Look at, program and test a Zynq board", [](Arguments& arguments) {
  Arguments info = arguments.subcommand("info", "Say what is there, and what to do about the rest");
  bind<Info>(info);
  Arguments load = arguments.subcommand("load", "Program the FPGA and set its clock");
  bind<LoadBitstream>(load);
  Arguments test = arguments.subcommand("test", "Test registers, DMA, GEMM and ALU; run the LSTM");
  bind<Test>(test);
});

}  // namespace
}  // namespace vtakit::cli
