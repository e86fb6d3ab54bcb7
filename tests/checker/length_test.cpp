// Very long programs.

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::test {
namespace {

constexpr uint32_t kRound = 4;  // Instructions.
constexpr uint32_t kPrologue = 3;
constexpr uint32_t kDataAddress = 1U << 28;

// Rounds of LOAD, GEMM, STORE and ALU. Each round loads what the one before it stored, and stores
// to a new place, so the checker cannot dismiss DRAM by its bounds.
std::vector<RawInstruction> long_chain(uint32_t rounds) {
  const Codec codec{Config{}};
  const LoopNest once{0, 1};
  std::vector<RawInstruction> code{codec.encode({Load{{Memory::Uop, 0, kDataAddress / 4, 1, 1}}}),
                                   codec.encode({Load{{Memory::Wgt, 0, kDataAddress / 256, 1, 1}}}),
                                   codec.encode({Gemm{once, true}, {.push_prev = true}})};
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint32_t tile = kDataAddress / 16 + 16 + 2 * round;
    code.insert(
        code.end(),
        {codec.encode({Load{{Memory::Inp, 0, tile, 1, 1}}, {false, true, false, true}}),
         codec.encode({Gemm{once}, {true, false, false, true}}),
         codec.encode({Store{{Memory::Out, 0, tile + 2, 1, 1}}, {true, false, true, false}}),
         codec.encode({Alu{once, AluOp::Shr, true, 1}, {false, true, true, false}})});
  }
  code.push_back(codec.encode({Finish{}}));
  return code;
}

Case case_of_chain(const std::vector<RawInstruction>& code) {
  const Blob data = Blob::zeros(kDataAddress, 8 * code.size() + kPageBytes);
  return {Config{}, {{{Blob::of(0, code), data}, {}, {0, uint32_t(code.size())}}}};
}

ReplayResult check_chain(const std::vector<RawInstruction>& code) {
  Device device = open_device({.simulation = {.values = Values::None}});
  return replay(case_of_chain(code), device);
}

double user_seconds_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return double(usage.ru_utime.tv_sec) + 1e-6 * double(usage.ru_utime.tv_usec);
}

}  // namespace

TEST_CASE("a program of a million instructions is checked to its end") {
  constexpr uint32_t kRounds = 250'000;
  std::vector<RawInstruction> code = long_chain(kRounds);
  const ReplayResult sound = check_chain(code);
  REQUIRE(sound.ok());
  CHECK(sound.counters[Counter::GemmOps] == kRounds);

  const uint32_t last_load = kPrologue + kRound * (kRounds - 1);
  uint32_t culprit = 0;
  FaultKind kind = FaultKind::Race;
  SECTION("the last STORE does not wait for its GEMM") {
    culprit = last_load + 2;
    kFixedSlot<Field::PopPrev>.set(code[culprit], 0);
  }
  SECTION("the last LOAD waits for the GEMM before it, but not for the STORE of its data") {
    culprit = last_load;
    kFixedSlot<Field::PushPrev>.set(code[culprit - 3], 1);
  }
  SECTION("the last GEMM gives no token") {
    culprit = last_load + 2;
    kind = FaultKind::Deadlock;
    kFixedSlot<Field::PushNext>.set(code[culprit - 1], 0);
  }
  const ReplayResult damaged = check_chain(code);
  REQUIRE(damaged.faulted_run);
  CHECK(damaged.diagnostics.back().kind == kind);
  CHECK(damaged.diagnostics.back().instruction == culprit);
}

TEST_CASE("measure the checker's time and memory against length", "[.scaling]") {
  const Scratch scratch;
  const std::array lengths{100'000U, 1'000'000U, 10'000'000U};
  for (const uint32_t length : lengths) {
    write_case(case_of_chain(long_chain(length / kRound)), scratch / std::to_string(length));
  }
  for (const uint32_t length : lengths) {
    double best = 1e9;
    Outcome outcome;
    for (int repeat = 0; repeat < 3; ++repeat) {
      const double before = user_seconds_of_children();
      outcome =
          run_program({"vtakit", "run", scratch / std::to_string(length), "--values", "none"});
      best = std::min(best, user_seconds_of_children() - before);
      REQUIRE(outcome.status == 0);
    }
    fmt::print("{:>10} instructions: {:7.1f} ms, {:6.1f} MB\n", length, 1e3 * best,
               double(outcome.peak_kilobytes) / 1024);
  }
}

}  // namespace vtakit::test
