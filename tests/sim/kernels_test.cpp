#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/sim/datapath.hpp"

using namespace vtakit;

namespace {

constexpr uint32_t kDepth = 64;

Config with_blocks(int log_batch, int log_block) {
  const int log_lanes = log_batch + log_block;
  return {.log_batch = log_batch,
          .log_block = log_block,
          .log_uop_bytes = 10,
          .log_inp_bytes = log_lanes + 6,
          .log_wgt_bytes = 2 * log_block + 6,
          .log_acc_bytes = log_lanes + 8};
}

// Does the same random things to two datapaths.
void exercise(const Config& config, sim::Datapath& a, sim::Datapath& b) {
  std::mt19937 random(3);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  auto dram =
      test::random_values<int8_t>(size_t{kDepth} * config.largest_element_bytes() + 1, random);
  const auto load = [&](const Load& transfer) {
    const sim::HostRows rows{reinterpret_cast<std::byte*>(dram.data() + 1),
                             size_t{transfer.x_stride} * config.element_bytes(transfer.memory)};
    for (sim::Datapath* datapath : {&a, &b}) datapath->load(transfer, rows);
  };
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc})
    load({{.memory = memory, .y_size = 1, .x_size = kDepth, .x_stride = kDepth}});

  for (uint32_t i = 0; i < 120; ++i) {
    const std::array memories{Memory::Inp, Memory::Wgt, Memory::Acc, Memory::Acc8Bit};
    if (i >= 60 && i % 8 == 2) load({{.memory = Memory::Diagonal, .y_size = 1, .x_size = kDepth}});
    const Memory memory = i % 16 == 8 ? Memory::Diagonal : memories[i % 4];
    load({{.memory = memory,
           .sram_base = below(20),
           .y_size = below(3),
           .x_size = 1 + below(3),
           .x_stride = below(5),
           .pad = {below(2), below(2), below(2), below(2)}},
          memory == Memory::Inp ? std::optional(int8_t(random())) : std::nullopt});
    std::vector<MicroOp> uops(1 + below(3));
    for (MicroOp& uop : uops) uop = {below(4), below(16), below(16)};
    const auto loop = [&](uint32_t most) {
      return Loop{.count = 1 + below(most), .dst = below(3), .src = below(3), .wgt = below(2)};
    };
    const LoopNest nest{
        .uop_end = uint32_t(uops.size()), .outer = loop(i % 3 == 0 ? 1 : 19), .inner = loop(3)};
    const bool use_imm = below(2) == 0;
    const bool reset = i % 16 == 15;
    const Alu alu{nest, AluOp(i % 5), use_imm, int32_t(below(80)) - 40};
    std::vector<Range> destinations;
    footprint(nest, uops, Operand::Dst, destinations);
    Combine combine = reset || below(2) == 0 ? Combine::Add : Combine::Max;
    if (!reset && !repeats_destination(nest, destinations) && below(2) == 0)
      combine = Combine::Assign;
    for (sim::Datapath* datapath : {&a, &b}) {
      datapath->gemm({nest, reset, combine}, uops);
      if (i % 2 == 0) datapath->alu(alu, uops);
    }
    uint32_t index = 0;
    while (index < kDepth && a.peek(Memory::Acc, index) == b.peek(Memory::Acc, index)) ++index;
    REQUIRE(index == kDepth);
  }
  for (const Memory buffer : {Memory::Inp, Memory::Wgt})
    CHECK(a.peek(buffer, 17) == b.peek(buffer, 17));

  std::array<std::vector<std::byte>, 2> stored;
  stored.fill(std::vector<std::byte>(size_t{8} * config.lanes()));
  const Store store{{.memory = Memory::Out, .sram_base = 1, .y_size = 2, .x_size = 3}};
  a.store(store, {stored[0].data(), size_t{4} * config.lanes()});
  b.store(store, {stored[1].data(), size_t{4} * config.lanes()});
  CHECK((stored[0] == stored[1]));
}

// Values of every size, with many trailing zeros and many at the limits: ties and saturation.
int32_t edgy(int bits, std::mt19937& random) {
  const int32_t any = int32_t(random()) >> (32 - bits);
  switch (random() % 6) {
    case 0: return int32_t(random() % 2 == 0 ? INT32_MIN : INT32_MAX) >> (32 - bits);
    case 1: return any;
    case 2: return any >> random() % bits;
    default: return (int32_t(random() % 16) - 8) << random() % (bits - 3);
  }
}

// Returns how many of the bytes lay strictly inside the clamp.
size_t requantise_alike(const Config& config, sim::Datapath& a, sim::Datapath& b, uint32_t seed) {
  using namespace requantiser;
  std::mt19937 random(seed);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  std::vector<int32_t> sums(size_t{kDepth} * config.lanes());
  for (int32_t& sum : sums) sum = edgy(std::array{8, 12, 24, 32}[below(4)], random);
  std::vector<Record> records(config.depth(Memory::Param));
  for (Record& record : records) {
    const Channel channel{edgy(below(2) == 0 ? 8 : kBiasBits, random),
                          edgy(kMultiplierBits, random), int32_t(below(below(2) == 0 ? 8 : 32)),
                          edgy(8, random) / 2};
    record = channel.pack() | Record{random()} << 55;
  }
  const auto narrowing = [&] {
    if (below(4) != 0) return Narrowing{Rounding(below(4))};
    return Narrowing{Rounding(below(4)), edgy(8, random), edgy(8, random)};
  };
  const int factor_bits = below(4) == 0 ? kFactorBits : kFactorPoint + 1;
  const Settings settings{narrowing(),
                          {edgy(factor_bits, random), edgy(factor_bits, random),
                           edgy(factor_bits + 8, random), edgy(8, random), narrowing()}};
  std::ranges::copy(settings.pack(), &records[config.settings_index()]);

  const Requantise how{below(24), ScalesStep(below(3)),
                       below(2) == 0 ? std::optional(below(15)) : std::nullopt, below(4) == 0};
  const Store store{{Memory::Out, below(15), 0, 1 + below(7), 1 + below(7)}, how};
  const size_t stride = size_t{below(9)} * config.lanes();
  const auto stored_by = [&](sim::Datapath& datapath) {
    datapath.load({{Memory::Acc, 0, 0, 1, kDepth}}, {reinterpret_cast<std::byte*>(sums.data())});
    for (const Range part : {Range{5, uint32_t(records.size()) - 5}, Range{0, 5}}) {
      datapath.load({{Memory::Param, part.first, 0, 1, part.count}},
                    {reinterpret_cast<std::byte*>(&records[part.first])});
    }
    std::vector<int8_t> bytes(size_t{kDepth} * config.lanes(), INT8_MIN);
    datapath.store(store, {reinterpret_cast<std::byte*>(bytes.data()), stride});
    return bytes;
  };
  const std::vector<int8_t> expected = stored_by(a);
  CAPTURE(seed);
  REQUIRE((expected == stored_by(b)));
  return size_t(std::ranges::count_if(expected, [](int8_t y) { return y > -128 && y < 127; }));
}

}  // namespace

TEST_CASE("every instruction set's kernels equal the reference") {
  for (const std::string& target : sim::simd_targets()) {
    for (const auto& [log_batch, log_block] : {std::pair{0, 4}, {2, 3}, {0, 3}, {1, 5}, {0, 6}}) {
      INFO(target << ", LOG_BATCH " << log_batch << ", LOG_BLOCK " << log_block);
      const Config config = with_blocks(log_batch, log_block);
      exercise(config, *sim::make_reference_datapath(config),
               *sim::make_simd_datapath(config, target));

      const auto reference = sim::make_reference_datapath(config);
      const auto kernels = sim::make_simd_datapath(config, target);
      size_t inside = 0;
      for (uint32_t seed = 0; seed < 400; ++seed) {
        inside += requantise_alike(config, *reference, *kernels, seed);
      }
      CHECK(inside > 10'000);
    }
  }
}

TEST_CASE("the most negative product is exact") {
  std::vector<std::byte> lowest(256, std::byte{0x80});
  const std::array uops{MicroOp{}};
  for (const std::string& target : sim::simd_targets()) {
    const auto datapath = sim::make_simd_datapath({}, target);
    for (const Memory memory : {Memory::Inp, Memory::Wgt})
      datapath->load({{.memory = memory, .y_size = 1, .x_size = 1}}, {lowest.data()});
    datapath->gemm({{.uop_end = 1, .outer = {.count = 3}}}, uops);
    CHECK(datapath->peek(Memory::Acc, 0) == std::vector<int32_t>(16, 3 * 16 * 128 * 128));
  }
}
