#include "vtakit/isa/codec.hpp"

#include <fmt/core.h>

#include <concepts>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

// Calls bind(field, member) for each member of an operation: encoding and decoding share the list.
template <class Operation, class Bind>
void for_each_field(Operation& op, Bind bind) {
  using Plain = std::remove_const_t<Operation>;
  if constexpr (std::derived_from<Plain, Transfer>) {
    bind(Field::Memory, op.memory);
    bind(Field::SramBase, op.sram_base);
    bind(Field::DramBase, op.dram_base);
    bind(Field::YSize, op.y_size);
    bind(Field::XSize, op.x_size);
    bind(Field::XStride, op.x_stride);
    bind(Field::YPad0, op.pad.top);
    bind(Field::YPad1, op.pad.bottom);
    bind(Field::XPad0, op.pad.left);
    bind(Field::XPad1, op.pad.right);
  }
  if constexpr (std::derived_from<Plain, LoopNest>) {
    bind(Field::UopBegin, op.uop_begin);
    bind(Field::UopEnd, op.uop_end);
    bind(Field::IterOut, op.outer.count);
    bind(Field::IterIn, op.inner.count);
    bind(Field::DstFactorOut, op.outer.dst);
    bind(Field::DstFactorIn, op.inner.dst);
    bind(Field::SrcFactorOut, op.outer.src);
    bind(Field::SrcFactorIn, op.inner.src);
  }
  if constexpr (std::same_as<Plain, Gemm>) {
    bind(Field::Reset, op.reset);
    bind(Field::WgtFactorOut, op.outer.wgt);
    bind(Field::WgtFactorIn, op.inner.wgt);
  }
  if constexpr (std::same_as<Plain, Alu>) {
    bind(Field::AluOpcode, op.op);
    bind(Field::UseImm, op.use_imm);
    bind(Field::Imm, op.imm);
  }
}

template <class Operation>
Operation decode_as(const FieldSlots& slots, const RawInstruction& raw) {
  const Format format = format_of(opcode_of(raw));
  Operation op;
  for_each_field(op, [&]<class T>(Field field, T& member) {
    const uint32_t bits = slots.slot(format, field).get(raw);
    member = field == Field::Imm ? T(int16_t(bits)) : T(bits);
  });
  return op;
}

const Config& validated(const Config& config) {
  config.validate();
  return config;
}

}  // namespace

void FieldSlots::refuse(Field field, int64_t value, int64_t lowest, int64_t highest) {
  throw Error(fmt::format("{} is {}, but its field holds {} to {}",
                          std::ranges::find(kFields, field, &FieldSpec::field)->name, value, lowest,
                          highest));
}

Codec::Codec(const Config& config) : config_(validated(config)), slots_(config) {}

RawInstruction Codec::encode(const Instruction& instruction) const {
  const auto opcode = Opcode(instruction.operation.index());
  RawInstruction raw;
  const auto put = [&, format = format_of(opcode)](Field field, auto value) {
    slots_.set(raw, format, field, int64_t(value));
  };
  put(Field::Opcode, opcode);
  put(Field::PopPrev, instruction.tokens.pop_prev);
  put(Field::PopNext, instruction.tokens.pop_next);
  put(Field::PushPrev, instruction.tokens.push_prev);
  put(Field::PushNext, instruction.tokens.push_next);
  std::visit([&](const auto& op) { for_each_field(op, put); }, instruction.operation);
  return raw;
}

uint32_t Codec::encode(const MicroOp& uop) const {
  RawInstruction raw;
  slots_.set(raw, Format::MicroOp, Field::Dst, uop.dst);
  slots_.set(raw, Format::MicroOp, Field::Src, uop.src);
  slots_.set(raw, Format::MicroOp, Field::Wgt, uop.wgt);
  return uint32_t(raw.words[0]);
}

Instruction Codec::decode(const RawInstruction& raw) const {
  const Tokens tokens = tokens_of(raw);
  switch (opcode_of(raw)) {
    case Opcode::Load: return {Load{transfer_of(raw)}, tokens};
    case Opcode::Store: return {Store{transfer_of(raw)}, tokens};
    case Opcode::Gemm: return {decode_as<Gemm>(slots_, raw), tokens};
    case Opcode::Alu: return {decode_as<Alu>(slots_, raw), tokens};
    case Opcode::Finish: return {Finish{}, tokens};
  }
  throw Error(fmt::format("unknown opcode {}", int(opcode_of(raw))));
}

}  // namespace vtakit
