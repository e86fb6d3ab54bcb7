#include "same_case.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/assemble.hpp"
#include "vtakit/isa/disassemble.hpp"

using namespace vtakit;

TEST_CASE("any 128 bits survive a line of text") {
  const Config config = GENERATE(Config{},
                                 Config{.log_batch = 2,
                                        .log_block = 3,
                                        .log_uop_bytes = 12,
                                        .log_inp_bytes = 13,
                                        .log_wgt_bytes = 14,
                                        .log_acc_bytes = 16},
                                 Config{.log_block = 5, .log_acc_bytes = 16});
  const Codec codec(config);
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    RawInstruction raw{{random(), random()}};
    // Sparse bits meet the defaults and the short forms.
    for (int thinning = i % 6; thinning > 0; --thinning) {
      raw.words = {raw.words[0] & (random() | 7), raw.words[1] & random()};
    }
    const std::string line = disassemble(codec, raw);
    if (assemble_instruction(codec, line) != test::without_junk(codec.slots(), raw)) FAIL(line);
  }
}

TEST_CASE("each part of a line is the field that the manual says") {
  const Codec codec{Config{}};
  const auto one = [](Memory memory, const Padding& pad = {}) {
    return Transfer{.memory = memory,
                    .sram_base = 16,
                    .dram_base = 1,
                    .y_size = 1,
                    .x_size = 1,
                    .x_stride = 1,
                    .pad = pad};
  };
  const std::pair<std::string, Instruction> lines[] = {
      {"load inp[7] dram=9 size=(2,3) stride=5 pad=(1,2,3,4) pop_next",
       {Load{{.memory = Memory::Inp,
              .sram_base = 7,
              .dram_base = 9,
              .y_size = 2,
              .x_size = 3,
              .x_stride = 5,
              .pad = {.top = 1, .bottom = 2, .left = 3, .right = 4}}},
        {.pop_next = true}}},
      {"load acc8[0] dram=0 size=6 pad=2",
       {Load{{.memory = Memory::Acc8Bit,
              .y_size = 1,
              .x_size = 6,
              .x_stride = 6,
              .pad = {.top = 2, .bottom = 2, .left = 2, .right = 2}}}}},
      {"store out[1] dram=2 size=3 pop_prev push_prev",
       {Store{{.memory = Memory::Out,
               .sram_base = 1,
               .dram_base = 2,
               .y_size = 1,
               .x_size = 3,
               .x_stride = 3}},
        {.pop_prev = true, .push_prev = true}}},
      {"gemm uop[2..4] iter=(5,6) dst=(7,8) src=(9,10) wgt=(11,12) push_next",
       {Gemm{{.uop_begin = 2,
              .uop_end = 5,
              .outer = {.count = 5, .dst = 7, .src = 9, .wgt = 11},
              .inner = {.count = 6, .dst = 8, .src = 10, .wgt = 12}}},
        {.push_next = true}}},
      {"reset uop[3] iter=4 dst=1",
       {test::reset_over({.uop_begin = 3, .uop_end = 4, .inner = {.count = 4, .dst = 1}})}},
      {"shr uop[0] imm=-3", {test::alu_with_immediate(AluOp::Shr, -3, {.uop_end = 1})}},
      {"add uop[1..0] src=2",
       {Alu{{.uop_begin = 1, .uop_end = 1, .inner = {.src = 2}}, AluOp::Add}}},
      {"finish", {Finish{}}},
      {"load param[16] dram=1 size=1", {Load{one(Memory::Param)}}},
      {"load diag[16] dram=1 size=1", {Load{one(Memory::Diagonal)}}},
      {"load_filled inp[16] dram=1 size=1 pad=(1,2,3,4) fill=-128",
       {Load{one(Memory::Inp, {.top = 1, .bottom = 2, .left = 3, .right = 4}), -128}}},
      {"requant out[16] dram=1 size=1 scales=0", {Store{one(Memory::Out), Requantise{}}}},
      {"requant out[16] dram=1 size=1 scales=31 scales_step=row addend=0",
       {Store{one(Memory::Out),
              Requantise{.scales = 31, .step = ScalesStep::EachRow, .addend = 0}}}},
      {"requant out[16] dram=1 size=1 scales=0 scales_step=element table",
       {Store{one(Memory::Out), Requantise{.step = ScalesStep::EachElement, .uses_table = true}}}},
      {"gemm_assign uop[0]", {Gemm{{.uop_end = 1}, false, Combine::Assign}}},
      {"gemm_max uop[0]", {Gemm{{.uop_end = 1}, false, Combine::Max}}},
  };
  for (const auto& [line, instruction] : lines) {
    CAPTURE(line);
    CHECK(assemble_instruction(codec, line) == codec.encode(instruction));
    CHECK(disassemble(codec, codec.encode(instruction)) == line);
  }
  CHECK(assemble_instruction(codec, "gemm uop_bgn=2 uop_end=5 iter_out=3 reset") ==
        assemble_instruction(codec, "reset uop[2..4], iter = ((1 + 2) * 1, 1)"));
}

TEST_CASE("expressions follow their precedence") {
  const std::pair<std::string, int64_t> expressions[] = {
      {"1 + 2 * 3", 7},  {"(1 + 2) * 3", 9},
      {"10 - 3 - 2", 5}, {"-7 / 2", -3},
      {"-7 % 2", -1},    {"1 << 2 + 1", 8},
      {"-8 >> 1", -4},   {"0xF0 | 0b11 & 6", 0xF2},
      {"6 ^ 3", 5},      {"5 & 4 == 4", 1},
      {"2 <= 2", 1},     {"2 < 2", 0},
      {"N*n", 9},        {"(3 > 2) + (2 >= 3) + (1 != 1)", 1}};
  for (const auto& [text, value] : expressions) {
    CAPTURE(text);
    Scanner line(text, 1);
    CHECK(line.expression([](const std::string&) { return 3; }) == value);
    CHECK(line.at_end());
  }
}
