#include "vtakit/isa/hardware_version.hpp"

#include "vtakit/isa/codec.hpp"

namespace vtakit {
namespace {

// Version 0.0.1 has the same fields in the same order, and these differ in width.
int old_width(const FieldSpec& spec, const Config& config) {
  switch (spec.field) {
    case Field::Memory:
    case Field::AluOpcode: return 2;
    case Field::SrcFactorOut:
    case Field::SrcFactorIn:
    case Field::Src: return config.log_depth(Memory::Inp);
    default: return spec.width(config);
  }
}

class OldFields {
 public:
  OldFields(const Config& config, Format format, const RawInstruction& old)
      : config_(config), format_(format) {
    int next = 0;
    for (const FieldSpec& spec : kFields) {
      if (!spec.in(format)) continue;
      const int width = old_width(spec, config);
      if (next < 64 && next + width > 64) next = 64;
      const Slot slot{uint16_t(next), uint16_t(width)};
      (*this)[spec.field] = spec.is_signed() ? slot.get_signed(old) : slot.get(old);
      next += width;
    }
  }

  int64_t& operator[](Field field) { return values_[size_t(field)]; }

  RawInstruction encode() const {
    const FieldSlots slots(config_);
    RawInstruction raw;
    for (const FieldSpec& spec : kFields) {
      if (spec.in(format_)) slots.set(raw, format_, spec.field, values_[size_t(spec.field)]);
    }
    return raw;
  }

 private:
  Config config_;
  Format format_;
  std::array<int64_t, kFieldCount> values_{};
};

}  // namespace

RawInstruction upgrade_instruction(const Config& config, const RawInstruction& old) {
  // The extension gives two illegal opcodes a meaning, which no program of 0.0.1 can have meant.
  const Opcode opcode = opcode_of(old) > Opcode::Alu ? kIllegalOpcode : opcode_of(old);
  OldFields fields(config, format_of(opcode), old);
  fields[Field::Opcode] = int(opcode);
  if (opcode == Opcode::Store) {
    // OUT is 4, of which two bits keep 0. Upstream's simulator also takes ACC to mean it.
    const auto memory = Memory(fields[Field::Memory]);
    if (memory == Memory::Uop || memory == Memory::Acc) fields[Field::Memory] = int(Memory::Out);
  }
  if (opcode == Opcode::Alu) {
    // These may have become narrower, which matters only where they are used.
    for (const auto& [factor, count] : {std::pair(Field::SrcFactorOut, Field::IterOut),
                                        std::pair(Field::SrcFactorIn, Field::IterIn)}) {
      const bool is_unused = fields[Field::UseImm] != 0 || fields[count] <= 1;
      if (is_unused) fields[factor] %= config.depth(Memory::Acc);
    }
  }
  return fields.encode();
}

uint32_t upgrade_micro_op(const Config& config, uint32_t old) {
  return uint32_t(OldFields(config, Format::MicroOp, {{old, 0}}).encode().words[0]);
}

}  // namespace vtakit
