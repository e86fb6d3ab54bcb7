#include <random>

#include "support/catch.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/timing.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/sim/estimate.hpp"
#include "vtakit/sim/model.hpp"

using namespace vtakit;

namespace {

template <class Write>
uint64_t added_cycles(const Design& design, Write write) {
  Builder b;
  write(b);
  return sim::estimate(design, b.finish()).cycles() -
         sim::estimate(design, Builder().finish()).cycles();
}

// A few loops, each of a random body of tiny instructions, unrolled many times.
Program unrolled_loops(uint32_t seed, uint32_t address) {
  std::mt19937 outer(seed);
  Builder b;
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc})
    b.load(memory, 0, {address, 16});
  for (int loop = 0; loop < 2; ++loop) {
    const auto body = outer();
    const auto length = 1 + outer() % 12;
    const auto step = uint32_t(outer() % 3);
    for (uint32_t turn = 0; turn < 5000 / length; ++turn) {
      std::minstd_rand random(body);
      for (uint32_t i = 0; i < length; ++i) {
        const auto below = [&](uint32_t limit) { return uint32_t((random() >> 8) % limit); };
        const auto memory = Memory(below(6));
        const uint32_t offset = turn * step % 8 * b.config().element_bytes(memory);
        const Tile tile{address + (memory == Memory::Out ? 8192 : 0) + offset, 1 + below(3),
                        1 + below(2)};
        if (memory == Memory::Out) {
          b.store(tile, below(8));
        } else if (memory == Memory::Uop || memory == Memory::Acc8Bit) {
          b.gemm({.uops = {{below(8), below(8), below(8)}}, .inner = {1 + below(40)}});
        } else {
          b.load(memory, below(8), tile);
        }
      }
    }
  }
  return b.finish();
}

}  // namespace

TEST_CASE("cycles agree with arithmetic") {
  const auto load_4096_bytes = [](Builder& b) { b.load(Memory::Inp, 0, {0, 256}); };
  CHECK(added_cycles({}, load_4096_bytes) - (512 + 20) < 10);
  CHECK(added_cycles({.bus_bits = 128}, load_4096_bytes) - (256 + 20) < 10);
  CHECK(added_cycles({.memory_latency = 100}, load_4096_bytes) - (512 + 100) < 10);

  const auto multiply = [](Builder& b) {
    b.gemm({.uops = {{}}, .outer = {1000}, .inner = {100, 1}});
  };
  CHECK(added_cycles({}, multiply) - 100'000 < 50);
  CHECK(added_cycles({.core = Core::Fast}, multiply) - 50'000 < 50);

  const auto two_readers = [&](Builder& b) {
    load_4096_bytes(b);
    b.load(Memory::Acc, 0, {0, 64});
  };
  CHECK(added_cycles({}, two_readers) > 1024);
  CHECK(added_cycles({.core = Core::Fast}, two_readers) < 560);
}

TEST_CASE("the rules in closed form agree with the cycle model") {
  for (const Design design :
       {Design{}, Design{.core = Core::Fast, .bus_bits = 128, .memory_latency = 50}}) {
    // What one more of an instruction adds to a long run of them.
    const auto pace = [&](const Instruction& instruction, uint32_t more = 1) {
      const auto cycles = [&](uint32_t count) {
        Program program = Builder().finish();
        program.instructions.insert(program.instructions.begin(), count,
                                    Codec(design.config).encode(instruction));
        return sim::estimate(design, program).cycles();
      };
      return cycles(64 + more) - cycles(64);
    };
    const Transfer one_element{.memory = Memory::Out, .y_size = 1, .x_size = 1};
    CHECK(pace({Store{one_element}}) ==
          timing::element_beats(design, Memory::Out) + timing::transfer_overhead(design));
    for (const bool adds : {false, true}) {
      const Requantise how{.addend = adds ? std::optional(0U) : std::nullopt};
      const uint32_t beats = 40 * timing::element_beats(design, Memory::Out);
      CHECK(pace({Store{{.memory = Memory::Out, .y_size = 1, .x_size = 40}, how}}) ==
            beats * timing::cycles_per_store_beat(design, adds) + timing::kRequantiserLatency +
                timing::transfer_overhead(design));
    }
    CHECK(pace({Store{{.memory = Memory::Out}}}, timing::instructions_per_burst(design)) ==
          timing::fetch_period(design));
    CHECK(pace({Gemm{{.uop_end = 1, .outer = {.count = 100}}}}) ==
          100 + timing::overhead(timing::Issue::Gemm));
  }
}

TEST_CASE("skipping the settled turns of a loop changes no counter") {
  for (uint32_t seed = 0; seed < 24; ++seed) {
    const Design design{.core = Core(seed % 2),
                        .bus_bits = seed % 3 == 0 ? 128U : 64U,
                        .memory_latency = std::array{1U, 20U, 20U, 100U, 200U}[seed % 5]};
    Device device = open_device({.design = design, .simulation = {.values = Values::None}});
    const Buffer dram = device.allocate(16384);
    const Program program = unrolled_loops(seed, dram.address());
    sim::Machine& machine = dynamic_cast<sim::Model&>(simulation_of(device)).machine();
    INFO("seed " << seed);
    const Counters skipping = device.run(program).counters;
    CHECK(machine.skipped_instructions() > program.instructions.size() / 10);

    size_t retired = 0;
    machine.observe([&](const Retirement&) { ++retired; });  // Has every instruction timed.
    CHECK(device.run(program).counters.values == skipping.values);
    CHECK(retired == program.instructions.size());
  }
}

TEST_CASE("an estimate is what a run counts") {
  Device device = open_device();
  const Buffer dram = device.allocate(16384);
  const Program program = unrolled_loops(1, dram.address());
  CHECK(sim::estimate({}, program).values == device.run(program).counters.values);
}
