// The extension's three smaller additions, on every core of this build.

#include "rig.hpp"

namespace vtakit::test {
namespace {

TEST_CASE("A GEMM assigns its products, or keeps the greatest, in a plain one's time") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const Combine combine = GENERATE(Combine::Assign, Combine::Max);
  const size_t lanes = design.config.lanes();
  const size_t block = design.config.block();
  const auto inputs = noise<int8_t>(8 * lanes, 1);
  const auto weights = noise<int8_t>(block * block, 2);
  const auto small = noise<int16_t>(4 * lanes, 3);
  Lanes expected(small.begin(), small.end());
  Rig rig(design);
  rig.run({{rig.load(0, {MicroOp{}})},
           {rig.load(Memory::Inp, 0, inputs)},
           {rig.load(Memory::Wgt, 0, weights)},
           {rig.load(Memory::Acc, 0, expected)}});

  // The maximum meets each destination twice running.
  const uint32_t taps = combine == Combine::Max ? 2 : 1;
  Gemm gemm{{.uop_end = 1,
             .outer = {.count = 4, .dst = 1, .src = taps},
             .inner = {.count = taps, .src = 1}}};
  gemm.combine = combine;
  const Counters counters = rig.run({{gemm}}).counters;

  for (size_t step = 0; step < size_t{4} * taps; ++step) {
    for (size_t lane = 0; lane < lanes; ++lane) {
      int32_t product = 0;
      for (size_t i = 0; i < block; ++i) {
        product +=
            inputs[step * lanes + lane / block * block + i] * weights[lane % block * block + i];
      }
      int32_t& accumulator = expected[step / taps * lanes + lane];
      accumulator = combine == Combine::Max ? std::max(accumulator, product) : product;
    }
  }
  for (uint32_t i = 0; i < 4; ++i) {
    CHECK(rig.platform->peek(Memory::Acc, i) == element(expected, i, lanes));
  }
  gemm.combine = Combine::Add;
  CHECK(rig.run({{gemm}}).counters == counters);
}

TEST_CASE("A filled LOAD frames its inputs with the fill, and the next LOAD with zeros again") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const size_t lanes = design.config.lanes();
  const auto inputs = noise<int8_t>(2 * lanes);
  Rig rig(design, any_stalls());
  Load load = rig.load(Memory::Inp, 0, inputs);
  load.pad = {.top = 2, .bottom = 1, .left = 1, .right = 2};

  for (const std::optional<int8_t> fill : {std::optional<int8_t>(-77), std::optional<int8_t>()}) {
    load.fill = fill;
    rig.run({{load}});
    for (uint32_t i = 0; i < 20; ++i) {
      const bool is_data = i == 11 || i == 12;
      CHECK(rig.platform->peek(Memory::Inp, i) ==
            (is_data ? element(inputs, i - 11, lanes) : Lanes(lanes, fill.value_or(0))));
    }
  }
}

TEST_CASE("Diagonals replace whole weight elements") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const size_t block = design.config.block();
  const auto diagonals = noise<int8_t>(3 * block);
  Rig rig(design, any_stalls());
  Load load = rig.load(Memory::Diagonal, 0, diagonals);
  load.pad = {.left = 1};
  const RunResult result =
      rig.run({{rig.load(Memory::Wgt, 0, noise<int8_t>(4 * block * block))}, {load}, {load}});

  for (uint32_t i = 0; i < 4; ++i) {
    Lanes expected(block * block);
    for (size_t row = 0; row < block && i != 0; ++row) {
      expected[row * (block + 1)] = int32_t{diagonals[(i - 1) * block + row]};
    }
    CHECK(rig.platform->peek(Memory::Wgt, i) == expected);
  }
  CHECK(result.counters[Counter::WgtLoadBytes] == (4 * block + 3 + 3) * block);
}

TEST_CASE("The load module runs a LOAD of diagonals, unless it only moves tokens") {
  Rig rig(any_core());
  rig.run({{rig.load(Memory::Diagonal, 0, noise<int8_t>(16))}});
  CHECK(rig.retired.front().module == Module::Load);
  rig.retired.clear();
  rig.run({only_tokens(Memory::Diagonal, {})});
  CHECK(rig.retired.front().module == Module::Compute);
}

}  // namespace
}  // namespace vtakit::test
