#pragma once

#include "vtakit/isa/codec.hpp"

// What assembly adds to the field table. The assembler and the disassembler both read it.

namespace vtakit::syntax {

/// A word that starts an instruction, and the one field beside the opcode that it may set.
struct Mnemonic {
  std::string_view name;
  Opcode opcode;
  Field field = Field::Opcode;
  uint32_t value = uint32_t(opcode);
  Format format = format_of(opcode);

  constexpr bool is_of_extension() const { return format >= Format::GemmWith; }
};

constexpr Mnemonic plain(Opcode opcode) { return {kOpcodeNames[size_t(opcode)], opcode}; }
constexpr Mnemonic alu(AluOp op) { return {name(op), Opcode::Alu, Field::AluOpcode, uint32_t(op)}; }

inline constexpr Mnemonic kUnknown{"unknown", kIllegalOpcode};
/// The first that fits an instruction names it.
inline constexpr std::array kMnemonics{
    plain(Opcode::Load),
    plain(Opcode::Store),
    Mnemonic{"reset", Opcode::Gemm, Field::Reset, 1},
    plain(Opcode::Gemm),
    alu(AluOp::Min),
    alu(AluOp::Max),
    alu(AluOp::Add),
    alu(AluOp::Shr),
    alu(AluOp::Mul),
    plain(Opcode::Alu),
    plain(Opcode::Finish),
    Mnemonic{.name = "requant", .opcode = Opcode::Store, .format = Format::Requantise},
    Mnemonic{"gemm_assign", Opcode::GemmWith, Field::TakesMax, 0},
    Mnemonic{"gemm_max", Opcode::GemmWith, Field::TakesMax, 1},
    Mnemonic{"load_filled", Opcode::FilledLoad},
    kUnknown};

/// Whether a memory goes by its name in an instruction. In a STORE, 6 and 7 are no memories.
constexpr bool can_name(Opcode opcode, Memory memory) {
  return opcode != Opcode::Store || memory < Memory::Param;
}

/// A short name for neighbouring fields. One value alone sets the last, or with `spreads` all.
struct Group {
  std::string_view name;
  Field first;
  size_t count;
  bool spreads = false;

  constexpr Field operator[](size_t i) const { return Field(size_t(first) + i); }
};
inline constexpr auto kGroups = std::to_array<Group>({{"dram", Field::DramBase, 1},
                                                      {"size", Field::YSize, 2},
                                                      {"stride", Field::XStride, 1},
                                                      {"pad", Field::YPad0, 4, true},
                                                      {"iter", Field::IterOut, 2},
                                                      {"dst", Field::DstFactorOut, 2},
                                                      {"src", Field::SrcFactorOut, 2},
                                                      {"wgt", Field::WgtFactorOut, 2}});

/// A value for every field, whatever the format.
struct Values {
  std::array<int64_t, kFieldCount> all{};

  constexpr int64_t& operator[](Field field) { return all[size_t(field)]; }
  constexpr int64_t operator[](Field field) const { return all[size_t(field)]; }
};

/// What a field holds if the line does not mention it.
constexpr int64_t default_of(Field field, const Values& values) {
  if (field == Field::XStride) return values[Field::XSize];
  return field == Field::YSize || field == Field::IterOut || field == Field::IterIn ? 1 : 0;
}

constexpr bool has(Format format, Field field) {
  return std::ranges::any_of(
      kFields, [&](const FieldSpec& spec) { return spec.field == field && spec.in(format); });
}

/// A field of one bit, which its name alone sets.
constexpr bool is_flag(const FieldSpec& spec) {
  return spec.depth == Depth::None && spec.bits == 1;
}

}  // namespace vtakit::syntax
