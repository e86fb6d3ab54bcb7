#include "vtakit/isa/files.hpp"
#include "same_case.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

using namespace vtakit;

namespace {

const std::filesystem::path kDense = test::source_folder() / "examples/assembly/dense.vta";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

ReplayResult run_on_model(const Case& program) {
  Device device = open_device({.design = {program.config}});
  return replay(program, device);
}

std::string refusal_of(std::string_view text) {
  try {
    assemble(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("every recorded case round-trips") {
  auto folders = test::good_cases();
  for (const auto& folder : test::cases_in("faults")) folders.push_back(folder);
  for (const auto& folder : folders) {
    CAPTURE(folder);
    const Case recorded = read_case(folder);
    CHECK(test::difference(recorded, assemble(test::text_of(recorded)).program).empty());
  }
}

TEST_CASE("without values, a case keeps its counters") {
  for (const auto& folder : test::cases_in("corners")) {
    CAPTURE(folder);
    const Case recorded = read_case(folder);
    const ReplayResult bare = run_on_model(assemble(test::text_of(recorded, false)).program);
    CHECK(bare.ok());
    CHECK(bare.counters == run_on_model(recorded).counters);
  }
}

TEST_CASE("runs, bases and launches of plain data round-trip") {
  const Case program =
      read_assembly(test::source_folder() / "tests/libfuzzer/seeds/assembly/runs.vta").program;
  REQUIRE(program.runs.size() == 2);
  CHECK(program.config.log_batch == 1);
  CHECK_FALSE(program.runs[0].wait);
  CHECK(program.runs[0].base == Bases{.inp = 0x4000, .acc = 64});
  CHECK(transfer_of(program.instructions(0)[0]).dram_base == (0x4000 - 64) / 32 + 1);
  CHECK(program.runs[1].write.at(0).address() == 0x4000);
  CHECK(program.runs[1].instructions.count == 1);
  CHECK(test::difference(program, assemble(test::text_of(program)).program).empty());
}

TEST_CASE("junk bits are kept where something reads them") {
  const std::string junk = ".run at=0x1000 count=2\n.data code at=0x1000 count=32 fill=3\n";
  CHECK(test::text_of(assemble(junk).program).find("\nfinish") != std::string::npos);
  for (const char* reader : {".run at=0x100f count=1", ".run\nload inp[0] dram=code size=1",
                             ".expect code count=32 fill=3"}) {
    CAPTURE(reader);
    const Case program = assemble(junk + reader).program;
    const Case again = assemble(test::text_of(program)).program;
    CHECK(again.runs[0].write.at(0).bytes() == program.runs[0].write.at(0).bytes());
  }
}

TEST_CASE("the example computes what it expects, and a wrong expectation fails") {
  const std::string text = read_file(kDense, 1 << 16);
  CHECK(run_on_model(assemble(text).program).ok());
  const auto mismatch = run_on_model(assemble(replaced(text, " 105 ", " 106 ")).program).mismatch;
  REQUIRE(mismatch);
  CHECK(mismatch->offset == 13);
}

TEST_CASE("the ways that people save a file assemble alike") {
  const std::string text = read_file(kDense, 1 << 16);
  std::string upper = text;
  std::ranges::transform(upper, upper.begin(), [](char c) { return char(std::toupper(c)); });
  const Case clean = assemble(text).program;
  for (const std::string& variant :
       {replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"), "\xEF\xBB\xBF" + text, upper,
        replaced(text, " ", "\t"), replaced(text, " ", "\xC2\xA0"), replaced(text, "\n", " \n\n  "),
        replaced(text, "  -5", ",-5,"), replaced(text, "size=", ", size = "),
        text.substr(0, text.size() - 1)}) {
    CAPTURE(variant);
    CHECK(test::difference(clean, assemble(variant).program).empty());
  }
}

TEST_CASE("a refusal gives the line, the column and the cause") {
  const std::pair<std::string, std::string> refusals[] = {
      {"", "1:1: there are no instructions"},
      {"\r\n\r\n  lod inp[0]", "3:3: expected an instruction"},
      {"load inp[0] dram=x size=1", "1:18: \"x\" is not defined"},
      {"load inp[0] dram=0 size=1 pad=16", "1:31: x_pad_1 is 16, but its field holds 0 to 15"},
      {"load inp[0] dram=0 size=1 x_size=2", "1:34: x_size is already set"},
      {"load inp[0] dram=0 size=1 pad=(1,2)", "1:35: expected a comma and x_pad_0"},
      {"load inp[0] size=1", "1:1: this instruction needs dram="},
      {"gemm iter=2", "1:1: this instruction needs micro-ops"},
      {"add uop[0] wgt=1", "1:12: there is no field \"wgt\" here; there are iter, dst, src, pop"},
      {"finish ; done", "1:8: expected the name of a field, found \";\" (a comment starts with #)"},
      {".const a = 8 // 2", "1:14: a comment starts with #"},
      {".const a = 1 / 0", "1:14: 1 / 0 has no 64-bit value"},
      {".const a = 1 << 62 << 1", "1:20: 4611686018427387904 << 1 has no"},
      {".const a = " + std::string(1000, '('), "1:76: this nests over 64 deep"},
      {".const n = 1\n.const N = 2", "2:8: \"n\" is already defined"},
      {".version 2", "1:10: the version is 2"},
      {".config LOG_BLOCK=1\nfinish", "1:2: the buffers are too deep"},
      {".const n = BLOCK\n.config LOG_BLOCK=3", "2:2: .config must come before"},
      {".data x\n1 128", "2:3: int8 is 128, but must be from -128 to 127"},
      {".data x\n4 - 1", "2:3: in a row of values, an expression needs parentheses"},
      {".data x\n1.5", "2:2: expected a blank or a comma"},
      {".data x\n1;2", "2:2: expected a blank or a comma"},
      {".data x int32\n1,000", "2:3: a number cannot start with 0"},
      {".data x\n\xC2\xA0\xE2\x88\x92"
       "1",
       "2:2: expected a number, found a character that is not"},
      {".data x count=3\n1 2\nfinish", "1:7: count is 3, but 2 values follow"},
      {".data x count=4000000000 fill=1", "1:26: too much to fill"},
      {".data x at=0xFFFFFFFF count=2\nfinish", "1:7: this passes the end"},
      {".data x at=4 count=1\nload inp[0] dram=x size=1",
       "2:18: x at 0x4 does not start on a 16-byte"},
      {"finish\n.expect y\n1", "2:9: there is no data \"y\""},
      {"finish\n.data y count=1\n.expect y\n1 2", "3:9: these are 2 bytes, but y has 1"},
      {".run at=0 count=1", "1:2: no data so far holds all these instructions"},
      {std::string("f\0i\0n\0", 6), "1:2: a zero byte: save the file as UTF-8"},
  };
  for (const auto& [text, start] : refusals)
    CHECK(refusal_of(text).substr(0, start.size()) == start);
}

TEST_CASE("asm, disasm and run pass a program among them") {
  const test::Scratch scratch;
  REQUIRE(test::run_program({"vtakit", "asm", kDense, "-o", scratch / "case"}).status == 0);
  REQUIRE(test::run_program({"vtakit", "disasm", scratch / "case", "-o", scratch / "again.vta"})
              .status == 0);
  CHECK(
      test::difference(read_assembly(kDense).program, read_assembly(scratch / "again.vta").program)
          .empty());
  CHECK(test::run_program({"vtakit", "run", scratch / "again.vta"}).status == 0);

  write_file(scratch / "bad.vta", "finish\nfinish now");
  const auto refused =
      test::run_program({"vtakit", "asm", scratch / "bad.vta", "-o", scratch / "no"});
  CHECK(refused.status == 2);
  CHECK(refused.err.find("bad.vta:2:8: ") != std::string::npos);
  CHECK_FALSE(std::filesystem::exists(scratch / "no"));
}

TEST_CASE("check finds a race, names its line, and can allow it") {
  const test::Scratch scratch;
  const std::string file = scratch / "race.vta";
  write_file(file, replaced(read_file(kDense, 1 << 16), "pop_prev\nshr", "\nshr"));
  const auto refused = test::run_program({"vtakit", "check", file});
  CHECK(refused.status == 1);
  CHECK(refused.err.starts_with("error[race]: instruction 4: "));
  CHECK(refused.err.ends_with("race.vta:18\n"));
  const auto allowed = test::run_program({"vtakit", "check", file, "--allow", "race", "--json"});
  CHECK(allowed.status == 0);
  CHECK(allowed.out.find(R"("severity": "warning", "kind": "race")") != std::string::npos);
}

TEST_CASE("check has no cycle budget, and says where it cannot see") {
  const test::Scratch scratch;
  write_file(scratch / "long.vta",
             ".uops k count=8192\nload uop[0] dram=k size=8192\n"
             "reset uop[0..8191] iter=(16383,16383)\nfinish");
  const auto hours = test::run_program({"vtakit", "check", scratch / "long.vta"});
  CHECK(hours.status == 0);
  CHECK(hours.out.starts_with("no errors in 3 instructions and 2,198,754,"));

  write_file(scratch / "own.vta",
             ".uops k count=4\nload uop[0] dram=k size=1\nreset uop[0] push_next\n"
             "store out[0] dram=k size=1 pop_prev push_prev\n"
             "load uop[0] dram=k size=1 pop_next\nreset uop[0]\nfinish");
  const auto blind = test::run_program({"vtakit", "check", scratch / "own.vta", "--json"});
  CHECK(blind.status == 0);
  CHECK(blind.out.find(R"("kind": "unchecked")") != std::string::npos);
  CHECK(blind.out.find(R"("complete": false)") != std::string::npos);
}
