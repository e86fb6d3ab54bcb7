// Each of these went wrong on upstream's hardware for one of its users.

#include "rig.hpp"

namespace vtakit::test {
namespace {

constexpr size_t kLanes = 16;

// Sends bytes through the accumulators to `offset` elements into a buffer, and checks all of it.
void check_store(Rig& rig, uint32_t elements, uint32_t offset) {
  const auto values = noise<int8_t>(elements * kLanes);
  auto expected = noise<int8_t>((offset + elements + 4) * kLanes, 2);
  const Buffer& out = rig.place(expected);
  Store store = rig.store(0, out);
  store.dram_base += offset;
  store.x_size = elements;

  rig.run(
      {{rig.load(Memory::Acc8Bit, 0, values), {.push_next = true}}, {store, {.pop_prev = true}}});
  std::ranges::copy(values, &expected[offset * kLanes]);
  CHECK(out.read<int8_t>() == expected);
}

// Loads micro-ops from `offset` words into a page, and checks them and their neighbours.
void check_uop_load(Rig& rig, uint32_t sram_base, uint32_t count, uint32_t offset) {
  const auto before = noise<int32_t>(sram_base + count + 2, 2);
  const auto words = noise<int32_t>(offset + count);
  Load load = rig.load(Memory::Uop, sram_base, words);
  load.dram_base += offset;
  load.x_size = count;

  rig.run({{rig.load(Memory::Uop, 0, before)}, {load}});
  for (uint32_t i = 0; i < before.size(); ++i) {
    const bool inside = i >= sram_base && i < sram_base + count;
    REQUIRE(rig.platform->peek(Memory::Uop, i) ==
            Lanes{inside ? words[offset + i - sram_base] : before[i]});
  }
}

TEST_CASE("No write beat is repeated when WREADY drops") {
  Rig rig(any_core(), any_stalls());
  check_store(rig, 500, 0);
}

TEST_CASE("Bursts are cut at a 4 KiB page") {
  Rig rig(any_core(), any_stalls());
  check_store(rig, 9, 253);
  check_uop_load(rig, 0, 20, 1019);
}

TEST_CASE("A gap before the last read beat loses nothing") {
  // A quarter of all beats come late, so among 300 bursts many last ones do.
  Rig rig(any_core(), 1);
  const auto weights = noise<int8_t>(size_t{150} * 256);
  rig.run({{rig.load(Memory::Wgt, 0, weights)}});
  for (uint32_t i = 0; i < 150; ++i) {
    REQUIRE(rig.platform->peek(Memory::Wgt, i) == element(weights, i, 256));
  }
}

TEST_CASE("A padded row may be longer than one burst") {
  constexpr uint32_t kRows = 3;
  constexpr uint32_t kColumns = 37;
  constexpr uint32_t kStride = 40;
  constexpr Padding kPad{.top = 1, .bottom = 2, .left = 3, .right = 1};
  const Memory memory = GENERATE(Memory::Inp, Memory::Wgt, Memory::Acc8Bit);
  Rig rig(any_core(), any_stalls());
  const size_t size = rig.device.config().element_bytes(memory);
  const auto values = noise<int8_t>(size_t{kRows} * kStride * size);
  const Load load{{.memory = memory,
                   .dram_base = rig.first(rig.place(values), memory),
                   .y_size = kRows,
                   .x_size = kColumns,
                   .x_stride = kStride,
                   .pad = kPad}};

  rig.run({{rig.load(memory, 0, noise<int8_t>(load.sram_count() * size, 2))}, {load}});
  for (uint32_t i = 0; i < load.sram_count(); ++i) {
    const uint32_t row = i / load.padded_width() - kPad.top;  // Both wrap in the top left padding.
    const uint32_t column = i % load.padded_width() - kPad.left;
    const bool data = row < kRows && column < kColumns;
    REQUIRE(rig.platform->peek(memory, i) ==
            (data ? element(values, row * kStride + column, size) : Lanes(size)));
  }
}

TEST_CASE("One load brings 513 micro-ops") {
  Rig rig(any_core(), any_stalls());
  check_uop_load(rig, 0, 513, 0);
}

TEST_CASE("Micro-ops load to an odd sram_base with an even count") {
  Rig rig(any_core(), any_stalls());
  check_uop_load(rig, 3, 6, GENERATE(0U, 1U, 3U));
}

TEST_CASE("The shortest write survives stalls") {
  // One beat on a 128-bit bus, two on 64 bits.
  Rig rig(any_core(), any_stalls());
  for (uint32_t offset = 0; offset < 40; ++offset) check_store(rig, 1, offset);
}

TEST_CASE("A STORE right after a GEMM of one micro-op sees its result") {
  Rig rig(any_core(), any_stalls());
  const Buffer& out = rig.place(std::vector<int8_t>(kLanes));
  rig.run(
      {{rig.load(0, {MicroOp{}})},
       {rig.load(Memory::Acc, 0, Lanes(kLanes, 5))},
       {rig.load(Memory::Inp, 0, std::vector<int8_t>(kLanes, 2))},
       {rig.load(Memory::Wgt, 0, std::vector<int8_t>(kLanes * kLanes, -3)), {.push_next = true}},
       {Gemm{{.uop_end = 1}}, {.pop_prev = true, .push_next = true}},
       {rig.store(0, out), {.pop_prev = true}}});
  CHECK(out.read<int8_t>() == std::vector<int8_t>(kLanes, 5 - 16 * 2 * 3));
}

TEST_CASE("A second run is not done while its slow first load goes on") {
  Rig rig(any_core(), any_stalls());
  rig.run({});
  REQUIRE(rig.platform->read_register(reg::kDone) == 1);

  const auto weights = noise<int8_t>(size_t{100} * 256);
  rig.launch(
      {{rig.load(Memory::Wgt, 0, weights), {.push_next = true}}, {Finish{}, {.pop_prev = true}}});
  CHECK(rig.platform->read_register(reg::kDone) == 0);
  for (int polls = 0; rig.platform->read_register(reg::kDone) == 0; ++polls) REQUIRE(polls < 9999);
  CHECK(rig.platform->peek(Memory::Wgt, 99) == element(weights, 99, 256));
}

}  // namespace
}  // namespace vtakit::test
