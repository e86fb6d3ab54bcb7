#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/sim/datapath.hpp"

using namespace vtakit;

namespace {

constexpr uint32_t kDepth = 64;

Config with_blocks(int log_batch, int log_block) {
  const int log_lanes = log_batch + log_block;
  return {log_batch, log_block, 10, log_lanes + 6, 2 * log_block + 6, log_lanes + 8};
}

// Does the same random things to two datapaths.
void exercise(const Config& config, sim::Datapath& a, sim::Datapath& b) {
  std::mt19937 random(3);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  auto dram =
      test::random_values<int8_t>(size_t{kDepth} * config.largest_element_bytes() + 1, random);
  const auto load = [&](const Transfer& transfer) {
    const sim::HostRows rows{reinterpret_cast<std::byte*>(dram.data() + 1),
                             size_t{transfer.x_stride} * config.element_bytes(transfer.memory)};
    for (sim::Datapath* datapath : {&a, &b}) datapath->load(transfer, rows);
  };
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc})
    load({memory, 0, 0, 1, kDepth, kDepth});

  for (uint32_t i = 0; i < 60; ++i) {
    const std::array memories{Memory::Inp, Memory::Wgt, Memory::Acc, Memory::Acc8Bit};
    load({memories[i % 4],
          below(20),
          0,
          below(3),
          1 + below(3),
          below(5),
          {below(2), below(2), below(2), below(2)}});
    std::vector<MicroOp> uops(1 + below(3));
    for (MicroOp& uop : uops) uop = {below(4), below(16), below(16)};
    const auto loop = [&](uint32_t most) {
      return Loop{1 + below(most), below(3), below(3), below(2)};
    };
    const LoopNest nest{0, uint32_t(uops.size()), loop(i % 3 == 0 ? 1 : 19), loop(3)};
    const Alu alu{nest, AluOp(i % 5), below(2) == 0, int32_t(below(80)) - 40};
    for (sim::Datapath* datapath : {&a, &b}) {
      datapath->gemm({nest, i % 16 == 15}, uops);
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
  a.store({Memory::Out, 1, 0, 2, 3}, {stored[0].data(), size_t{4} * config.lanes()});
  b.store({Memory::Out, 1, 0, 2, 3}, {stored[1].data(), size_t{4} * config.lanes()});
  CHECK((stored[0] == stored[1]));
}

}  // namespace

TEST_CASE("every instruction set's kernels equal the reference") {
  for (const std::string& target : sim::simd_targets()) {
    for (const auto& [log_batch, log_block] : {std::pair{0, 4}, {2, 3}, {0, 3}, {1, 5}, {0, 6}}) {
      INFO(target << ", LOG_BATCH " << log_batch << ", LOG_BLOCK " << log_block);
      const Config config = with_blocks(log_batch, log_block);
      exercise(config, *sim::make_reference_datapath(config),
               *sim::make_simd_datapath(config, target));
    }
  }
}

TEST_CASE("the most negative product is exact") {
  std::vector<std::byte> lowest(256, std::byte{0x80});
  const std::array uops{MicroOp{}};
  for (const std::string& target : sim::simd_targets()) {
    const auto datapath = sim::make_simd_datapath({}, target);
    for (const Memory memory : {Memory::Inp, Memory::Wgt})
      datapath->load({memory, 0, 0, 1, 1}, {lowest.data()});
    datapath->gemm({{0, 1, {3}}}, uops);
    CHECK(datapath->peek(Memory::Acc, 0) == std::vector<int32_t>(16, 3 * 16 * 128 * 128));
  }
}
