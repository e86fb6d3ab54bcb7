// Registers, queues, tokens, FINISH and reset.

#include <filesystem>

#include "rig.hpp"

namespace vtakit::test {
namespace {

TEST_CASE("The identity registers describe the core") {
  const Design design = any_core();
  const auto platform = hw::make_rtl(design, {});
  CHECK(platform->read_register(reg::kIdentity) == reg::kIdentityValue);
  CHECK(platform->read_register(reg::kConfig) == reg::pack(design.config));
  CHECK(platform->read_register(reg::kCore) == ((design.core == Core::Fast ? reg::kCoreFast : 0) |
                                                (design.bus_bits == 128 ? reg::kCoreWideBus : 0)));
  CHECK(platform->read_register(reg::kCounters + 8 * kCounterNames.size()) == 0);
}

TEST_CASE("Addresses read back, and outlast a soft reset") {
  Rig rig(any_core());
  const std::array offsets{reg::kInstructionCount, reg::kInstructionAddress,
                           reg::kInpBase,          reg::kWgtBase,
                           reg::kDoneIn,           reg::kUopBase,
                           reg::kAccBase,          reg::kOutBase};
  for (const uint32_t offset : offsets) rig.platform->write_register(offset, ~offset);
  rig.device.reset();
  for (const uint32_t offset : offsets) CHECK(rig.platform->read_register(offset) == ~offset);
}

TEST_CASE("Control words behave as those of Vivado HLS") {
  Rig rig(any_core());
  Platform& core = *rig.platform;
  CHECK(core.read_register(reg::kFetchControl) == reg::kIdle);
  core.write_register(reg::kGlobalInterruptEnable, 1);
  core.write_register(reg::kInterruptEnable, 0b101);

  rig.launch({{Finish{}}});
  CHECK(core.read_register(reg::kFetchControl) == reg::kStart);
  core.advance(1000);
  CHECK(core.read_register(reg::kFetchControl) == (reg::kIdle | reg::kApDone));
  CHECK(core.read_register(reg::kFetchControl) == reg::kIdle);
  CHECK(core.read_register(reg::kComputeControl) ==
        (reg::kAutoRestart | reg::kApDone | reg::kStart));
  CHECK(core.read_register(reg::kDoneValid) == 1);
  CHECK(core.read_register(reg::kDoneValid) == 0);
  CHECK(core.read_register(reg::kDone) == 1);

  CHECK(core.read_register(reg::kGlobalInterruptEnable) == 1);
  CHECK(core.read_register(reg::kInterruptEnable) == 0b101);
  CHECK(core.read_register(reg::kInterruptStatus) == 0b101);
  core.write_register(reg::kInterruptStatus, 0b011);
  CHECK(core.read_register(reg::kInterruptStatus) == 0b110);
}

TEST_CASE("Without auto-restart a module runs one instruction for each start") {
  Rig rig(any_core());
  Platform& core = *rig.platform;
  core.write_register(reg::kInstructionCount, 3);
  core.write_register(reg::kInstructionAddress,
                      rig.place(std::vector<RawInstruction>(3)).address());
  core.write_register(reg::kFetchControl, reg::kStart);
  for (size_t starts = 0; starts < 3; ++starts) {
    core.advance(1000);
    CHECK(rig.retired.size() == starts);
    CHECK(core.read_register(reg::kStatus) == reg::kStatusPending);
    core.write_register(reg::kComputeControl, reg::kStart);
  }
}

TEST_CASE("FINISH waits for earlier instructions of every module, and for no later one") {
  Rig rig(any_core(), any_stalls());
  const Buffer& out = rig.place(std::vector<int8_t>(4096));
  rig.launch({{rig.load(Memory::Wgt, 0, noise<int8_t>(GENERATE(256U, 25600U)))},
              {rig.store(0, out)},
              {Finish{}},
              only_tokens(Memory::Inp, {}),
              only_tokens(Memory::Out, {.pop_prev = true})});
  rig.device.wait();

  REQUIRE(rig.retired.size() == 4);
  std::ranges::sort(rig.retired, {}, &Retirement::index);
  CHECK(rig.retired[2].end == std::max(rig.retired[0].end, rig.retired[1].end) + 1);
}

TEST_CASE("A later launch unblocks a pending instruction") {
  Rig rig(any_core(), any_stalls());
  rig.launch({only_tokens(Memory::Uop, {}), only_tokens(Memory::Uop, {.pop_prev = true})});
  rig.device.drain();
  CHECK(rig.platform->read_register(reg::kStatus) == reg::kStatusPending);
  CHECK(rig.platform->read_register(reg::kFaultIndex) == 1);

  rig.run({only_tokens(Memory::Inp, {.push_next = true})});
  std::vector<std::pair<uint32_t, uint32_t>> order;
  order.reserve(rig.retired.size());
  for (const Retirement& each : rig.retired) order.emplace_back(each.launch, each.index);
  CHECK(order == decltype(order){{0, 0}, {1, 0}, {0, 1}, {1, 1}});
}

TEST_CASE("A module holds 513 instructions") {
  Rig rig(any_core(), any_stalls());
  const uint32_t waiting = kInstructionQueueDepth + GENERATE(1, 2);
  Instructions program(waiting, only_tokens(Memory::Inp, {}));
  program[0].tokens.pop_next = true;
  program.push_back(only_tokens(Memory::Uop, {.push_prev = true}));
  CHECK(rig.fault_of(program).kind == (waiting == 513 ? FaultKind::None : FaultKind::Deadlock));
}

TEST_CASE("A token queue holds 1024, and a full one holds up the giver") {
  Rig rig(any_core());
  Instructions program(kTokenQueueDepth + 1, only_tokens(Memory::Inp, {.push_next = true}));
  const Diagnostic error = rig.fault_of(program);
  CHECK(error.kind == FaultKind::Deadlock);
  CHECK(error.instruction == kTokenQueueDepth);

  program.push_back(only_tokens(Memory::Uop, {.pop_prev = true}));
  CHECK(rig.fault_of(program).kind == FaultKind::None);
}

TEST_CASE("A soft reset at any moment drains the bus and leaves a fresh core") {
  Rig rig(any_core(), any_stalls());
  const auto values = noise<int8_t>(4096);
  const Buffer& scratch = rig.place(values);
  const Instructions busy{only_tokens(Memory::Inp, {.push_next = true}),
                          {rig.store(256, scratch)},
                          {rig.load(Memory::Wgt, 0, values)},
                          {rig.load(Memory::Acc, 512, values)},
                          {slow_reset(9)}};

  for (uint32_t moment = 0; moment < 1500; moment += 1 + moment / 16) {
    rig.launch(busy);
    rig.platform->advance(moment);
    rig.device.reset();
    REQUIRE(rig.platform->read_register(reg::kStatus) == 0);
    REQUIRE(rig.device.counters() == Counters{});

    const auto fresh = noise<int8_t>(64, moment);
    const Buffer& out = rig.place(std::vector<int8_t>(fresh.size()));
    rig.run({{rig.load(Memory::Acc8Bit, 0, fresh), {.push_next = true}},
             {rig.store(0, out), {.pop_prev = true}}});
    REQUIRE(out.read<int8_t>() == fresh);
    REQUIRE(rig.fault_of({only_tokens(Memory::Uop, {.pop_prev = true})}).kind ==
            FaultKind::Deadlock);
  }
}

TEST_CASE("The observer sees all of an instruction and none of the next") {
  Rig rig(any_core());
  const bool polls = GENERATE(false, true);
  std::vector<int32_t> seen;
  rig.platform->observe(
      [&](const Retirement&) { seen.push_back(rig.platform->peek(Memory::Acc, 0)[0]); });
  const Alu add{{.uop_end = 1}, AluOp::Add, /*use_imm=*/true, /*imm=*/1};
  const Load only_padding{{.memory = Memory::Acc, .x_size = 1, .pad = {.top = 1}}};

  rig.launch({{rig.load(Memory::Acc, 0, Lanes(16, 7))},
              {rig.load(0, {MicroOp{}})},
              {add},
              {add},
              {only_padding},
              {Finish{}}});
  for (int poll = 0; polls && poll < 100; ++poll) rig.platform->read_register(reg::kStatus);
  const RunResult result = rig.device.wait();
  CHECK(seen == Lanes{7, 7, 8, 9, 0, 0});
  CHECK(result.counters[Counter::AluOps] == 2);
}

TEST_CASE("A waveform is written, or refused with its path") {
  const Scratch scratch;
  const auto file = scratch / "finish.fst";
  Rig(hw::make_rtl({}, {.wave_file = file})).run({});
  CHECK(std::filesystem::file_size(file) > 1000);
  CHECK_THROWS_WITH(hw::make_rtl({}, {.wave_file = "/no/such/folder.fst"}),
                    ContainsSubstring("/no/such/folder.fst"));
}

TEST_CASE("The core powers up at zero, or at values that follow from a seed") {
  const auto first_state = [](std::optional<uint64_t> seed) {
    const auto core = hw::make_rtl({}, {.power_up_seed = seed});
    return std::array{core->peek(Memory::Uop, 5), core->peek(Memory::Inp, 5),
                      core->peek(Memory::Wgt, 5), core->peek(Memory::Acc, 5)};
  };
  const auto seeded = first_state(0);
  const auto other = first_state(1);
  const auto plain = first_state(std::nullopt);
  CHECK(first_state(0) == seeded);
  for (size_t buffer = 0; buffer < seeded.size(); ++buffer) {
    CHECK(plain[buffer] == std::vector<int32_t>(plain[buffer].size()));
    CHECK(seeded[buffer] != plain[buffer]);
    CHECK(seeded[buffer] != other[buffer]);
  }
}

TEST_CASE("A core that was not built is refused with the option that builds it") {
  CHECK_THROWS_WITH(hw::make_rtl({.config = {.log_uop_bytes = 7}, .core = Core::Fast}, {}),
                    ContainsSubstring("-DVTAKIT_RTL_VARIANTS=fast:64:vta_config.json"));
}

}  // namespace
}  // namespace vtakit::test
