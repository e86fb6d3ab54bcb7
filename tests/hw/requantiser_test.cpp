// The STORE that requantises, against vtakit/isa/requantiser.hpp, on every core of this build.

#include "vtakit/isa/requantiser.hpp"

#include <cstring>

#include "rig.hpp"
#include "vtakit/isa/timing.hpp"

namespace vtakit::test {
namespace {

constexpr uint32_t kAccumulators = 64;

// Draws contents for the buffers, such that many results are not clamped and many are halves.
class Operands {
 public:
  Operands(const Config& config, uint32_t seed) : config_(config), random_(seed) {
    // The unused bits of each record keep this noise.
    records = random_values<requantiser::Record>(config.depth(Memory::Param), random_);
    for (uint32_t i = 0; i < config.table_index(); ++i) {
      records[i] = draw_channel().pack() | records[i] << 55;
    }
    if (seed % 4 != 0) std::ranges::copy(draw_settings().pack(), records.end() - 2);
    accumulators.resize(size_t{kAccumulators} * config.lanes());
    for (int32_t& accumulator : accumulators) accumulator = of_bits(1 + below(32));
  }

  // What a STORE leaves in a buffer that held `bytes`, if it starts `skipped` elements into it.
  std::vector<int8_t> after(const Store& store, uint32_t skipped, std::vector<int8_t> bytes) const {
    const uint32_t lanes = config_.lanes();
    for (uint32_t y = 0; y < store.y_size; ++y) {
      for (uint32_t x = 0; x < store.x_size; ++x) {
        for (uint32_t lane = 0; lane < lanes; ++lane) {
          bytes.at((skipped + y * store.x_stride + x) * lanes + lane) = byte_of(store, y, x, lane);
        }
      }
    }
    return bytes;
  }

  uint32_t below(uint32_t limit) { return uint32_t(random_() % limit); }

  std::vector<requantiser::Record> records;
  std::vector<int32_t> accumulators;

 private:
  int8_t byte_of(const Store& store, uint32_t y, uint32_t x, uint32_t lane) const {
    const auto accumulator = [&](uint32_t first) {
      return accumulators.at((first + y * store.x_size + x) * config_.lanes() + lane);
    };
    if (!store.requantise) return int8_t(accumulator(store.sram_base));

    const Requantise& how = *store.requantise;
    const auto settings = requantiser::Settings::unpack(records.end()[-2], records.end()[-1]);
    const auto channel = requantiser::Channel::unpack(
        records.at(how.scales_at(y, x) * config_.block() + lane % config_.block()));
    int8_t value = channel(accumulator(store.sram_base), settings.narrow);
    if (how.addend) value = settings.addition(value, int8_t(accumulator(*how.addend)));
    if (!how.uses_table) return value;
    requantiser::Table table;
    std::memcpy(table.data(), &records[config_.table_index()], sizeof table);
    return table.at(size_t(value + 128));
  }

  // A signed number of so many bits. Half of them end in zeros, and some are the least or greatest.
  int32_t of_bits(uint32_t bits) {
    if (below(16) == 0) return (below(2) == 0 ? INT32_MIN : INT32_MAX) >> (32 - bits);
    const int32_t value = int32_t(random_()) >> (32 - bits);
    return below(2) == 0 ? value : value & -(1 << below(std::min(bits, 31U)));
  }

  requantiser::Channel draw_channel() {
    return {.bias = below(2) == 0 ? 0 : of_bits(1 + below(24)),
            .multiplier = of_bits(below(2) == 0 ? 18 : 1 + below(18)),
            .shift = int32_t(below(1 + below(32))),
            .zero = of_bits(1 + below(8))};
  }

  requantiser::Settings draw_settings() {
    const auto narrowing = [&] {
      return requantiser::Narrowing{Rounding(below(4)), -128 + int32_t(below(2) * below(64)),
                                    127 - int32_t(below(2) * below(64))};
    };
    const auto factor = [&] { return below(2) == 0 ? of_bits(19) : of_bits(3) << 16; };
    return {narrowing(), {factor(), factor(), of_bits(7) << 17, of_bits(8), narrowing()}};
  }

  Config config_;
  std::mt19937 random_;
};

TEST_CASE("A STORE requantises as the records say, and plain ones come between") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const uint32_t seed = GENERATE(range(0U, 40U));
  INFO(name(design.core) << ", seed " << seed);
  Rig rig(hw::make_rtl(design, {.stall_seed = seed % 3 == 0 ? std::nullopt : std::optional(seed),
                                .power_up_seed = seed}));
  Operands operands(design.config, seed);
  rig.run({{rig.load(Memory::Param, 0, operands.records)},
           {rig.load(Memory::Acc, 0, operands.accumulators)}});

  const auto before = noise<int8_t>(size_t{kAccumulators} * design.config.lanes());
  Instructions stores;
  std::vector<std::pair<const Buffer*, std::vector<int8_t>>> expected;
  for (int i = 0; i < 20; ++i) {
    const Buffer& buffer = rig.place(before);
    const uint32_t skipped = operands.below(8);
    Store store = rig.store(operands.below(24), buffer);
    store.dram_base += skipped;
    store.y_size = 1 + operands.below(4);
    store.x_size = 1 + operands.below(10);
    store.x_stride = store.x_size + operands.below(3);
    if (operands.below(5) != 0) {
      store.requantise = {
          .scales = operands.below(23),
          .step = ScalesStep(operands.below(3)),
          .addend = operands.below(2) == 0 ? std::nullopt : std::optional(operands.below(24)),
          .uses_table = operands.below(3) == 0};
    }
    stores.push_back({store});
    expected.emplace_back(&buffer, operands.after(store, skipped, before));
  }
  rig.run(stores);
  for (const auto& [buffer, bytes] : expected) CHECK(buffer->read<int8_t>() == bytes);
}

TEST_CASE("The parameter buffer holds what was loaded, padding included") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  Rig rig(design, any_stalls());
  const uint32_t depth = design.config.depth(Memory::Param);
  auto halves = noise<int32_t>(size_t{2} * depth);
  Load padded = rig.load(Memory::Param, depth - 4, std::vector<int32_t>{5, 6});
  padded.pad = {.left = 1, .right = 1};
  const Counters counters = rig.run({{rig.load(Memory::Param, 0, halves)}, {padded}}).counters;

  std::ranges::copy(std::array{0, 0, 5, 6, 0, 0}, halves.end() - 8);
  for (uint32_t i = 0; i < depth; ++i) {
    REQUIRE(rig.platform->peek(Memory::Param, i) == element(halves, i, 2));
  }
  CHECK(counters[Counter::AccLoadBytes] == 8 * (depth + 1));
}

TEST_CASE("Requantising delays a STORE, and slows it only where an addend finds no free cycle") {
  const Design design = GENERATE(from_range(hw::rtl_designs()));
  const bool adds = GENERATE(false, true);
  Rig rig(design);
  Store store = rig.store(0, rig.place(std::vector<int8_t>(size_t{40} * design.config.lanes())));
  store.requantise = {.addend = adds ? std::optional(1U) : std::nullopt};
  const Counters counters = rig.run({{store}}).counters;

  const uint32_t beats = 40 * timing::element_beats(design, Memory::Out);
  const uint64_t cycles = rig.retired[0].end - 1 - rig.retired[0].start;
  CHECK(cycles == 4 + timing::kRequantiserLatency + design.memory_latency +
                      beats * timing::cycles_per_store_beat(design, adds));
  CHECK(counters[Counter::StoreMemoryWait] == cycles - 1 - beats);
  CHECK(counters[Counter::OutStoreBytes] == 40 * design.config.lanes());
}

}  // namespace
}  // namespace vtakit::test
