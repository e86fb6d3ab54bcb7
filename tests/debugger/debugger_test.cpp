#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"

using namespace vtakit;

namespace {

const std::filesystem::path kDense = test::source_folder() / "examples/assembly/dense.vta";

test::Outcome debug(const std::filesystem::path& program, std::string_view commands) {
  const test::Scratch scratch;
  write_file(scratch / "commands", commands);
  return test::run_program({"vtakit", "debug", program, "--commands", scratch / "commands"});
}

test::Outcome debug_text(std::string_view assembly, std::string_view commands) {
  const test::Scratch scratch;
  write_file(scratch / "program.vta", assembly);
  return debug(scratch / "program.vta", commands);
}

void check_in_order(const std::string& text, std::initializer_list<std::string_view> parts) {
  size_t at = 0;
  for (const std::string_view part : parts) {
    CAPTURE(text, part);
    at = text.find(part, at);
    REQUIRE(at != std::string::npos);
  }
}

}  // namespace

TEST_CASE("a watch stops at each change, and until stops at its instruction") {
  const auto outcome =
      debug(kDense,
            "step 2\nwatch acc[3]\ncontinue\ncontinue\nunwatch\nuntil 7\nlist\n"
            "print uop[0]\nprint inp[1]\ncontinue\nprint dram[0x900e..0x900f]\nstep");
  CHECK(outcome.status == 0);
  check_in_order(
      outcome.out,
      {"0 | load inp[0]", "1 | load wgt[0]", "4 | gemm", "acc[3] was      0",
       "acc[3] now     18   18", "5 | shr", "acc[3] now      9    9", "7 | store", "*     6 | max",
       ">     7 | store", "\n      8 | finish", "dst=0 src=0 wgt=0", "inp[1]         -8   -7",
       "ended well", "0x0000900e    120 -120\n", "has ended\n"});
}

TEST_CASE("a step gives its tokens") {
  check_in_order(debug(kDense, "step 2\nqueues").out, {"load: 0 queued", "load to compute 1"});
}

TEST_CASE("instructions run when their tokens allow, across runs") {
  const auto outcome = debug_text(
      "reset uop[0..-1] pop_prev\nload inp[0] size=0\nload wgt[0] size=0 "
      "push_next\nfinish\n.run\nfinish",
      "s\nqueues\ns 2\nu 1:0\nquit\nnot read");
  CHECK(outcome.status == 0);
  check_in_order(outcome.out, {"0:1 | load inp", "instruction 0 waits for a token from load",
                               "0:2 | load wgt", "0:0 | reset", "1:0 | finish"});
}

TEST_CASE("a fault stops the program, and leaves its buffers and queues to see") {
  const auto outcome =
      debug_text(".data a int32 count=16 fill=i\nload acc[0] dram=a size=1\nfinish pop_next",
                 "continue\nprint acc[0]\nprint queues");
  CHECK(outcome.status == 1);
  check_in_order(outcome.err, {"error[deadlock]: instruction 1", "program.vta:3"});
  check_in_order(outcome.out, {"14   15\n", "instruction 1 waits for a token from store"});
}

TEST_CASE("a wrong command in a file gives its place") {
  const std::pair<std::string_view, std::string_view> slips[] = {
      {"step\r\nfly", "commands:2:1: expected a command"},
      {"print acc[2048]", "commands:1:11: the index is 2048, but must be from 0 to 2047"},
      {"until 9", "commands:1:7: the instruction is 9, but must be from 0 to 8"},
      {"step\nuntil 0", "commands:2:7: this instruction has already run"},
      {"print dram[0]", "commands:1:11: DRAM 0x0 is not allocated"}};
  for (const auto& [commands, message] : slips) {
    const auto outcome = debug(kDense, commands);
    CHECK(outcome.status == 2);
    check_in_order(outcome.err, {message});
  }
}

TEST_CASE("stepping gives each case the verdict and the cycles of a run") {
  auto folders = test::good_cases();
  // Stepping through whole layers is slow.
  std::erase_if(folders,
                [](const auto& folder) { return folder.parent_path().filename() == "networks"; });
  for (const auto& folder : test::cases_in("faults")) folders.push_back(folder);
  for (const auto& folder : folders) {
    CAPTURE(folder);
    const auto stepped = debug(folder, "continue");
    const auto run = test::run_program({"vtakit", "run", folder});
    CHECK(stepped.status == run.status);
    CHECK(stepped.err == run.err);
    if (run.status != 0) continue;
    const size_t begin = run.out.find("cycles   ") + 9;
    check_in_order(
        stepped.out,
        {"after " + run.out.substr(begin, run.out.find(' ', begin) - begin) + " cycles"});
  }
}

TEST_CASE("the parameter buffer is shown by its fields") {
  const auto outcome = debug_text(
      "load param[511] dram=p size=2\nload param[544] dram=p+2 size=2\nfinish\n"
      ".data p\nchannel bias=-5 shift=3\n1 2 3 4 5 6 7 -8\nsettings rounding=up other=-9",
      "watch param[511]\ncontinue\nstep\nprint param[512]\nprint param[544..545]");
  check_in_order(outcome.out,
                 {"param[511] now channel bias=-5 multiplier=4096 shift=3 zero=0\n",
                  "param[512]   table, for -128 to -121: 1 2 3 4 5 6 7 -8\n",
                  "param[544]   settings rounding=up lowest=-128 highest=127 offset=0 "
                  "sum_rounding=half_even sum_zero=0\n",
                  "param[545]   settings own=262144 other=-9 sum_lowest=-128 sum_highest=127\n"});
}
