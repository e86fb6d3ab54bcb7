#include <fmt/core.h>

#include <numeric>

#include "command.hpp"
#include "vtakit/isa/assemble.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {
namespace {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string counting_bytes(char first, size_t count) {
  std::string bytes(count, 0);
  std::iota(bytes.begin(), bytes.end(), first);
  return bytes;
}

class LooseFolder {
 public:
  std::string path(const std::string& name) const { return scratch_ / name; }
  std::string put(const std::string& name, const std::string& content) const {
    write_file(path(name), content);
    return path(name);
  }
  std::string put_instructions(const std::string& name, const Arguments& lines) const {
    const Codec codec({});
    std::string packed;
    for (const std::string& line : lines) {
      const RawInstruction raw = assemble_instruction(codec, line);
      packed.append(reinterpret_cast<const char*>(&raw), sizeof raw);
    }
    return put(name, packed);
  }
  /// A program that copies 16-byte elements, and counts both addresses in them.
  std::string put_copy(const std::string& name, uint32_t from, uint32_t to,
                       uint32_t elements = 1) const {
    return put_instructions(
        name, {fmt::format("load acc8[0] dram={} size={} push_next", from, elements),
               fmt::format("store out[0] dram={} size={} pop_prev push_prev", to, elements),
               "finish pop_next"});
  }

 private:
  Scratch scratch_;
};

// Stores the bytes 0 to 31 at 0x3000.
Arguments two_accumulator_files() {
  return {"--insn", sample("loose-files/two-insn.bin"),
          "--acc",  sample("loose-files/two-a.bin@0x1000"),
          "--acc",  sample("loose-files/two-b.bin@0x2000")};
}

}  // namespace

TEST_CASE("a memory may have several loose files") {
  const LooseFolder folder;
  const Arguments run = Arguments{"run"} + two_accumulator_files();
  check_command(run + Arguments{"--out", folder.path("o@0x3000")}, 0);
  CHECK(content_of(folder.path("o")) == counting_bytes(0, 32));

  check_command(
      run + Arguments{"--out", folder.path("high@0x3010"), "--out", folder.path("low@0x3000")}, 0);
  CHECK(content_of(folder.path("low")) == counting_bytes(0, 16));
  CHECK(content_of(folder.path("high")) == counting_bytes(16, 16));

  check_command(run + Arguments{"--acc", folder.put("third", "1234")}, 2, "third@ADDRESS");
  check_command(run + Arguments{"--acc", folder.path("third@0x2010")}, 2, "overlap");
}

TEST_CASE("each --insn is a launch, and may read what an earlier one stored") {
  const LooseFolder folder;
  check_command(
      {"run", "--insn", folder.put_copy("first", 0x100, 0x200), "--insn",
       folder.put_copy("second", 0x200, 0x300), "--acc",
       folder.put("x", counting_bytes(5, 16)) + "@0x1000", "--out", folder.path("o@0x3000")},
      0);
  CHECK(content_of(folder.path("o")) == counting_bytes(5, 16));
}

TEST_CASE("reading bytes that no loose file covers is a fault") {
  const LooseFolder folder;
  const Arguments misplaced{"--insn", sample("loose-files/one-insn.bin"),
                            "--acc",  sample("loose-files/one-acc.bin@0x1100"),
                            "--out",  folder.path("o@0x3000")};
  for (const char* command : {"run", "check", "debug", "verify"}) {
    const Outcome outcome = check_command(Arguments{command} + misplaced, 1,
                                          "instruction 0: it reads acc data at 0x1000, which no");
    CHECK_THAT(outcome.err, ContainsSubstring("--acc FILE@ADDRESS"));
  }
  CHECK(!std::filesystem::exists(folder.path("o")));
  const Outcome as_json = check_command(Arguments{"run", "--json"} + misplaced, 1);
  CHECK(JsonInput::parse(as_json.out)["diagnostics"].items().at(0)["kind"].text() == "dram-range");
  check_command(Arguments{"disasm"} + misplaced, 0);

  // Without addresses: past the end of the file, and so far past it that the next file lies there.
  const Arguments short_file{"run", "--acc", folder.put("x", std::string(31, 1)), "--insn"};
  check_command(short_file + Arguments{folder.put_copy("insn", 0, 0, 2)}, 1, "acc data at 0x1f,");
  check_command(short_file + Arguments{folder.put_copy("insn", 0x4000, 0)}, 1, "at 0x40000,");
  // The output is not there before it is stored.
  check_command(
      {"run", "--insn", folder.put_copy("insn", 0x300, 0x300), "--out", folder.path("o@0x3000")}, 1,
      "at 0x3000,");
}

TEST_CASE("records lie in the accumulators' file, and diagonals in the weights'") {
  const LooseFolder folder;
  const std::string insn = folder.put_instructions(
      "insn", {"load diag[0] dram=1 size=1", "load param[0] dram=2 size=1", "finish"});
  const auto run = [&](size_t wgt_bytes, size_t acc_bytes) {
    return Arguments{"run",
                     "--insn",
                     insn,
                     "--wgt",
                     folder.put("w", std::string(wgt_bytes, 1)),
                     "--acc",
                     folder.put("a", std::string(acc_bytes, 1))};
  };
  check_command(run(32, 24), 0);
  check_command(run(31, 24), 1, "wgt data at 0x1f,");
  check_command(run(32, 23), 1, "acc data at 0x17,");
}

TEST_CASE("--expect compares the output") {
  const LooseFolder folder;
  const Arguments run = Arguments{"run"} + two_accumulator_files();
  std::string bytes = counting_bytes(0, 32);
  const std::string right = folder.put("right", bytes);
  bytes[17] = 99;
  const std::string wrong = folder.put("wrong", bytes);
  const std::string half = folder.put("half", counting_bytes(16, 16));

  CHECK_THAT(check_command(run + Arguments{"--expect", right}, 0).out,
             ContainsSubstring("32 bytes as expected"));
  check_command(run + Arguments{"--expect", wrong, "--out", folder.path("o@0x3000")}, 1,
                "at offset 17 (DRAM 0x3011), is 17 and should be 99");
  check_command(run + Arguments{"--expect", half + "@0x3010"}, 0);
  check_command(run + Arguments{"--expect", half + "@0x3000"}, 1, "16 bytes differ");
  check_command(run + Arguments{"--expect", half}, 2, "16 bytes, but the program's output has 32");
  check_command(run + Arguments{"--expect", right, "--values", "none"}, 2, "need values");
}

TEST_CASE("loose files and the configuration may be pipes") {
  const auto piped = [](const std::string& file) {
    return content_of(sample("version-0.0.1/" + file));
  };
  check_command(
      {"run", "--config", FilledPipe(piped("vta_config.json")).path(), "--insn",
       FilledPipe(piped("insn.bin")).path(), "--uop", FilledPipe(piped("uop.bin")).path(), "--acc",
       FilledPipe(piped("acc.bin")).path(), "--expect", FilledPipe(piped("expected.bin")).path()},
      0);
  check_command({"run", FilledPipe("finish\n").path()}, 0);
}

TEST_CASE("a small file that asks for huge memory is refused at once") {
  const LooseFolder folder;
  const auto check_refused = [](const Arguments& command, const std::string& limit) {
    CHECK(check_command(command, 2, "the limit is " + limit).peak_kilobytes < 500'000);
  };
  check_refused({"run", sample("huge_count.vta")}, "1 GiB");
  check_refused({"asm", sample("huge_count.vta"), "-o", folder.path("case")}, "1 GiB");
  check_refused({"run", folder.put("sum.vta",
                                   "finish\n.data x count=1<<29\n.data y count=1<<29\n"
                                   ".expect y count=1")},
                "1 GiB");
  check_refused({"check", folder.put("launch.vta",
                                     ".data x at=0 count=1<<29\n.run at=0 count=1<<25\n"
                                     ".run at=0 count=1<<25")},
                "1 GiB");
  check_refused({"run", "--insn", folder.put_copy("far", 0, 0xF00'0000), "--acc",
                 folder.put("x", std::string(16, 1)), "--out", folder.path("o")},
                "1 GiB");

  // One file of 1 MiB, written many times.
  constexpr uint64_t kMiB = 1 << 20;
  folder.put("zeros.bin", std::string(kMiB, 0));
  const auto many_writes = [&](uint64_t count, uint64_t step) {
    std::string writes;
    for (uint64_t i = 0; i < count; ++i) {
      writes +=
          fmt::format(R"({}{{"address": {}, "file": "zeros.bin"}})", i == 0 ? "" : ",", i * step);
    }
    return folder.put("case.json", R"({"format": 1, "config": {}, "runs": [{"write": [)" + writes +
                                       R"(], "instructions": {"address": 0, "count": 1}}]})");
  };
  check_refused({"run", many_writes(4000, kMiB)}, "1 GiB");
  check_refused({"run", many_writes(17'000, 0)}, "16 GiB");
}

}  // namespace vtakit::test
