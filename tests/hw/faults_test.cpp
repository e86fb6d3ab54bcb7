// What stops the core, and what must not.

#include "rig.hpp"

namespace vtakit::test {
namespace {

// Runs a load of micro-op 0 and then the instruction.
FaultKind outcome(Rig& rig, const Instruction& instruction, const MicroOp& uop = {}) {
  const Diagnostic error = rig.fault_of({{rig.load(0, {uop})}, instruction});
  if (error.kind != FaultKind::None) CHECK(error.instruction == 1);
  return error.kind;
}

TEST_CASE("Illegal instructions are refused, unless they move nothing") {
  Rig rig(any_core());
  const uint32_t x_size = GENERATE(0U, 1U);
  const FaultKind expected = x_size == 0 ? FaultKind::None : FaultKind::IllegalInstruction;
  const auto one_row = [&](Memory memory, const Padding& pad = {}) {
    return Transfer{.memory = memory, .y_size = 1, .x_size = x_size, .x_stride = 1, .pad = pad};
  };
  CHECK(outcome(rig, {Load{one_row(Memory::Out)}}) == expected);
  CHECK(outcome(rig, {Load{one_row(Memory::Wgt), /*fill=*/1}}) == expected);
  CHECK(outcome(rig, {Store{one_row(Memory::Out), Requantise{.step = ScalesStep(3)}}}) == expected);
  CHECK(outcome(rig, {Store{one_row(Memory::Acc)}}) == expected);
  CHECK(outcome(rig, {Store{one_row(Memory::Out, {.right = 1})}}) == expected);
  CHECK(outcome(rig, {Alu{{}, AluOp(5)}}) == FaultKind::IllegalInstruction);
}

TEST_CASE("A loop faults on an index only if it uses it") {
  Rig rig(any_core());
  const auto nest = [](const Loop& loop) { return LoopNest{.uop_end = 1, .inner = loop}; };
  const LoopNest far_source = nest({.count = 3, .dst = 1, .src = 1024});
  const LoopNest far_weight = nest({.count = 3, .wgt = 512});

  CHECK(outcome(rig, {Gemm{far_source}}) == FaultKind::SramRange);
  CHECK(outcome(rig, {Gemm{far_weight}}) == FaultKind::SramRange);
  CHECK(outcome(rig, {Alu{far_source}}) == FaultKind::SramRange);
  CHECK(outcome(rig, {Gemm{far_source, /*reset=*/true}}) == FaultKind::None);
  CHECK(outcome(rig, {Gemm{far_weight, /*reset=*/true}}) == FaultKind::None);
  CHECK(outcome(rig, {Alu{far_source, AluOp::Add, /*use_imm=*/true}}) == FaultKind::None);

  // On the fast core the last of these three has no partner, whose index would be too high.
  CHECK(outcome(rig, {Gemm{nest({.count = 3, .dst = 1})}}, {.dst = 2045}) == FaultKind::None);
  CHECK(outcome(rig, {Gemm{nest({.count = 4, .dst = 1})}}, {.dst = 2045}) == FaultKind::SramRange);

  CHECK(outcome(rig, {Gemm{{.uop_begin = 8191, .uop_end = 8192}}}) == FaultKind::None);
  CHECK(outcome(rig, {Gemm{{.uop_begin = 8191, .uop_end = 8193}}}) == FaultKind::SramRange);
  CHECK(outcome(rig, {Gemm{{.uop_begin = 8191, .uop_end = 8193, .outer = {.count = 0}}}}) ==
        FaultKind::None);
}

TEST_CASE("A transfer may end at the end of its buffer, and not past it") {
  const Memory memory = GENERATE(Memory::Uop, Memory::Wgt, Memory::Inp, Memory::Acc,
                                 Memory::Acc8Bit, Memory::Out, Memory::Param, Memory::Diagonal);
  Rig rig(any_core(), any_stalls());
  const uint32_t depth = rig.device.config().depth(buffer_of(memory));
  const uint32_t dram_base = rig.first(rig.place(std::vector<int8_t>(4096)), memory);
  const auto transfer = [&](uint32_t sram_base, const Padding& pad = {}) {
    const Transfer fields{.memory = memory,
                          .sram_base = sram_base,
                          .dram_base = dram_base,
                          .y_size = 2,
                          .x_size = 3,
                          .x_stride = 3,
                          .pad = pad};
    return memory == Memory::Out ? Instruction{Store{fields}} : Instruction{Load{fields}};
  };

  CHECK(outcome(rig, transfer(depth - 6)) == FaultKind::None);
  CHECK(outcome(rig, transfer(depth - 5)) == FaultKind::SramRange);
  CHECK(outcome(rig, transfer(65535)) == FaultKind::SramRange);
  if (memory == Memory::Out) return;
  CHECK(outcome(rig, transfer(depth - 9, {.bottom = 1})) == FaultKind::None);
  CHECK(outcome(rig, transfer(depth - 8, {.bottom = 1})) == FaultKind::SramRange);
}

TEST_CASE("A STORE may use the last block of channels and the last addend, and none past them") {
  Rig rig(any_core(), any_stalls());
  const uint32_t depth = rig.device.config().depth(Memory::Acc);
  Store store = rig.store(0, rig.place(std::vector<int8_t>(4096)));
  store.y_size = 2;
  store.x_size = store.x_stride = 3;
  const auto requantise = [&](const Requantise& how) {
    store.requantise = how;
    return outcome(rig, {store});
  };

  CHECK(requantise({.scales = 31}) == FaultKind::None);
  CHECK(requantise({.scales = 30, .step = ScalesStep::EachRow}) == FaultKind::None);
  CHECK(requantise({.scales = 31, .step = ScalesStep::EachRow}) == FaultKind::SramRange);
  CHECK(requantise({.scales = 29, .step = ScalesStep::EachElement}) == FaultKind::None);
  CHECK(requantise({.scales = 30, .step = ScalesStep::EachElement}) == FaultKind::SramRange);
  CHECK(requantise({.addend = depth - 6}) == FaultKind::None);
  CHECK(requantise({.addend = depth - 5}) == FaultKind::SramRange);
  CHECK(requantise({.addend = 16383}) == FaultKind::SramRange);
}

TEST_CASE("DRAM addresses do not wrap at 4 GiB") {
  Rig rig(any_core(), any_stalls());
  const auto lowest = rig.device.allocate_at(0, kPageBytes);
  const auto highest = rig.device.allocate_at(-kPageBytes, kPageBytes);
  REQUIRE((lowest && highest));
  constexpr uint32_t kElements = 1U << 28;
  const Transfer last_two{
      .memory = Memory::Inp, .dram_base = kElements - 2, .y_size = 1, .x_size = 2};
  const Transfer one_more{
      .memory = Memory::Inp, .dram_base = kElements - 2, .y_size = 1, .x_size = 3};
  const Transfer second_row_past{
      .memory = Memory::Inp, .dram_base = kElements - 2, .y_size = 2, .x_size = 1, .x_stride = 2};
  const Transfer far_weight{
      .memory = Memory::Wgt, .dram_base = kElements, .y_size = 1, .x_size = 1};
  const Transfer one_more_out{
      .memory = Memory::Out, .dram_base = kElements - 2, .y_size = 1, .x_size = 3};

  CHECK(outcome(rig, {Load{last_two}}) == FaultKind::None);
  CHECK(outcome(rig, {Load{one_more}}) == FaultKind::DramRange);
  CHECK(outcome(rig, {Load{second_row_past}}) == FaultKind::DramRange);
  CHECK(outcome(rig, {Load{far_weight}}) == FaultKind::DramRange);
  CHECK(outcome(rig, {Store{one_more_out}}) == FaultKind::DramRange);
}

TEST_CASE("Fetch runs what it can read, and faults on the first instruction that it cannot") {
  Rig rig(any_core(), any_stalls());
  // Zeros are loads that do nothing. Past the one page lies unallocated memory, or 4 GiB.
  const uint32_t page = GENERATE(0x8000'0000U, -kPageBytes);
  const auto zeros = rig.device.allocate_at(page, kPageBytes);
  rig.device.launch({page + kPageBytes - 3 * 16, 5});
  CHECK_THROWS_WITH(rig.device.wait(), ContainsSubstring("error[dram-range]: instruction 3:"));
  CHECK(rig.retired.size() == 3);
}

TEST_CASE("The fault with the lowest index is reported, though it comes last") {
  Rig rig(any_core(), any_stalls());
  const Diagnostic error = rig.fault_of({{rig.load(0, {MicroOp{}})},
                                         {slow_reset(2)},
                                         {Gemm{{.uop_begin = 8191, .uop_end = 8193}}},
                                         {Load{{.memory = Memory::Inp, .y_size = 1, .x_size = 1}}},
                                         {Alu{{}, AluOp(7)}}});
  CHECK(error.kind == FaultKind::SramRange);
  CHECK(error.instruction == 2);
}

TEST_CASE("A fault stops a later instruction that would run for minutes") {
  Rig rig(any_core());
  const Diagnostic error = rig.fault_of(
      {{Load{{.memory = Memory::Inp, .y_size = 1, .x_size = 1}}},
       {Gemm{{.uop_end = 100, .outer = {.count = 16000}, .inner = {.count = 16000}}}}});
  CHECK(error.kind == FaultKind::DramRange);
  CHECK(error.instruction == 0);
}

TEST_CASE("A deadlock names the lowest blocked instruction") {
  Rig rig(any_core(), any_stalls());
  const Diagnostic error =
      rig.fault_of({only_tokens(Memory::Inp, {}), only_tokens(Memory::Out, {.pop_prev = true}),
                    only_tokens(Memory::Inp, {.pop_next = true})});
  CHECK(error.kind == FaultKind::Deadlock);
  CHECK(error.instruction == 1);
}

}  // namespace
}  // namespace vtakit::test
