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
  const LoopNest once{.uop_end = 1};
  std::vector<RawInstruction> code{
      codec.encode(
          {Load{{.memory = Memory::Uop, .dram_base = kDataAddress / 4, .y_size = 1, .x_size = 1}}}),
      codec.encode({Load{
          {.memory = Memory::Wgt, .dram_base = kDataAddress / 256, .y_size = 1, .x_size = 1}}}),
      codec.encode({test::reset_over(once), {.push_prev = true}})};
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint32_t tile = kDataAddress / 16 + 16 + 2 * round;
    code.insert(
        code.end(),
        {codec.encode({Load{{.memory = Memory::Inp, .dram_base = tile, .y_size = 1, .x_size = 1}},
                       {.pop_next = true, .push_next = true}}),
         codec.encode({Gemm{once}, {.pop_prev = true, .push_next = true}}),
         codec.encode(
             {Store{{.memory = Memory::Out, .dram_base = tile + 2, .y_size = 1, .x_size = 1}},
              {.pop_prev = true, .push_prev = true}}),
         codec.encode({test::alu_with_immediate(AluOp::Shr, 1, once),
                       {.pop_next = true, .push_prev = true}})});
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
