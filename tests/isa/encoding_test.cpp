#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/registers.hpp"

using namespace vtakit;

TEST_CASE("fields lie where the ISA says") {
  const Codec codec(Config{});
  const Load load{{.memory = Memory::Inp,
                   .sram_base = 0x1234,
                   .dram_base = 0xDEADBEEF,
                   .y_size = 2,
                   .x_size = 3,
                   .x_stride = 4,
                   .pad = {.top = 5, .bottom = 6, .left = 7, .right = 8}}};
  const RawInstruction raw = codec.encode({load, {.pop_next = true}});
  CHECK(raw.words[0] == (1ULL << 4 | 2ULL << 7 | 0x1234ULL << 10 | 0xDEADBEEFULL << 26));
  CHECK(raw.words[1] == 0x8765'0004'0003'0002);
  CHECK(codec.encode(MicroOp{.dst = 1, .src = 2, .wgt = 3}) == (1U | 2U << 11 | 3U << 22));

  const Alu alu = test::alu_with_immediate(AluOp::Shr, -2, {.uop_end = 1});
  CHECK(codec.encode({alu}).words[1] == (3ULL << 44 | 1ULL << 47 | 0xFFFEULL << 48));
}

TEST_CASE("a field that would straddle bit 64 starts there") {
  CHECK(FieldSlots(Config{}).slot(Format::Gemm, Field::DstFactorOut).lsb == 64);
  const FieldSlots small(Config{.log_uop_bytes = 6, .log_acc_bytes = 16});
  CHECK(small.slot(Format::Gemm, Field::DstFactorOut).lsb == 45);
  CHECK(small.slot(Format::Gemm, Field::DstFactorIn).lsb == 64);
}

TEST_CASE("decoding ignores junk, and encoding restores every field") {
  std::mt19937_64 random(1);
  for (const Config& config :
       {Config{},
        Config{.log_batch = 2,
        .log_block = 3,
        .log_inp_bytes = 16,
        .log_wgt_bytes = 16,
        .log_acc_bytes = 18},
        Config{
            .log_uop_bytes = 10, .log_inp_bytes = 13, .log_wgt_bytes = 16, .log_acc_bytes = 16}}) {
    const Codec codec(config);
    for (int i = 0; i < 500; ++i) {
      RawInstruction raw{{random(), random()}};
      kFixedSlot<Field::Opcode>.set(raw, i % 7 == 6 ? 7 : i % 7);  // 6 is illegal.
      const RawInstruction clean = codec.encode(codec.decode(raw));
      const Format format = format_of(raw);
      const bool adds = kFixedSlot<Field::Memory>.get(raw) == kRequantisesAndAdds;
      REQUIRE(std::ranges::all_of(kFields, [&](const FieldSpec& spec) {
        const Slot slot = codec.slots().slot(format, spec.field);
        const bool ignored = (format == Format::Alu && spec.field == Field::Reset) ||
                             (spec.field == Field::Addend && !adds);
        return slot.get(clean) == (ignored ? 0 : slot.get(raw));
      }));
    }
  }
}

TEST_CASE("a value that does not fit is refused") {
  const Codec codec(Config{});
  CHECK_THROWS_WITH(codec.encode({Load{{.x_size = 65536}}}), ContainsSubstring("x_size is 65536"));
  CHECK_THROWS_WITH(codec.encode({Alu{.imm = 32768}}), ContainsSubstring("-32768 to 32767"));
  CHECK_THROWS_WITH(codec.encode(MicroOp{.wgt = 1024}), ContainsSubstring("wgt is 1024"));
  CHECK_THROWS_WITH(codec.decode(RawInstruction{{6, 0}}), ContainsSubstring("unknown opcode 6"));
}

TEST_CASE("configurations are read as users write them") {
  const Config config = parse_config(
      "\xEF\xBB\xBF{\"TARGET\": \"pynq\", // a comment\r\n\"LOG_BATCH\": 1, \"LOG_BLOCK\": 4.0}");
  CHECK(config == Config{.log_batch = 1});
  CHECK(config.depth(Memory::Acc) == 1024);
  CHECK(parse_config(to_json(config)) == config);
  CHECK(reg::unpack_config(reg::pack(config)) == config);
}

TEST_CASE("bad configurations name their cause") {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"LOG_WGT_WIDTH": 2})", "LOG_WGT_WIDTH must be 3"},
           {R"({"LOG_BLOCK": "4"})", "LOG_BLOCK must be a whole number"},
           {R"({"LOG_BLOCK": 1e30})", "LOG_BLOCK must be a whole number"},
           {R"({"LOG_BLOK": 5})", "unknown key \"LOG_BLOK\""},
           {R"({"LOG_BLOCK": 4, "LOG_BLOCK": 5})", "given twice"},
           {R"({"LOG_ACC_BUFF_SIZE": 20})", "too deep"},
           {R"({"LOG_WGT_BUFF_SIZE": 4})", "wgt buffer"},
           {R"({"LOG_BLOCK": )", "not valid JSON"},
           {std::string(100, '['), "nested"}}) {
    CHECK_THROWS_WITH(parse_config(text), ContainsSubstring(cause));
  }
}
