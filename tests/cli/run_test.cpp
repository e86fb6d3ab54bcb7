#include <fmt/core.h>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/support/json.hpp"

using namespace vtakit;
namespace fs = std::filesystem;
using test::run_program;

namespace {

constexpr uint32_t kCode = 0x1000;
constexpr uint32_t kUops = 0x2000;

// Doubles sixteen accumulators.
Program doubling(uint32_t in, uint32_t out) {
  Builder b;
  b.load(Memory::Acc, 0, {in});
  b.alu(AluOp::Add, Range{0}, Range{0});
  b.store({out}, 0);
  return b.finish();
}

Case doubling_case(uint32_t in = 0x8000'0000, uint32_t out = 0xFFFF'FFF0) {
  const Program program = doubling(in, out);
  return {{},
          {{.write = {Blob::of(kCode, program.linked(kUops), "insn.bin"),
                      Blob::of(kUops, program.uops, "uop.bin"),
                      Blob::of(in, std::vector<int32_t>(16, 21), "acc.bin"),
                      Blob::zeros(out, 16, "out.bin")},
            .instructions = {kCode, uint32_t(program.instructions.size())},
            .expect = {Blob::of(out, std::vector<int8_t>(16, 42), "out.expected.bin")}}}};
}

template <class T>
void save(const fs::path& file, const std::vector<T>& values) {
  write_file(file, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
}

}  // namespace

TEST_CASE("a written case runs, in little memory however sparse") {
  const test::Scratch scratch;
  write_case(doubling_case(), scratch / "case");
  const test::Outcome outcome =
      run_program({"vtakit", "run", scratch / "case", "--json", "--repeat", "2"});
  const JsonInput answer = JsonInput::parse(outcome.out);
  CHECK(outcome.status == 0);
  CHECK(answer["ok"].boolean());
  CHECK(answer["cycles"].integer(0, INT32_MAX) > 60);
  CHECK(answer["counters"]["alu_counter"].integer(0, 9) == 1);
  CHECK(answer["diagnostics"].items().empty());
#ifndef __SANITIZE_ADDRESS__
  CHECK(outcome.peak_kilobytes < 32 * 1024);
#endif

  CHECK_THROWS_AS(write_case(doubling_case(), scratch / "case"), Error);
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
  const JsonInput bench =
      JsonInput::parse(run_program({"vtakit", "bench", scratch.path(), "--json"}).out);
  CHECK(bench["total"]["cycles"].number() == answer["cycles"].number());
}

TEST_CASE("a wrong result has exit status 1") {
  const test::Scratch scratch;
  write_case(doubling_case(), scratch / "case");
  save(scratch / "case/acc.bin", std::vector<int32_t>(16, 20));
  const test::Outcome outcome = run_program({"vtakit", "run", scratch / "case"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, ContainsSubstring("is 40 and should be 42"));
}

TEST_CASE("a relocated case gives the same results") {
  uint32_t next = 0x10'0000;
  const Case moved =
      relocate(doubling_case(), [&](size_t bytes) { return std::exchange(next, next + bytes); });
  Device device = open_device();
  CHECK(replay(moved, device).ok());
  CHECK(moved.runs[0].expect[0].end() <= next);
}

TEST_CASE("a damaged case has exit status 2, and its cause is named") {
  const test::Scratch scratch;
  write_file(scratch / "outside.bin", "x");
  int number = 0;
  const auto refused = [&](const std::function<void(const fs::path&)>& damage) {
    const fs::path folder = scratch / std::to_string(number++);
    write_case(doubling_case(), folder);
    damage(folder);
    const test::Outcome outcome = run_program({"vtakit", "run", folder, "--json"});
    CHECK(outcome.status == 2);
    CHECK_FALSE(JsonInput::parse(outcome.out)["ok"].boolean());
    return outcome.err;
  };
  for (const auto& edit : std::vector<std::array<std::string, 3>>{
           {"\"format\": 1", "\"format\": 2", "version 2"},
           {"\"count\": 5", "\"count\": \"5\"", "runs[0].instructions.count must be"},
           {"\"count\": 5", "\"count\": 4000000000", "only 5 were written"},
           {"\"address\": 4096", "\"address\": -1", "runs[0].write[0].address"},
           {"\"address\": 4096", "\"address\": 4294967295", "4 GiB"},
           {"uop.bin", "../outside.bin", "not inside"},
           {"uop.bin", "lost.bin", "no such file"},
           {"\"expect\"", "\"expected\"", "unknown key"},
           {"\"LOG_ACC_WIDTH\": 5", "\"LOG_ACC_WIDTH\": 4", "config.LOG_ACC_WIDTH"},
           {"\n}", "", "not valid JSON"}}) {
    CHECK_THAT(refused([&](const fs::path& folder) {
                 std::string text = read_file(folder / "case.json", 1 << 20);
                 write_file(folder / "case.json",
                            text.replace(text.find(edit[0]), edit[0].size(), edit[1]));
               }),
               ContainsSubstring(edit[2]));
  }
  CHECK_THAT(refused([](const fs::path& folder) { fs::resize_file(folder / "insn.bin", 40); }),
             ContainsSubstring("only 2 were written"));
  CHECK_THAT(refused([&](const fs::path& folder) {
               fs::remove(folder / "uop.bin");
               fs::create_symlink(scratch / "outside.bin", folder / "uop.bin");
             }),
             ContainsSubstring("not inside"));
}

TEST_CASE("loose files run with and without addresses") {
  const test::Scratch scratch;
  save(scratch / "acc.bin", std::vector<int32_t>(16, 21));
  for (const bool placed : {false, true}) {
    const Program program = placed ? doubling(0x5000, 0x7010) : doubling(0, 0x10);
    save(scratch / "insn.bin", program.linked(placed ? kUops : 0));
    save(scratch / "uop.bin", program.uops);
    const auto file = [&](const char* name, uint32_t address) {
      return (scratch / name).string() + (placed ? fmt::format("@{:#x}", address) : "");
    };
    const test::Outcome outcome = run_program(
        {"vtakit", "run", "--insn", scratch / "insn.bin", "--uop", file("uop.bin", kUops), "--acc",
         file("acc.bin", 0x5000), "--out", file("out.bin", 0x7000)});
    INFO(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(read_file(scratch / "out.bin", 99) == std::string(16, 0) + std::string(16, 42));
  }
}

TEST_CASE("no fault hides behind a run's ending, a reused address, a budget or many warnings") {
  const test::Scratch scratch;
  const auto answer = [&](const Case& program, std::vector<std::string> command) {
    fs::remove_all(scratch / "case");
    write_case(program, scratch / "case");
    command.insert(command.end(), {scratch / "case", "--json"});
    const auto diagnostics = JsonInput::parse(run_program(command).out)["diagnostics"].items();
    return diagnostics.empty() ? "none" : diagnostics.back()["kind"].text();
  };
  const Codec codec({});
  const auto run_of = [&](const std::vector<Instruction>& instructions, MicroOp uop = {}) {
    std::vector<RawInstruction> raw(instructions.size());
    std::ranges::transform(instructions, raw.begin(),
                           [&](const auto& one) { return codec.encode(one); });
    return Case::Run{
        .write = {Blob::of(kCode, raw), Blob::of(kUops, std::array{codec.encode(uop)})},
        .instructions = {kCode, uint32_t(raw.size())}};
  };
  const Instruction load_uop{
      Load{{.memory = Memory::Uop, .dram_base = kUops / 4, .y_size = 1, .x_size = 1}}};
  const Instruction store_over_uop{
      Store{{.memory = Memory::Out, .dram_base = kUops / 16, .y_size = 1, .x_size = 1}},
      {.pop_prev = true}};
  const Instruction reset{test::reset_over({.uop_end = 1}), {.push_next = true}};
  const Instruction multiply{Gemm{{.uop_end = 1}}};
  const Instruction finish{Finish{}};

  Case::Run unawaited = run_of({load_uop, reset, multiply});
  unawaited.wait = false;
  CHECK(answer({{}, {unawaited}}, {"vtakit", "run"}) == "uninitialised");

  const Instruction two_steps{test::reset_over({.uop_end = 1, .outer = {.count = 2, .dst = 1}})};
  CHECK(answer({{},
                {run_of({load_uop, reset, store_over_uop, finish}),
                 run_of({load_uop, two_steps, finish}, {2047})}},
               {"vtakit", "check"}) == "sram-range");

  const Instruction for_ages{
      test::reset_over({.uop_end = 1, .outer = {.count = 16383}, .inner = {.count = 16383}})};
  CHECK(answer({{}, {run_of({load_uop, reset, multiply, for_ages, finish})}},
               {"vtakit", "run", "--max-cycles", "9999"}) == "uninitialised");

  std::vector<Instruction> noisy{load_uop};
  for (uint32_t i = 1; i <= 30; ++i) {
    const LoopNest loops{.uop_end = 1, .outer = {.count = 2, .dst = i}};
    noisy.push_back({test::alu_with_immediate(AluOp::Add, 0, loops)});
  }
  noisy.insert(noisy.end(), {reset,
                             {store_over_uop.operation, {.pop_prev = true, .push_prev = true}},
                             {load_uop.operation, {.pop_next = true}},
                             finish});
  CHECK(answer({{}, {run_of(noisy)}}, {"vtakit", "check", "--allow", "Uninitialised,race"}) ==
        "unchecked");
}

TEST_CASE("without --out, stores land where loads see them, and take only their pages") {
  const test::Scratch scratch;
  Builder b;
  b.reset(Range{0});
  for (const uint32_t address : {0x7000U, 0x4000'0000U}) b.store({address}, 0);
  b.load(Memory::Inp, 0, {0x7000});
  const Program program = b.finish();
  save(scratch / "insn.bin", program.linked(kUops));
  save(scratch / "uop.bin", program.uops);
  const test::Outcome outcome = run_program({"vtakit", "run", "--insn", scratch / "insn.bin",
                                             "--uop", (scratch / "uop.bin@0x2000").string()});
  CHECK(outcome.status == 0);
  CHECK(outcome.peak_kilobytes < 200 * 1024);
}

TEST_CASE("bad usage has exit status 2") {
  for (const auto& command :
       std::vector<std::vector<std::string>>{{"vtakit"},
                                             {"vtakit", "run"},
                                             {"vtakit", "run", "x", "--core", "slow"},
                                             {"vtakit", "run", "x", "--repeat", "0"},
                                             {"vtakit", "bench", ".", "--peer", "no.so"}}) {
    const test::Outcome outcome = run_program(command);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("error: "));
  }
}
