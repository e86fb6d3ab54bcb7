#include <sstream>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/runtime/assembly.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/critical_path.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/runtime/units.hpp"

using namespace vtakit;

namespace {

const std::filesystem::path kDense = test::source_folder() / "examples/assembly/dense.vta";

Profile profile_of(const Case& program, Core core = Core::Base) {
  Device device = open_device({.design = {program.config, core}});
  Recorder recorder(device);
  replay(program, device);
  return recorder.take();
}

std::string repeated(const std::string& lines, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += lines + "\n";
  return text;
}

// Every buffer is loaded, and `body` follows.
Case with_operands(const std::string& body) {
  return assemble(
             ".data zeros count=65536\n"
             "load inp[0] dram=zeros size=1\n load wgt[0] dram=zeros size=1 push_next\n"
             "load uop[0] dram=zeros size=1\n reset uop[0] iter=64 dst=1 pop_prev\n" +
             body + "\nfinish")
      .program;
}

std::string verdict_on(const std::string& body, Core core = Core::Base) {
  const Profile profile = profile_of(with_operands(body), core);
  REQUIRE(profile.counters.cycles() != 0);
  return bottleneck(profile, critical_path(profile));
}

void require_no_gap(const Profile& profile, const std::vector<Stretch>& path) {
  uint64_t now = profile.first_cycle;
  for (const Stretch& stretch : path) {
    if (stretch.begin != now || stretch.end <= now) FAIL("a gap at cycle " << now);
    now = stretch.end;
  }
  CHECK(now == profile.first_cycle + profile.counters.cycles());
}

}  // namespace

TEST_CASE("quantities have three digits") {
  CHECK(three_digits(0.04216) == "0.0422");
  CHECK(three_digits(9.996) == "10.0");
  CHECK(three_digits(0) == "0");
  CHECK(duration(0.0009996) == "1.00 ms");
  CHECK(byte_size(999) == "999 B");
  CHECK(byte_size(12'345'678) == "12.3 MB");
  CHECK(counted(1, "byte") + ", " + counted(2000, "byte") == "1 byte, 2,000 bytes");
}

TEST_CASE("the summary works out rates from counters") {
  Counters counters;
  counters[Counter::Cycles] = 1000;
  counters[Counter::GemmOps] = 500;
  counters[Counter::WgtLoadBytes] = 3000;
  counters[Counter::OutStoreBytes] = 1000;
  counters[Counter::ComputeBusy] = 600;
  counters[Counter::ComputeTokenWait] = 100;
  const std::string text = summary({.core = Core::Fast, .clock_mhz = 200}, counters);
  for (const char* part :
       {"5.00 us at 200 MHz", "51.2 GOPS", "utilisation 25.0%", "3.00 kB read", "800 MB/s",
        "compute    600  60.0%    100  10.0%      0   0.0%    300  30.0%"}) {
    CAPTURE(text, part);
    CHECK(text.find(part) != std::string::npos);
  }
  CHECK(summary({}, {}) == "cycles   not counted\n");
}

TEST_CASE("the example's tokens and critical path are those of its text") {
  const Profile profile = profile_of(read_assembly(kDense).program);
  CHECK(handovers(profile) == std::vector<Handover>{{1, 4}, {6, 7}, {7, 8}});
  const std::vector<Stretch> path = critical_path(profile);
  std::string chain;
  for (const Stretch& one : path)
    chain += std::string(name(one.work)) + std::to_string(one.instruction) + " ";
  CHECK(chain == "fetch0 load inp0 load wgt1 gemm4 alu5 alu6 store7 sync8 ");
  require_no_gap(profile, path);
}

TEST_CASE("the verdict names what was made to bound the run") {
  CHECK(verdict_on("gemm uop[0] iter=9000").starts_with("The GEMM unit bounds"));
  CHECK(verdict_on("gemm uop[0] iter=9000", Core::Fast).starts_with("GEMM overhead bounds"));
  CHECK(verdict_on("gemm uop[0] iter=(200,64) dst=1", Core::Fast)
            .starts_with("The GEMM unit bounds"));
  CHECK(verdict_on(repeated("gemm uop[0]", 200)).starts_with("GEMM overhead bounds"));
  CHECK(verdict_on("add uop[0] iter=9000 imm=1").starts_with("The ALU bounds"));
  CHECK(verdict_on("load wgt[1] dram=zeros size=256").starts_with("Memory bandwidth bounds"));
  CHECK(verdict_on(repeated("load inp[1] dram=zeros size=1", 200))
            .starts_with("Memory latency bounds"));
  CHECK(verdict_on(repeated("load inp[0] size=0", 2000)).starts_with("Instruction fetch bounds"));
}

TEST_CASE("a stall of fetch on a full queue is put down to what filled it") {
  const std::string verdict = verdict_on(
      repeated("gemm uop[0] iter=200", 1000) + "load wgt[1] dram=zeros size=(500,2) stride=0\n" +
      repeated("load wgt[1] dram=zeros size=(500,2) stride=0", 3));
  CAPTURE(verdict);
  CHECK(verdict.find("Instruction fetch") == std::string::npos);
  CHECK(verdict.find("take 5") !=
        std::string::npos);  // 135,000 cycles of loads after 102,000 of GEMM.
}

TEST_CASE("a recording can begin with tokens in the queues, and after a fault") {
  Device device = open_device();
  const auto run = [&](std::string_view text) { return replay(assemble(text).program, device); };
  REQUIRE(run("load inp[0] size=0 push_next\nfinish").ok());
  const uint64_t before = device.counters().cycles();
  Recorder recorder(device);
  REQUIRE(run("reset uop[0..-1] pop_prev push_prev\nload inp[0] size=0 pop_next push_next\nfinish "
              "pop_prev")
              .ok());
  const Profile second = recorder.take();
  CHECK(second.first_cycle == before);
  CHECK(handovers(second) == std::vector<Handover>{{0, 1}, {1, 2}});
  require_no_gap(second, critical_path(second));

  REQUIRE_FALSE(run("load inp[0] size=0\nfinish pop_prev").ok());
  REQUIRE(run("finish").ok());
  const Profile last = recorder.take();
  CHECK(last.retirements.size() == 1);
  require_no_gap(last, critical_path(last));
}

TEST_CASE("every view can show an empty recording") {
  std::ostringstream out;
  write_log(out, {});
  write_trace(out, {});
  write_report(out, {}, "empty");
  CHECK(out.str().find("No instruction has retired.") != std::string::npos);
}

TEST_CASE("each case's profile accounts for all of it") {
  for (const auto& folder : test::good_cases()) {
    CAPTURE(folder);
    const Profile profile = profile_of(read_case(folder));
    require_no_gap(profile, critical_path(profile));
    const Codec codec(profile.design.config);
    std::array<uint64_t, kWorkNames.size()> totals{};
    for (const Retirement& one : profile.retirements) {
      const Effort effort = effort_of(codec, one.bits);
      totals[size_t(effort.work)] += effort.bytes + effort.micro_ops;
    }
    CHECK(totals[size_t(Work::Gemm)] == profile.counters[Counter::GemmOps]);
    CHECK(totals[size_t(Work::LoadInp)] == profile.counters[Counter::InpLoadBytes]);
    CHECK(totals[size_t(Work::Store)] == profile.counters[Counter::OutStoreBytes]);
  }
}

TEST_CASE("every view knows the extension's instructions") {
  const Profile profile = profile_of(with_operands(
      "load_filled inp[1] dram=zeros size=2 pad=1 fill=3\n load diag[1] dram=zeros size=5\n"
      "load param[0] dram=zeros size=546\n gemm_assign uop[0] iter=7 dst=1\n"
      "gemm_max uop[0] iter=4 push_next\n requant out[0] dram=zeros+999 size=3 pop_prev"));
  require_no_gap(profile, critical_path(profile));
  std::vector<std::pair<Work, uint64_t>> efforts;
  for (const Retirement& one : std::span(profile.retirements).subspan(4, 6)) {
    const Effort effort = effort_of(Codec({}), one.bits);
    efforts.emplace_back(effort.work, effort.bytes + effort.micro_ops);
  }
  CHECK(efforts == decltype(efforts){{Work::LoadInp, 2 * 16},
                                     {Work::LoadWgt, 5 * 16},
                                     {Work::LoadParam, 546 * 8},
                                     {Work::Gemm, 7},
                                     {Work::Gemm, 4},
                                     {Work::Store, 3 * 16}});

  std::ostringstream trace;
  std::ostringstream report;
  write_trace(trace, profile);
  write_report(report, profile, "extension");
  CHECK_THAT(trace.str(), ContainsSubstring(R"("gemm_max")") && ContainsSubstring(R"("requant")"));
  CHECK_THAT(report.str(), ContainsSubstring("requant out[0] dram=* size=3") &&
                               ContainsSubstring("--load-param:"));
}

TEST_CASE("the log has a line for each instruction, alike on the model and the RTL") {
  const auto log_on = [](const std::string& backend) {
    return test::run_program({"vtakit", "run", kDense, "--log", "--json", "--backend", backend});
  };
  const test::Outcome model = log_on("sim");
  CHECK(std::ranges::count(model.err, '\n') == 10);
  CHECK(model.err.find("0       4  compute  gemm uop[0] iter=4 dst=1 src=1 pop_prev\n") !=
        std::string::npos);
  CHECK(std::ranges::count(model.out, '\n') == 1);
#ifdef VTAKIT_HAS_RTL
  CHECK(log_on("rtl").err == model.err);
#endif
}
