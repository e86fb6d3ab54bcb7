#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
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
  const auto load = [&](const Transfer& transfer) {
    const sim::HostRows rows{reinterpret_cast<std::byte*>(dram.data() + 1),
                             size_t{transfer.x_stride} * config.element_bytes(transfer.memory)};
    for (sim::Datapath* datapath : {&a, &b}) datapath->load(transfer, rows);
  };
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc})
    load({.memory = memory, .y_size = 1, .x_size = kDepth, .x_stride = kDepth});

  for (uint32_t i = 0; i < 60; ++i) {
    const std::array memories{Memory::Inp, Memory::Wgt, Memory::Acc, Memory::Acc8Bit};
    load({.memory = memories[i % 4],
          .sram_base = below(20),
          .y_size = below(3),
          .x_size = 1 + below(3),
          .x_stride = below(5),
          .pad = {below(2), below(2), below(2), below(2)}});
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
    for (sim::Datapath* datapath : {&a, &b}) {
      datapath->gemm({nest, reset}, uops);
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
  const Transfer store{.memory = Memory::Out, .sram_base = 1, .y_size = 2, .x_size = 3};
  a.store(store, {stored[0].data(), size_t{4} * config.lanes()});
  b.store(store, {stored[1].data(), size_t{4} * config.lanes()});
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
      datapath->load({.memory = memory, .y_size = 1, .x_size = 1}, {lowest.data()});
    datapath->gemm({{.uop_end = 1, .outer = {.count = 3}}}, uops);
    CHECK(datapath->peek(Memory::Acc, 0) == std::vector<int32_t>(16, 3 * 16 * 128 * 128));
  }
}
