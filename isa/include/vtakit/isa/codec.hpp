#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "vtakit/isa/fields.hpp"
#include "vtakit/isa/instruction.hpp"

namespace vtakit {

static_assert(std::endian::native == std::endian::little, "buffers are shared with the device");

constexpr Opcode opcode_of(const RawInstruction& raw) {
  return Opcode(kFixedSlot<Field::Opcode>.get(raw));
}

constexpr Format format_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::Load:
    case Opcode::Store: return Format::Transfer;
    case Opcode::Gemm: return Format::Gemm;
    case Opcode::Alu: return Format::Alu;
    default: return Format::Finish;
  }
}

constexpr Module module_of(const RawInstruction& raw) {
  return module_of(opcode_of(raw), Memory(kFixedSlot<Field::Memory>.get(raw)));
}

constexpr Tokens tokens_of(const RawInstruction& raw) {
  return {kFixedSlot<Field::PopPrev>.get(raw) != 0, kFixedSlot<Field::PopNext>.get(raw) != 0,
          kFixedSlot<Field::PushPrev>.get(raw) != 0, kFixedSlot<Field::PushNext>.get(raw) != 0};
}

/// The fields of a LOAD or STORE, legal or not.
constexpr Transfer transfer_of(const RawInstruction& raw) {
  return {Memory(kFixedSlot<Field::Memory>.get(raw)),
          kFixedSlot<Field::SramBase>.get(raw),
          kFixedSlot<Field::DramBase>.get(raw),
          kFixedSlot<Field::YSize>.get(raw),
          kFixedSlot<Field::XSize>.get(raw),
          kFixedSlot<Field::XStride>.get(raw),
          {kFixedSlot<Field::YPad0>.get(raw), kFixedSlot<Field::YPad1>.get(raw),
           kFixedSlot<Field::XPad0>.get(raw), kFixedSlot<Field::XPad1>.get(raw)}};
}

/// Why an operation is illegal, or nothing.
constexpr std::string_view why_illegal(const Load& load) {
  if (load.x_size == 0) return {};
  if (load.memory == Memory::Out) return "a LOAD cannot read memory OUT";
  return load.memory > Memory::Acc8Bit ? "unknown memory" : std::string_view{};
}
constexpr std::string_view why_illegal(const Store& store) {
  if (store.x_size == 0) return {};
  if (store.memory != Memory::Out) return "a STORE needs memory OUT";
  return store.pad.any() ? "a STORE cannot have padding" : std::string_view{};
}
constexpr std::string_view why_illegal(const Alu& alu) {
  return alu.op > AluOp::Mul ? "unknown ALU operation" : std::string_view{};
}

/// Turns instructions and micro-ops into bits and back, for one configuration.
class Codec {
 public:
  /// Throws Error if the configuration is invalid.
  explicit Codec(const Config& config);

  const Config& config() const { return config_; }
  const FieldSlots& slots() const { return slots_; }

  /// Throws Error if a value does not fit its field. Illegal instructions can be encoded.
  RawInstruction encode(const Instruction& instruction) const;
  uint32_t encode(const MicroOp& uop) const;

  /// Ignores unused bits. Throws Error on an unknown opcode.
  Instruction decode(const RawInstruction& raw) const;
  MicroOp decode(uint32_t uop) const {
    const RawInstruction raw{{uop, 0}};
    const auto get = [&](Field field) { return slots_.slot(Format::MicroOp, field).get(raw); };
    return {get(Field::Dst), get(Field::Src), get(Field::Wgt)};
  }

 private:
  Config config_;
  FieldSlots slots_;
};

}  // namespace vtakit
