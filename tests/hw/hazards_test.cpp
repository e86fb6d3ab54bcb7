// Loops over a handful of accumulators, so that nearly every micro-op depends on one just ahead.

#include "rig.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit::test {
namespace {

constexpr uint32_t kUops = 8;
constexpr uint32_t kElements = 32;  // The highest index is 3 + 2 x 4 x 3.

// The accumulators after each instruction of a seeded program.
std::vector<Lanes> history(std::shared_ptr<SimulatedPlatform> platform, uint32_t seed) {
  Rig rig(std::move(platform));
  const Config config = rig.device.config();
  std::mt19937 random(seed);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  const auto loop = [&] {
    return Loop{
        .count = 1 + below(5), .dst = below(4), .src = below(2) * below(4), .wgt = below(2)};
  };
  const auto fill = [&](Memory memory) {
    const size_t bytes = size_t{kElements} * config.element_bytes(memory);
    return rig.load(memory, 0, random_values<int8_t>(bytes, random));
  };

  std::vector<MicroOp> uops(kUops);
  for (MicroOp& uop : uops) uop = {.dst = below(4), .src = below(4), .wgt = below(4)};
  rig.run({{rig.load(0, uops)}, {fill(Memory::Inp)}, {fill(Memory::Wgt)}});

  Instructions program;
  for (int i = 0; i < 60; ++i) {
    // Eight-bit values make shifts of every kind.
    if (i % 2 == 0) program.push_back({fill(below(2) == 0 ? Memory::Acc : Memory::Acc8Bit)});
    const uint32_t first = below(kUops - 2);
    const LoopNest nest{.uop_begin = first,
                        .uop_end = first + 1 + below(2) * below(3),
                        .outer = loop(),
                        .inner = loop()};
    if (below(3) == 0) {
      program.push_back({Gemm{nest, /*reset=*/below(4) == 0}});
    } else {
      Alu alu{nest, AluOp(below(5)), /*use_imm=*/below(3) == 0, /*imm=*/int32_t(below(80)) - 40};
      alu.outer.wgt = alu.inner.wgt = 0;
      program.push_back({alu});
    }
  }

  std::vector<Lanes> states;
  for (const Instruction& instruction : program) {
    rig.run({instruction});
    for (uint32_t i = 0; i < kElements; ++i) states.push_back(rig.platform->peek(Memory::Acc, i));
  }
  return states;
}

TEST_CASE("Forwarding, held sources and pairing give the results of strict order") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const uint32_t seed = GENERATE(range(0U, 25U));
  const auto expected = history(std::make_shared<sim::Model>(design), seed);
  const auto actual = history(hw::make_rtl(design, {}), seed);

  REQUIRE(actual.size() == expected.size());
  const auto wrong = size_t(std::ranges::mismatch(actual, expected).in1 - actual.begin());
  INFO(name(design.core) << ", seed " << seed << ", instruction " << wrong / kElements << ", acc["
                         << wrong % kElements << "]");
  CHECK(wrong == actual.size());
}

}  // namespace
}  // namespace vtakit::test
