// The figures of "Timing" and "Pairing" in docs/core.md.

#include "rig.hpp"

namespace vtakit::test {
namespace {

// e - s of an instruction that has the core to itself, after micro-ops 0 and 1 are loaded.
uint64_t duration(Rig& rig, const Instruction& instruction, const MicroOp& uop = {.src = 500}) {
  rig.run({{rig.load(0, {uop, uop})}});
  rig.retired.clear();
  rig.run({instruction});
  return rig.retired[0].end - 1 - rig.retired[0].start;
}

TEST_CASE("Transfers take their latency and a cycle for each beat") {
  Design design = any_core();
  const uint32_t latency = design.memory_latency = GENERATE(1U, 20U, 100U);
  const uint32_t beats = 256 / (design.bus_bits / 8);
  Rig rig(design);
  const std::vector<int8_t> bytes(256);

  CHECK(duration(rig, only_tokens(Memory::Inp, {})) == 1);
  CHECK(duration(rig, {rig.load(Memory::Inp, 0, bytes)}) == latency + beats + 3);
  CHECK(duration(rig, {rig.load(Memory::Uop, 0, bytes)}) == latency + 64 + 3);
  CHECK(duration(rig, {rig.load(Memory::Wgt, 0, bytes)}) ==
        latency + beats / design.issue_width() + 3);
  CHECK(duration(rig, {rig.store(0, rig.place(bytes))}) == latency + beats + 4);

  Load padded = rig.load(Memory::Inp, 0, bytes);
  padded.pad = {.top = 1, .left = 2};
  CHECK(duration(rig, {padded}) == (18 + 2) + 1 + latency + beats + 3);
}

TEST_CASE("Loops issue as their fields say") {
  const Design design = any_core();
  Rig rig(design);
  const auto on_core = [&](uint64_t base, uint64_t fast) {
    return design.core == Core::Fast ? fast : base;
  };
  const auto gemm = [&](const Loop& outer, const Loop& inner) {
    return duration(rig, {Gemm{{.uop_end = 2, .outer = outer, .inner = inner}}}) - 9;
  };
  const auto alu = [&](const Alu& operation, const MicroOp& uop = {.src = 500}) {
    return duration(rig, {operation}, uop) - 6;
  };

  SECTION("GEMM") {
    CHECK(gemm({.count = 5}, {.count = 3}) == 30);
    CHECK(gemm({.count = 5, .dst = 2}, {.count = 3, .dst = 1, .wgt = 1}) == 30);
    CHECK(gemm({.count = 5, .dst = 1, .src = 2}, {.count = 3, .src = 1, .wgt = 1}) ==
          on_core(30, 18));
    CHECK(gemm({.count = 5, .dst = 8, .wgt = 1}, {.count = 3, .dst = 3}) == on_core(30, 20));
  }
  SECTION("The loop that wastes less is paired") {
    CHECK(gemm({.count = 5, .dst = 1}, {.count = 3, .dst = 7}) == on_core(30, 18));
    CHECK(gemm({.count = 3, .dst = 1}, {.count = 5, .dst = 7}) == on_core(30, 18));
    CHECK(gemm({.count = 2, .dst = 1}, {.count = 5, .dst = 7}) == on_core(20, 10));
    CHECK(gemm({.count = 5, .dst = 1}, {.count = 2, .dst = 7}) == on_core(20, 10));
  }
  SECTION("Reset and immediates") {
    const LoopNest nest{.uop_end = 2,
                        .outer = {.count = 6, .dst = 1, .src = 1},
                        .inner = {.count = 3, .dst = 8, .src = 1}};
    CHECK(duration(rig, {Gemm{nest, /*reset=*/true}}) - 6 == on_core(36, 18));
    CHECK(alu({nest, AluOp::Shr, /*use_imm=*/true}) == on_core(36, 18));
    CHECK(alu({nest, AluOp::Mul, /*use_imm=*/true}) == 7 * 36);
  }
  SECTION("Sources") {
    const Loop outer{.count = 3, .dst = 8, .src = 1};
    const Loop same_source{.count = 8, .dst = 1};
    const Loop moving_source{.count = 8, .dst = 1, .src = 1};
    const LoopNest held{.uop_end = 1, .outer = outer, .inner = same_source};
    CHECK(alu({held, AluOp::Add}) == on_core(27, 15));
    CHECK(alu({{.uop_end = 1, .outer = outer, .inner = moving_source}, AluOp::Add}) == 48);
    CHECK(alu({{.uop_end = 2, .outer = outer, .inner = same_source}, AluOp::Add}) == 96);
    CHECK(alu({held, AluOp::Mul}) == 8 * 24);
  }
  SECTION("A held source that the loop overwrites") {
    const Alu add{{.uop_end = 1, .inner = {.count = 8, .dst = 1}}, AluOp::Add};
    CHECK(alu(add, {.src = 2}) == on_core(9 + 1, 5 + 2));
    CHECK(alu(add, {.src = 3}) == on_core(9 + 1, 5 + 1));
    CHECK(alu(add, {.src = 7}) == on_core(9, 5));
  }
}

TEST_CASE("The cycle counter does not depend on how the host waits") {
  const Design design = any_core();
  const auto counters = [&](int polls) {
    Rig rig(design);
    rig.launch({{rig.load(Memory::Wgt, 0, noise<int8_t>(2560))}, {Finish{}}});
    for (int poll = 0; poll < polls; ++poll) rig.platform->read_register(reg::kStatus);
    const Counters result = rig.device.wait().counters;
    CHECK(result.cycles() == rig.retired.back().end);
    return result;
  };
  CHECK(counters(0) == counters(1000));
}

}  // namespace
}  // namespace vtakit::test
