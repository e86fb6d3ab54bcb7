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

/// What the memory field of a STORE holds if it requantises, and if it adds as well.
inline constexpr uint32_t kRequantises = 6;
inline constexpr uint32_t kRequantisesAndAdds = 7;

/// The usual format of an opcode. That of a STORE also depends on its other fields.
constexpr Format format_of(Opcode opcode) {
  switch (opcode) {
    case Opcode::Load:
    case Opcode::Store: return Format::Transfer;
    case Opcode::Gemm: return Format::Gemm;
    case Opcode::Alu: return Format::Alu;
    case Opcode::GemmWith: return Format::GemmWith;
    case Opcode::FilledLoad: return Format::FilledLoad;
    default: return Format::Finish;
  }
}

/// Whether it is one of the formats of a LOAD or STORE.
constexpr bool moves_data(Format format) {
  return format == Format::Transfer || format == Format::FilledLoad || format == Format::Requantise;
}

constexpr Format format_of(const RawInstruction& raw) {
  const bool requantises = opcode_of(raw) == Opcode::Store &&
                           kFixedSlot<Field::Memory>.get(raw) >= kRequantises &&
                           kFixedSlot<Field::XSize>.get(raw) != 0;
  return requantises ? Format::Requantise : format_of(opcode_of(raw));
}

constexpr bool is_load(const RawInstruction& raw) {
  return opcode_of(raw) == Opcode::Load || opcode_of(raw) == Opcode::FilledLoad;
}
/// Whether it is a LOAD or STORE of any kind.
constexpr bool is_transfer(const RawInstruction& raw) {
  return is_load(raw) || opcode_of(raw) == Opcode::Store;
}

/// Whether only a core with the extension knows it.
constexpr bool needs_extension(const RawInstruction& raw) {
  const bool loads_new_memory = opcode_of(raw) == Opcode::Load &&
                                Memory(kFixedSlot<Field::Memory>.get(raw)) > Memory::Acc8Bit &&
                                kFixedSlot<Field::XSize>.get(raw) != 0;
  return loads_new_memory || format_of(raw) >= Format::GemmWith;
}

constexpr Module module_of(const RawInstruction& raw) {
  const auto memory = Memory(kFixedSlot<Field::Memory>.get(raw));
  // Upstream's instruction set gives such a bare carrier of tokens to the compute module.
  const bool is_bare = memory == Memory::Diagonal && kFixedSlot<Field::XSize>.get(raw) == 0;
  return module_of(opcode_of(raw), is_bare ? Memory::Uop : memory);
}

constexpr Tokens tokens_of(const RawInstruction& raw) {
  return {kFixedSlot<Field::PopPrev>.get(raw) != 0, kFixedSlot<Field::PopNext>.get(raw) != 0,
          kFixedSlot<Field::PushPrev>.get(raw) != 0, kFixedSlot<Field::PushNext>.get(raw) != 0};
}

/// The frame of a transfer in a format that has one.
template <Format In>
constexpr Padding padding_of(const RawInstruction& raw) {
  return {kFixedSlot<Field::YPad0, In>.get(raw), kFixedSlot<Field::YPad1, In>.get(raw),
          kFixedSlot<Field::XPad0, In>.get(raw), kFixedSlot<Field::XPad1, In>.get(raw)};
}

/// What a LOAD or STORE of any kind moves, legal or not. One that requantises moves Out.
constexpr Transfer transfer_of(const RawInstruction& raw) {
  Transfer transfer{
      Memory(kFixedSlot<Field::Memory>.get(raw)), kFixedSlot<Field::SramBase>.get(raw),
      kFixedSlot<Field::DramBase>.get(raw),       kFixedSlot<Field::YSize>.get(raw),
      kFixedSlot<Field::XSize>.get(raw),          kFixedSlot<Field::XStride>.get(raw)};
  switch (format_of(raw)) {
    case Format::Requantise: transfer.memory = Memory::Out; break;
    case Format::FilledLoad: transfer.pad = padding_of<Format::FilledLoad>(raw); break;
    default: transfer.pad = padding_of<Format::Transfer>(raw);
  }
  return transfer;
}

constexpr Load load_of(const RawInstruction& raw) {
  if (opcode_of(raw) != Opcode::FilledLoad) return {transfer_of(raw)};
  return {transfer_of(raw), int8_t(kFixedSlot<Field::Fill, Format::FilledLoad>.get(raw))};
}

constexpr Store store_of(const RawInstruction& raw) {
  constexpr Format kOwn = Format::Requantise;
  if (format_of(raw) != kOwn) return {transfer_of(raw)};
  const bool adds = kFixedSlot<Field::Memory>.get(raw) == kRequantisesAndAdds;
  return {transfer_of(raw),
          Requantise{kFixedSlot<Field::Scales, kOwn>.get(raw),
                     ScalesStep(kFixedSlot<Field::ScalesStep, kOwn>.get(raw)),
                     adds ? std::optional(kFixedSlot<Field::Addend, kOwn>.get(raw)) : std::nullopt,
                     kFixedSlot<Field::UseTable, kOwn>.get(raw) != 0}};
}

/// Why an operation is illegal, or nothing.
constexpr std::string_view why_illegal(const Load& load) {
  if (load.x_size == 0) return {};
  if (load.fill && load.memory != Memory::Inp) return "only a LOAD of memory INP can have a fill";
  return load.memory == Memory::Out ? "a LOAD cannot read memory OUT" : std::string_view{};
}
constexpr std::string_view why_illegal(const Store& store) {
  if (store.x_size == 0) return {};
  if (store.memory != Memory::Out) return "a STORE needs memory OUT";
  if (store.requantise && store.requantise->step > ScalesStep::EachElement) {
    return "unknown scales_step";
  }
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
