// Compares the model's NEON kernels with its scalar reference, on random programs.

#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "vtakit/driver/device.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/sim/datapath.hpp"
#include "vtakit/sim/model.hpp"

namespace {

using namespace vtakit;

constexpr uint32_t kElements = 64;

// Records that bring sums of a few products to a byte.
std::vector<requantiser::Record> random_records(const Config& config, std::mt19937& random) {
  using namespace requantiser;
  const auto around_zero = [&](int bits) { return int32_t(random()) >> (32 - bits); };
  std::vector<Record> records(config.depth(Memory::Param));
  for (Record& record : records) {
    record =
        Channel{around_zero(12), around_zero(6) * 4096, int32_t(4 + random() % 12), around_zero(5)}
            .pack();
  }
  const Addition addition{
      around_zero(19), around_zero(19), around_zero(22), 1, {Rounding(random() % 4)}};
  std::ranges::copy(Settings{{Rounding(random() % 4)}, addition}.pack(), records.end() - 2);
  return records;
}

// Every accumulator at the end: each of its bytes, and requantised in four ways.
std::vector<int8_t> results(const Config& config, uint32_t seed, Values values) {
  Device device(std::make_shared<sim::Model>(Design{config}, SimulationOptions{.values = values}));
  std::mt19937 random(seed);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  std::vector<int8_t> bytes(kElements * config.largest_element_bytes());
  std::ranges::generate(bytes, [&] { return int8_t(below(4) == 0 ? -128 : random()); });
  const Buffer data = device.upload(bytes);
  const uint32_t plane = kElements * config.lanes();
  const Buffer out = device.allocate(8 * plane);
  const Buffer records = device.upload(random_records(config, random));

  Builder builder(config);
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc}) {
    builder.load(memory, 0, {data.address(), kElements});
  }
  builder.load(Memory::Acc8Bit, below(32), {data.address(), 8});
  builder.load(Memory::Param, 0, {records.address(), config.depth(Memory::Param)});
  builder.load_filled(below(32), {data.address(), 4}, {.left = 2}, int8_t(random()));
  if (seed % 2 == 0) builder.load(Memory::Diagonal, 0, {data.address(), 32 + below(32)});
  builder.gemm({.uops = {MicroOp{}}, .inner = {32, 1, 1, 1}}, Combine::Assign);
  for (int i = 0; i < 8; ++i) {
    const auto loop = [&] {
      return Loop{.count = 1 + below(9), .dst = below(3), .src = below(3), .wgt = below(2)};
    };
    Kernel kernel{.uops = std::vector<MicroOp>(1 + below(4)), .outer = loop(), .inner = loop()};
    for (MicroOp& uop : kernel.uops) uop = {below(32), below(32), below(32)};
    const auto op = AluOp(below(kAluOpNames.size()));
    if (i % 2 == 0) {
      builder.gemm(kernel, below(3) == 0 ? Combine::Max : Combine::Add);
    } else if (below(2) == 0) {
      builder.alu(op, kernel);
    } else {
      builder.alu(op, kernel, Immediate{int32_t(below(81)) - 40});
    }
  }
  for (uint32_t way = 0; way < 4; ++way) {
    const Requantise how{way, ScalesStep(below(3)), way % 2 == 0 ? std::nullopt : std::optional(0U),
                         way >= 2};
    builder.store({out.address() + (4 + way) * plane, 8, kElements / 8}, 0, how);
  }
  for (uint32_t byte = 0; byte < 4; ++byte) {
    builder.store({out.address() + byte * plane, kElements}, 0);
    builder.alu(AluOp::Shr, Range{0, kElements}, Immediate{8});
  }
  device.run(builder.finish());
  return out.read<int8_t>();
}

}  // namespace

int main() {
  constexpr uint32_t kSeeds = 40;
  const std::vector<std::string> targets = sim::simd_targets();
  if (!targets.front().starts_with("NEON")) {
    fmt::print(stderr, "the model would not use NEON here, but {}\n", fmt::join(targets, ", "));
    return 1;
  }
  const std::array configs{
      Config{}, Config{.log_batch = 2, .log_block = 3, .log_wgt_bytes = 16},
      Config{.log_block = 5, .log_inp_bytes = 16, .log_wgt_bytes = 20, .log_acc_bytes = 18}};
  for (const Config& config : configs) {
    for (uint32_t seed = 0; seed < kSeeds; ++seed) {
      if (results(config, seed, Values::Simd) == results(config, seed, Values::Scalar)) continue;
      fmt::print(stderr, "{}x{}, seed {}: NEON differs\n", config.batch(), config.block(), seed);
      return 1;
    }
  }
  fmt::print("NEON equals the reference on {} programs\n", configs.size() * kSeeds);
  return 0;
}
