#include <cstring>

#include "command.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::test {
namespace {

// Version 0.0.1 was defined by C bit-fields, so the compiler lays these out as it did upstream's.
struct OldTransfer {
  uint64_t opcode : 3, pop_prev : 1, pop_next : 1, push_prev : 1, push_next : 1;
  uint64_t memory : 2, sram_base : 16, dram_base : 32, y_size : 16, x_size : 16, x_stride : 16;
  uint64_t top : 4, bottom : 4, left : 4, right : 4;
};

// For accumulator and input buffers of 2^A and 2^I elements.
template <int A, int I>
struct OldAlu {
  uint64_t opcode : 3, tokens : 4, reset : 1, uop_begin : 13, uop_end : 14;
  uint64_t iter_out : 14, iter_in : 14, dst_out : A, dst_in : A, src_out : I, src_in : I;
  uint64_t alu_opcode : 2, use_imm : 1;
  int64_t imm : 16;
};

template <int A, int I>
struct OldMicroOp {
  uint32_t dst : A, src : I, wgt : 10;
};

template <class To, class Old>
To bits_of(const Old& old) {
  static_assert(sizeof(To) == sizeof(Old));
  To bits;
  std::memcpy(static_cast<void*>(&bits), &old, sizeof bits);
  return bits;
}

template <class Old>
Instruction upgraded(const Old& old, const Config& config = {}) {
  return Codec(config).decode(upgrade_instruction(config, bits_of<RawInstruction>(old)));
}

constexpr Config kFewInputs{.log_inp_bytes = 13};        // A is 11 and I is 9.
constexpr Config kFewAccumulators{.log_acc_bytes = 15};  // A is 9 and I is 11.

template <int A, int I>
void check_alu(const Config& config) {
  const OldAlu<A, I> old{.opcode = 4,
                         .uop_begin = 8000,
                         .uop_end = 8192,
                         .iter_out = 16383,
                         .iter_in = 2,
                         .dst_out = 511,
                         .dst_in = 3,
                         .src_out = 257,
                         .src_in = 510,
                         .alu_opcode = 3,
                         .use_imm = 1,
                         .imm = -32767};
  const Alu alu = std::get<Alu>(upgraded(old, config).operation);
  CHECK((alu.uop_begin == 8000 && alu.uop_end == 8192));
  CHECK(alu.outer == Loop{.count = 16383, .dst = 511, .src = 257});
  CHECK(alu.inner == Loop{.count = 2, .dst = 3, .src = 510});
  CHECK((alu.op == AluOp::Shr && alu.use_imm && alu.imm == -32767));
}

std::vector<std::string> old_program(const std::string& command) {
  const auto file = [](const char* name) { return sample("version-0.0.1/") + name; };
  return {command,          "--config", file("vta_config.json"), "--insn",
          file("insn.bin"), "--uop",    file("uop.bin"),         "--acc",
          file("acc.bin"),  "--expect", file("expected.bin")};
}

}  // namespace

TEST_CASE("transfers of version 0.0.1 keep every field") {
  OldTransfer old{.pop_next = 1,
                  .push_prev = 1,
                  .memory = 3,
                  .sram_base = 0x8001,
                  .dram_base = 0x80000001,
                  .y_size = 5,
                  .x_size = 6,
                  .x_stride = 7,
                  .top = 1,
                  .bottom = 2,
                  .left = 3,
                  .right = 15};
  Transfer expected{.memory = Memory::Acc,
                    .sram_base = 0x8001,
                    .dram_base = 0x80000001,
                    .y_size = 5,
                    .x_size = 6,
                    .x_stride = 7,
                    .pad = {.top = 1, .bottom = 2, .left = 3, .right = 15}};
  CHECK(upgraded(old).tokens == Tokens{.pop_next = true, .push_prev = true});
  CHECK(Transfer(std::get<Load>(upgraded(old).operation)) == expected);

  old.opcode = 1;
  for (const auto& [old_memory, memory] :
       {std::pair(0, Memory::Out), {1, Memory::Wgt}, {2, Memory::Inp}, {3, Memory::Out}}) {
    old.memory = old_memory;
    expected.memory = memory;
    CHECK(Transfer(std::get<Store>(upgraded(old).operation)) == expected);
  }
}

TEST_CASE("an illegal opcode of version 0.0.1 does not become one of the extension") {
  for (const uint64_t opcode : {5, 6, 7}) {
    const RawInstruction raw = upgrade_instruction({}, {{~uint64_t{7} | opcode, UINT64_MAX}});
    CHECK(opcode_of(raw) == kIllegalOpcode);
  }
}

TEST_CASE("ALU instructions and micro-ops of version 0.0.1 keep every field, at any depths") {
  check_alu<11, 11>({});
  check_alu<11, 9>(kFewInputs);
  check_alu<9, 11>(kFewAccumulators);
  const OldAlu<9, 11> past_the_buffer{.opcode = 4, .iter_out = 2, .src_out = 512};
  CHECK_THROWS_WITH(upgraded(past_the_buffer, kFewAccumulators),
                    ContainsSubstring("src_factor_out"));

  const auto old = bits_of<uint32_t>(OldMicroOp<11, 9>{.dst = 2047, .src = 257, .wgt = 513});
  CHECK(Codec(kFewInputs).decode(upgrade_micro_op(kFewInputs, old)) ==
        MicroOp{.dst = 2047, .src = 257, .wgt = 513});
}

TEST_CASE("loose files of version 0.0.1 run, and disassemble to text that runs") {
  const Scratch scratch;
  for (const char* command : {"check", "debug"}) check_command(old_program(command), 0);
  std::vector<std::string> run = old_program("run");
  run.insert(run.end(), {"--out", scratch / "o"});
  check_command(run, 0);
  CHECK(content_of(scratch / "o") == content_of(sample("version-0.0.1/expected.bin")));

  write_file(scratch / "new.vta", check_command(old_program("disasm"), 0).out);
  CHECK_THAT(check_command({"run", scratch / "new.vta"}, 0).out,
             ContainsSubstring("16 bytes as expected"));
}

TEST_CASE("a case of version 0.0.1 is re-encoded once, however often it launches the same bytes") {
  // acc[0] += acc[1], by a micro-op whose unused wgt lies where 0.0.2 has the top of src.
  const std::array instructions{
      bits_of<RawInstruction>(
          OldTransfer{.memory = 0, .dram_base = 0x400, .y_size = 1, .x_size = 1}),
      bits_of<RawInstruction>(
          OldTransfer{.memory = 3, .dram_base = 0x80, .y_size = 1, .x_size = 2}),
      bits_of<RawInstruction>(OldAlu<11, 9>{
          .opcode = 4, .tokens = 8, .uop_end = 1, .iter_out = 1, .iter_in = 1, .alu_opcode = 2}),
      bits_of<RawInstruction>(OldTransfer{.opcode = 1,
                                          .pop_prev = 1,
                                          .push_prev = 1,
                                          .dram_base = 0x300,
                                          .y_size = 1,
                                          .x_size = 1}),
      bits_of<RawInstruction>(OldTransfer{.opcode = 3, .pop_next = 1})};
  const std::array uops{bits_of<uint32_t>(OldMicroOp<11, 9>{.src = 1, .wgt = 3})};
  const auto run_on = [&](int32_t value) {
    return Case::Run{.write = {Blob::of(0x2000, std::vector(32, value)), Blob::zeros(0x3000, 16)},
                     .instructions = {.address = 0, .count = uint32_t(instructions.size())},
                     .expect = {Blob::of(0x3000, std::vector(16, int8_t(2 * value)))}};
  };
  Case old{kFewInputs, {run_on(21), run_on(-5)}};
  old.runs[0].write.push_back(Blob::of(0, instructions));
  old.runs[0].write.push_back(Blob::of(0x1000, uops));

  const Scratch scratch;
  write_case(old, scratch / "case");
  std::string json = content_of(scratch / "case/case.json");
  json.insert(json.find("\"LOG_INP_WIDTH\""), R"("HW_VER": "0.0.1", )");
  write_file(scratch / "case/case.json", json);

  Device device = open_device({.design = {.config = kFewInputs}});
  CHECK(replay(read_case(scratch / "case"), device).ok());
}

TEST_CASE("vta_config.json may have old spellings and a board's keys") {
  CHECK(parse_config(R"({"TARGET": "pynq", "HW_VER": "0.0.0", "HW_FREQ": 100, "HW_CLK_TARGET": 7,
                         "LOG_BUS_WIDTH": 6, "GEMM_II": 1, "TALU_II": 2, "ALU_EN": true,
                         "MUL_EN": false, "ACC_DEP_DISTANCE": 3, "FPGA_DEVICE": "xc7z020",
                         "LOG_OUT_WIDTH": 3, "LOG_OUT_BUFF_SIZE": 15, "LOG_UOP_WIDTH": 5})") ==
        Config{});
  CHECK(parse_config(R"({"LOG_BLOCK_IN": 5, "LOG_BLOCK_OUT": 5})") == Config{.log_block = 5});

  const auto check_refused = [](const char* json, const std::string& message) {
    CHECK_THROWS_WITH(parse_config(json), ContainsSubstring(message));
  };
  check_refused(R"({"HW_VER": "0.0.3"})", "encoding is unknown");
  check_refused(R"({"LOG_BLOCK_IN": 2, "LOG_BLOCK_OUT": 4})", "as many inputs as outputs");
  check_refused(R"({"LOG_BLOCK": 4, "LOG_BLOCK_IN": 5, "LOG_BLOCK_OUT": 5})", "must be 4");
  check_refused(R"({"LOG_BLOCK_IN": 5})", "LOG_BLOCK_OUT");
  check_refused(R"({"LOG_OUT_WIDTH": 5})", "LOG_OUT_WIDTH must be 3");
  check_refused(R"({"LOG_OUT_BUFF_SIZE": 14})", "LOG_OUT_BUFF_SIZE must be 15");
  check_refused(R"({"LOG_ACC_FACTOR_RESTRICT": 0})", "instruction set is not supported");
  check_refused(R"({"LOG_BLOK": 4})", "unknown key");
}

}  // namespace vtakit::test
