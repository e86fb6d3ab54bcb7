// vta/hw_spec.h: the ISA under the names that upstream's C programs use.

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <span>

#include "generate.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/fields.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::generate {
namespace {

std::string upper(std::string_view name) {
  std::string text(name);
  std::ranges::transform(text, text.begin(), [](char c) { return char(std::toupper(c)); });
  return text;
}

template <class Value>
std::string define(std::string_view name, const Value& value) {
  return fmt::format("#define VTA_{} {}\n", name, value);
}

template <class Value>
std::string preset(std::string_view name, const Value& value) {
  return fmt::format("#ifndef VTA_{}\n{}#endif\n", name, define(name, value));
}

std::string presets() {
  std::string text;
  for (const ConfigKey& key : kConfigKeys) text += preset(key.name, Config().*key.value);
  const auto hex = [](uint32_t value) { return fmt::format("{:#x}", value); };
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::string>>{
           {"LOG_BLOCK_IN", "VTA_LOG_BLOCK"},
           {"LOG_BLOCK_OUT", "VTA_LOG_BLOCK"},
           {"LOG_INP_WIDTH", "3"},
           {"LOG_WGT_WIDTH", "3"},
           {"LOG_ACC_WIDTH", "5"},
           {"LOG_OUT_WIDTH", "VTA_LOG_INP_WIDTH"},
           {"LOG_OUT_BUFF_SIZE", "(VTA_LOG_ACC_BUFF_SIZE - VTA_LOG_ACC_WIDTH + VTA_LOG_OUT_WIDTH)"},
           {"LOG_BUS_WIDTH", "6"},
           {"COHERENT_ACCESSES", "0"},
           {"TARGET_PYNQ", "1"},
           {"IP_REG_MAP_RANGE", hex(reg::kBlockBytes)},
           {"FETCH_ADDR", hex(kZynq7000Registers + reg::kFetchControl)},
           {"LOAD_ADDR", hex(kZynq7000Registers + reg::kLoadControl)},
           {"COMPUTE_ADDR", hex(kZynq7000Registers + reg::kComputeControl)},
           {"STORE_ADDR", hex(kZynq7000Registers + reg::kStoreControl)}}) {
    text += preset(name, value);
  }
  for (const auto& [name, offset] : {std::pair{"FETCH_INSN_COUNT", reg::kInstructionCount},
                                     {"FETCH_INSN_ADDR", reg::kInstructionAddress},
                                     {"LOAD_INP_ADDR", reg::kInpBase},
                                     {"LOAD_WGT_ADDR", reg::kWgtBase},
                                     {"COMPUTE_DONE_WR", reg::kDoneIn},
                                     {"COMPUTE_DONE_RD", reg::kDone},
                                     {"COMPUTE_UOP_ADDR", reg::kUopBase},
                                     {"COMPUTE_BIAS_ADDR", reg::kAccBase},
                                     {"STORE_OUT_ADDR", reg::kOutBase}}) {
    text += preset(fmt::format("{}_OFFSET", name), hex(offset % reg::kBlockBytes));
  }
  return text;
}

std::string sizes() {
  std::string text = define("LOG_INS_WIDTH", std::countr_zero(8 * sizeof(RawInstruction))) +
                     define("LOG_UOP_WIDTH", Config().log_element_bytes(Memory::Uop) + 3);
  for (const char* name : {"BATCH", "BLOCK_IN", "BLOCK_OUT", "BUS_WIDTH", "INS_WIDTH", "UOP_WIDTH",
                           "INP_WIDTH", "WGT_WIDTH", "ACC_WIDTH", "OUT_WIDTH", "UOP_BUFF_SIZE",
                           "INP_BUFF_SIZE", "WGT_BUFF_SIZE", "ACC_BUFF_SIZE"}) {
    text += define(name, fmt::format("(1 << VTA_LOG_{})", name));
  }
  text += define("INS_ELEM_BYTES", "(VTA_INS_WIDTH / 8)");
  text += define("UOP_ELEM_BYTES", "(VTA_UOP_WIDTH / 8)");
  text += define("LOG_UOP_BUFF_DEPTH", "(VTA_LOG_UOP_BUFF_SIZE + 3 - VTA_LOG_UOP_WIDTH)");
  text += define("UOP_BUFF_DEPTH", "(1 << VTA_LOG_UOP_BUFF_DEPTH)");
  for (const auto& [name, rows, columns] : {std::array{"INP", "BATCH", "BLOCK_IN"},
                                            {"WGT", "BLOCK_OUT", "BLOCK_IN"},
                                            {"ACC", "BATCH", "BLOCK_OUT"},
                                            {"OUT", "BATCH", "BLOCK_OUT"}}) {
    text += fmt::format(R"(
#define VTA_{0}_MATRIX_WIDTH (VTA_{1} * VTA_{2} * VTA_{0}_WIDTH)
#define VTA_{0}_ELEM_BYTES (VTA_{0}_MATRIX_WIDTH / 8)
#define {0}_MAT_AXI_RATIO (VTA_{0}_MATRIX_WIDTH / VTA_BUS_WIDTH)
#define VTA_LOG_{0}_BUFF_DEPTH \
  (VTA_LOG_{0}_BUFF_SIZE + 3 - VTA_LOG_{1} - VTA_LOG_{2} - VTA_LOG_{0}_WIDTH)
#define VTA_{0}_BUFF_DEPTH (1 << VTA_LOG_{0}_BUFF_DEPTH)
)",
                        name, rows, columns);
  }
  return text;
}

std::string codes() {
  std::string text;
  const auto number = [&](std::string_view prefix, std::span<const std::string_view> names) {
    for (size_t i = 0; i < names.size(); ++i) {
      text += define(
          fmt::format("{}_{}", prefix, names[i] == "acc8" ? "ACC_8BIT" : upper(names[i])), i);
    }
  };
  // This header is upstream's, which has nothing of the extension.
  number("OPCODE", std::span(kOpcodeNames).first(size_t(Opcode::GemmWith)));
  number("ALU_OPCODE", kAluOpNames);
  number("MEM_ID", std::span(kMemoryNames).first(size_t(Memory::Param)));
  for (const auto& [name, field] : {std::pair{"OPCODE_BIT", Field::Opcode},
                                    {"ALU_OPCODE_BIT", Field::AluOpcode},
                                    {"MEMOP_ID_BIT", Field::Memory},
                                    {"MEMOP_SRAM_ADDR_BIT", Field::SramBase},
                                    {"MEMOP_DRAM_ADDR_BIT", Field::DramBase},
                                    {"MEMOP_SIZE_BIT", Field::XSize},
                                    {"MEMOP_STRIDE_BIT", Field::XStride},
                                    {"MEMOP_PAD_BIT", Field::XPad0},
                                    {"LOOP_ITER", Field::IterIn},
                                    {"ALUOP_IMM_BIT", Field::Imm}}) {
    text += define(fmt::format("{}_WIDTH", name),
                   std::ranges::find(kFields, field, &FieldSpec::field)->bits);
  }
  // Constants of upstream's HLS source, which no instruction uses.
  text += define("MEMOP_PAD_VAL_BIT_WIDTH", 2) + define("SHR_ARG_BIT_WIDTH", "VTA_LOG_ACC_WIDTH") +
          define("MUL_ARG_BIT_WIDTH", 8);
  return text;
}

std::string width_of(const FieldSpec& spec) {
  constexpr std::array kDepths{"",
                               "VTA_LOG_UOP_BUFF_DEPTH",
                               "VTA_LOG_INP_BUFF_DEPTH",
                               "VTA_LOG_WGT_BUFF_DEPTH",
                               "VTA_LOG_ACC_BUFF_DEPTH",
                               "MAX(VTA_LOG_ACC_BUFF_DEPTH, VTA_LOG_INP_BUFF_DEPTH)"};
  if (spec.depth == Depth::None) return std::to_string(spec.bits);
  return kDepths.at(size_t(spec.depth)) + (spec.bits == 0 ? "" : fmt::format(" + {}", spec.bits));
}

std::string_view suffix_of(const FieldSpec& spec) {
  if (spec.in(Format::MicroOp)) return "_idx";
  if (spec.field >= Field::PopPrev && spec.field <= Field::PushNext) return "_dep";
  return spec.field == Field::Memory ? "_type" : spec.field == Field::Reset ? "_reg" : "";
}

// A C bit-field that would straddle a word starts the next one, as the ISA's fields do.
std::string structure(Format format, std::string_view name) {
  std::string text = "typedef struct {\n";
  for (const FieldSpec& spec : kFields) {
    if (!spec.in(format)) continue;
    const char* type = format == Format::MicroOp ? "uint32_t"
                       : spec.is_signed()        ? "int64_t"
                                                 : "uint64_t";
    text += fmt::format("  {} {}{} : {};\n", type, spec.name, suffix_of(spec), width_of(spec));
  }
  if (format == Format::Finish) {
    text += fmt::format("  uint64_t pad_0 : {};\n  uint64_t pad_1 : 64;\n",
                        64 - FieldSlots(Config()).bits(format));
  }
  return text + fmt::format("}} {};\n\n", name);
}

std::string config_arguments() {
  std::string text;
  for (const ConfigKey& key : kConfigKeys) {
    text += fmt::format("{}\n        VTA_{}", text.empty() ? "" : ",", key.name);
  }
  return text;
}

// The lowest and the highest bit of each index of a micro-op.
std::string uop_bits() {
  std::string text;
  std::string lowest = "0";
  int position = 0;
  for (const FieldSpec& spec : kFields) {
    if (!spec.in(Format::MicroOp)) continue;
    for (const std::string_view unit : {"GEM", "ALU"}) {
      if (unit == "ALU" && spec.field == Field::Wgt) continue;
      const std::string name = fmt::format("UOP_{}_{}", unit, position);
      text += define(name + "_0", lowest);
      text += define(name + "_1", fmt::format("(VTA_{}_0 + {} - 1)", name, width_of(spec)));
    }
    lowest = fmt::format("(VTA_UOP_GEM_{}_1 + 1)", position++);
  }
  return text;
}

}  // namespace

std::string hw_spec_header() {
  return fmt::format(
      R"(/* Generated from isa/fields.hpp and isa/registers.hpp by `make generate`. Do not edit. */
/* clang-format off */
#ifndef VTA_HW_SPEC_H_
#define VTA_HW_SPEC_H_

#include <stdint.h>

/* The default configuration. For another, pass -D for each value of its vta_config.json. */
{}
/* Sizes. A WIDTH is in bits, a SIZE in bytes, and a DEPTH in elements. */
{}
/* Codes and fields. */
{}
#ifndef MAX
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

{}
{}union VTAInsn {{
  VTAGenericInsn generic;
  VTAMemInsn mem;
  VTAGemInsn gemm;
  VTAAluInsn alu;
}};

#if VTA_LOG_INP_WIDTH != 3 || VTA_LOG_WGT_WIDTH != 3 || VTA_LOG_OUT_WIDTH != 3 || \
    VTA_LOG_ACC_WIDTH != 5 || VTA_LOG_BLOCK_IN != VTA_LOG_BLOCK || VTA_LOG_BLOCK_OUT != VTA_LOG_BLOCK
#error "vtakit has only 8-bit data, 32-bit accumulators and square blocks of VTA_LOG_BLOCK"
#endif

/* Tells libvta, where it is linked, what this file was compiled for, so that it can refuse a device
 * of another configuration. */
#ifdef __cplusplus
extern "C"
#endif
__attribute__((weak)) void VTADeclareConfig(int, int, int, int, int, int);
__attribute__((constructor)) static void vta_declare_config(void) {{
  if (VTADeclareConfig) {{
    VTADeclareConfig({});
  }}
}}

#endif
)",
      presets(), sizes(), codes(), uop_bits(),
      structure(Format::MicroOp, "VTAUop") + structure(Format::Finish, "VTAGenericInsn") +
          structure(Format::Transfer, "VTAMemInsn") + structure(Format::Gemm, "VTAGemInsn") +
          structure(Format::Alu, "VTAAluInsn"),
      config_arguments());
}

}  // namespace vtakit::generate
