// The extension in the codec and the builder. tests/python/test_extension.py has its arithmetic.

#include <functional>
#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/runtime/backends.hpp"

using namespace vtakit;

namespace {

constexpr Config kConfig;
constexpr uint32_t kOutput = 0x10000;

// Whether the last instruction that `write` adds waits for the store module.
bool waits_for_store(const Requantise& how, const std::function<void(Builder&)>& write) {
  Builder b;
  b.store({.address = kOutput, .width = 2, .height = 3}, 0, how);
  write(b);
  const uint32_t last = b.size() - 1;
  return tokens_of(b.finish().instructions[last]).pop_next;
}

bool reload_waits(const Requantise& how, Memory memory, uint32_t index) {
  return waits_for_store(how, [&](Builder& b) { b.load(memory, index, {0}); });
}

}  // namespace

TEST_CASE("the extension's fields lie where the manual says") {
  const Codec codec(kConfig);
  const auto words = [&](const Instruction& any) { return codec.encode(any).words; };
  using Words = std::array<uint64_t, 2>;
  constexpr uint64_t kOneWide = 1 << 16;

  const Requantise how{.scales = 17, .step = ScalesStep::EachElement, .addend = 0x2001};
  CHECK(words({Store{{.memory = Memory::Out, .x_size = 1}, how}}) ==
        Words{1 | 7 << 7 | 17ULL << 58, kOneWide | 2ULL << 48 | 0x2001ULL << 50});
  CHECK(words({Store{{.memory = Memory::Out, .x_size = 1}, Requantise{.uses_table = true}}}) ==
        Words{1 | 6 << 7 | 1ULL << 63, kOneWide});

  const Padding pad{.top = 5, .bottom = 6, .left = 9, .right = 10};
  CHECK(words({Load{{.memory = Memory::Inp, .x_size = 1, .pad = pad}, -2}}) ==
        Words{7 | 2 << 7 | 5ULL << 58 | 6ULL << 61,
              kOneWide | 0xFEULL << 48 | 9ULL << 56 | 10ULL << 60});

  // But for the opcode, these are a GEMM and a reset.
  const LoopNest loops{.uop_begin = 3, .uop_end = 9, .outer = {2, 3, 4, 5}, .inner = {6, 7, 8, 9}};
  for (const Combine combine : {Combine::Assign, Combine::Max}) {
    Words plain = words({Gemm{loops, combine == Combine::Max}});
    plain[0] += 5 - 2;
    CHECK(words({Gemm{loops, false, combine}}) == plain);
  }
}

TEST_CASE("any bits of the extension decode to what encodes to their fields") {
  const Codec codec(kConfig);
  std::mt19937_64 random(2);
  size_t tried = 0;
  for (int i = 0; i < 2000; ++i) {
    RawInstruction raw{{random(), random()}};
    if (!needs_extension(raw)) continue;
    ++tried;
    const Format format = format_of(raw);
    if (format == Format::Requantise && !store_of(raw).requantise->addend) {
      codec.slots().set(raw, format, Field::Addend, 0);
    }
    const RawInstruction clean = codec.encode(codec.decode(raw));
    REQUIRE(std::ranges::all_of(kFields, [&](const FieldSpec& spec) {
      const Slot slot = codec.slots().slot(format, spec.field);
      return slot.get(clean) == slot.get(raw);
    }));
  }
  CHECK(tried > 500);
}

TEST_CASE("a transfer that only moves tokens means what it did, whatever its memory") {
  const Codec codec(kConfig);
  for (const Memory memory : {Memory::Param, Memory::Diagonal}) {
    const RawInstruction load = codec.encode({Load{{.memory = memory}}});
    const RawInstruction store = codec.encode({Store{{.memory = memory}}});
    CHECK_FALSE(needs_extension(load));
    CHECK_FALSE(needs_extension(store));
    CHECK(module_of(load) == Module::Compute);
    CHECK_FALSE(store_of(store).requantise);
  }
  CHECK(module_of(codec.encode({Load{{.memory = Memory::Diagonal, .x_size = 1}}})) == Module::Load);
  CHECK(module_of(codec.encode({Load{{.memory = Memory::Param, .x_size = 1}}})) == Module::Compute);
}

TEST_CASE("records unpack to what was packed, at the ends of every field") {
  using namespace requantiser;
  for (const Channel& channel :
       {Channel{.bias = -(1 << 23), .multiplier = (1 << 17) - 1, .shift = 31, .zero = -128},
        Channel{.bias = (1 << 23) - 1, .multiplier = -(1 << 17), .shift = 0, .zero = 127}}) {
    CHECK(Channel::unpack(channel.pack()) == channel);
  }
  const Settings settings{.narrow = {Rounding::Up, -128, -1},
                          .addition = {.own = -(1 << 23),
                                       .other = (1 << 23) - 1,
                                       .offset = INT32_MIN,
                                       .zero = -3,
                                       .narrow = {Rounding::Nearest, -5, 127}}};
  CHECK(Settings::unpack(settings.pack()[0], settings.pack()[1]) == settings);
}

TEST_CASE("a load waits for a requantising store exactly where it overwrites what that reads") {
  const uint32_t block = kConfig.block();
  for (const auto& [step, blocks] : {std::pair(ScalesStep::Never, 1U),
                                     {ScalesStep::EachRow, 3U},
                                     {ScalesStep::EachElement, 2U}}) {
    CAPTURE(blocks);
    const Requantise how{.scales = 4, .step = step};
    CHECK_FALSE(reload_waits(how, Memory::Param, 4 * block - 1));
    CHECK(reload_waits(how, Memory::Param, 4 * block));
    CHECK(reload_waits(how, Memory::Param, (4 + blocks) * block - 1));
    CHECK_FALSE(reload_waits(how, Memory::Param, (4 + blocks) * block));
  }
  CHECK(reload_waits({}, Memory::Param, kConfig.settings_index() + 1));
  CHECK_FALSE(reload_waits({}, Memory::Param, kConfig.table_index()));
  CHECK(reload_waits({.uses_table = true}, Memory::Param, kConfig.table_index()));

  CHECK_FALSE(reload_waits({.addend = 100}, Memory::Acc8Bit, 99));
  CHECK(reload_waits({.addend = 100}, Memory::Acc8Bit, 105));
  CHECK_FALSE(reload_waits({.addend = 100}, Memory::Acc8Bit, 106));
  CHECK(waits_for_store({.addend = 100}, [](Builder& b) { b.reset(Range{100}); }));
}

TEST_CASE("a requantising store waits only for the records and addends that it reads") {
  const auto waits = [](Memory memory, uint32_t index) {
    Builder b;
    b.load(memory, index, {0});
    b.store({kOutput}, 0, {.scales = 1, .addend = 7});
    return tokens_of(b.finish().instructions[1]).pop_prev;
  };
  CHECK(waits(Memory::Param, kConfig.block()));
  CHECK(waits(Memory::Param, kConfig.settings_index()));
  CHECK(waits(Memory::Acc8Bit, 7));
  CHECK_FALSE(waits(Memory::Param, 0));
  CHECK_FALSE(waits(Memory::Acc8Bit, 8));
}

TEST_CASE("the builder refuses a wrong use of the extension, and adds nothing") {
  Builder b;
  const auto says = [](const char* words) { return ContainsSubstring(words); };
  CHECK_THROWS_WITH(b.store({0, 2}, 0, {.scales = 31, .step = ScalesStep::EachElement}),
                    says("block 32 of the scales"));
  CHECK_THROWS_WITH(b.store({0}, 0, {.scales = 32}), says("scales is 32"));
  CHECK_THROWS_WITH(b.store({0}, 0, {.step = ScalesStep(3)}), says("unknown scales_step"));
  CHECK_THROWS_WITH(b.store({0, 2}, 0, {.addend = 2047}), says("acc[2048]"));
  CHECK_THROWS_WITH(b.load(Memory::Param, kConfig.settings_index(), {0, 3}), says("param[546]"));
  CHECK_THROWS_WITH(b.load(Memory::Param, 0, {4}), says("not a multiple of the 8 bytes"));
  CHECK_THROWS_WITH(b.load(Memory::Diagonal, 1024, {0}), says("wgt[1024]"));
  CHECK_THROWS_WITH(b.load_filled(0, {0}, {.top = 8}, 1), says("y_pad_0 is 8"));
  CHECK_THROWS_WITH(b.gemm({.uops = {{}}, .inner = {.count = 2}}, Combine::Assign), says("twice"));
  CHECK(b.size() == 0);
}

TEST_CASE("a builder refuses the extension for a target that lacks it") {
  Builder b({}, GENERATE(Target::Unextended, Target::UpstreamHls, Target::UpstreamChisel));
  const auto lacks = ContainsSubstring("lacks the extension");
  CHECK_THROWS_WITH(b.store({0}, 0, {}), lacks);
  CHECK_THROWS_WITH(b.load(Memory::Param, 0, {0}), lacks);
  CHECK_THROWS_WITH(b.load(Memory::Diagonal, 0, {0}), lacks);
  CHECK_THROWS_WITH(b.load_filled(0, {0}, {.left = 1}, 1), lacks);
  CHECK_THROWS_WITH(b.gemm({.uops = {{}}}, Combine::Max), lacks);
  CHECK(b.size() == 0);

  b.load_filled(0, {0}, {.left = 1}, 0);
  b.load_filled(0, {0}, {}, 1);
  CHECK(std::ranges::none_of(b.finish().instructions, needs_extension));
}

TEST_CASE("assigning gives the product alone on every target") {
  const Target target =
      GENERATE(Target::Vtakit, Target::Unextended, Target::UpstreamHls, Target::UpstreamChisel);
  Device device = open_device({.simulation = {.target = target}});
  const Buffer ones = device.upload(std::vector<int8_t>(256, 1));
  const Buffer result = device.allocate(32);

  Builder b(kConfig, device.target());
  b.load(Memory::Acc, 0, {ones.address(), 2});
  b.load(Memory::Inp, 0, {ones.address()});
  b.load(Memory::Wgt, 0, {ones.address()});
  b.gemm({.uops = {{}}, .inner = {.count = 2, .dst = 1}}, Combine::Assign);
  b.store({result.address(), 2}, 0);
  const Program program = b.finish();
  device.run(program);
  CHECK(result.read<int8_t>() == std::vector<int8_t>(32, 16));
  CHECK(std::ranges::any_of(program.instructions, needs_extension) == (target == Target::Vtakit));
}
