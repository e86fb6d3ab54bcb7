#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/sim/datapath.hpp"
#include "vtakit/sim/estimate.hpp"

using namespace vtakit;

namespace {

// Loads and products in turn, through `halves` parts of the input buffer.
uint64_t pipeline_cycles(uint32_t halves) {
  Builder b;
  b.load(Memory::Wgt, 0, {0});
  b.reset(Range{0, 500});
  for (uint32_t i = 0; i < 20; ++i) {
    const uint32_t half = i % halves * 1024;
    b.load(Memory::Inp, half, {0, 500});
    b.gemm({.uops = {{.src = half}},
            .outer = {.count = 2},
            .inner = {.count = 500, .dst = 1, .src = 1}});
  }
  return sim::estimate({}, b.finish()).cycles();
}

}  // namespace

TEST_CASE("double-buffered code overlaps") {
  CHECK(pipeline_cycles(1) > 40'000);
  CHECK(pipeline_cycles(2) < 22'000);
}

TEST_CASE("a built program computes what it would in program order") {
  constexpr uint32_t kElements = 24;
  constexpr uint32_t kBytes = 4096;
  const Config config{.log_uop_bytes = 5};  // Eight micro-ops, so that kernels are often reloaded.
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
    Device device = open_device({.design = {config}});
    std::vector<int8_t> expected = test::random_values<int8_t>(2 * kBytes, random);
    const Buffer dram = device.upload(expected);
    const auto in_order = sim::make_reference_datapath(config);
    Builder b(config);

    const auto move = [&](Memory memory, uint32_t index, uint32_t width, uint32_t height) {
      const uint32_t size = config.element_bytes(memory);
      const uint32_t offset = width == kElements ? 0 : below(kBytes / 4 / size) * size;
      const Tile tile{dram.address() + offset, width, height, width + below(2)};
      const Transfer transfer{memory, index, 0, height, width};
      const sim::HostRows rows{reinterpret_cast<std::byte*>(&expected[offset]),
                               size_t{*tile.stride} * size};
      memory == Memory::Out ? b.store(tile, index) : b.load(memory, index, tile);
      memory == Memory::Out ? in_order->store({transfer}, rows) : in_order->load({transfer}, rows);
    };
    for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc})
      move(memory, 0, kElements, 1);
    for (int i = 0; i < 200; ++i) {
      const uint32_t kind = below(8);
      if (kind < 5) move(Memory(1 + kind), below(kElements - 6), 1 + below(3), 1 + below(2));
      if (kind == 5 && below(8) == 0) b.split();
      if (kind < 6) continue;
      Kernel kernel{.inner = {.count = 1 + below(3),
                              .dst = below(3),
                              .src = below(3),
                              .wgt = kind == 6 ? below(3) : 0}};
      for (uint32_t n = 1 + below(3); n != 0; --n)
        kernel.uops.push_back({below(20), below(20), below(20)});
      const LoopNest nest{0, uint32_t(kernel.uops.size()), {}, kernel.inner};
      kind == 6 ? b.gemm(kernel) : b.alu(AluOp::Add, kernel);
      kind == 6 ? in_order->gemm({nest}, kernel.uops)
                : in_order->alu({nest, AluOp::Add}, kernel.uops);
    }
    device.run(b.finish());  // The model would throw on a race.
    REQUIRE(dram.read<int8_t>() == expected);
  }
}

TEST_CASE("more loads ahead than a token queue holds do not deadlock") {
  Device device = open_device();
  const Buffer dram = device.allocate(4096);
  Builder b;
  b.load(Memory::Wgt, 0, {dram.address()});
  b.reset(Range{0});
  for (uint32_t i = 0; i < 2048; ++i) b.load(Memory::Inp, i, {dram.address()});
  for (uint32_t i = 0; i < 2048; ++i) b.gemm({.uops = {{.src = i}}});
  CHECK(device.run(b.finish()).counters[Counter::GemmOps] == 2048);
}

TEST_CASE("the builder refuses what cannot run, and stays usable") {
  Builder b;
  CHECK_THROWS_WITH(b.load(Memory::Inp, 2047, {0, 2}), ContainsSubstring("inp[2048]"));
  CHECK_THROWS_WITH(b.load(Memory::Wgt, 0, {16}), ContainsSubstring("not a multiple"));
  CHECK_THROWS_WITH(b.alu(AluOp::Add, Range{0}, Immediate{40000}),
                    ContainsSubstring("imm is 40000"));
  CHECK_THROWS_WITH(b.alu(AluOp::Add, Range{0, 3}, Range{8, 2}), ContainsSubstring("2 source"));
  CHECK(b.size() == 0);
  b.raw({Store{}, {.push_prev = true}});
  CHECK(tokens_of(b.finish().instructions[0]).push_prev);
}
