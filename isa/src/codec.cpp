#include "vtakit/isa/codec.hpp"

#include <fmt/core.h>

#include <concepts>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

// Calls bind(field, member) for each member of a GEMM or ALU operation, but for how a GEMM
// combines: encoding and decoding share the list.
template <class Operation, class Bind>
void for_each_field(Operation& op, Bind bind) {
  using Plain = std::remove_const_t<Operation>;
  bind(Field::UopBegin, op.uop_begin);
  bind(Field::UopEnd, op.uop_end);
  bind(Field::IterOut, op.outer.count);
  bind(Field::IterIn, op.inner.count);
  bind(Field::DstFactorOut, op.outer.dst);
  bind(Field::DstFactorIn, op.inner.dst);
  bind(Field::SrcFactorOut, op.outer.src);
  bind(Field::SrcFactorIn, op.inner.src);
  if constexpr (std::same_as<Plain, Gemm>) {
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

Gemm decode_gemm(const FieldSlots& slots, const RawInstruction& raw) {
  auto gemm = decode_as<Gemm>(slots, raw);
  if (opcode_of(raw) == Opcode::Gemm) {
    gemm.reset = slots.slot(Format::Gemm, Field::Reset).get(raw) != 0;
  } else {
    const bool takes_max = slots.slot(Format::GemmWith, Field::TakesMax).get(raw) != 0;
    gemm.combine = takes_max ? Combine::Max : Combine::Assign;
  }
  return gemm;
}

// Writes an operation's opcode and fields.
class Encoder {
 public:
  explicit Encoder(const FieldSlots& slots) : slots_(slots) {}

  RawInstruction operator()(const Load& load) {
    begin(load.fill ? Opcode::FilledLoad : Opcode::Load);
    put_tile(load, uint32_t(load.memory));
    put_padding(load.pad);
    if (load.fill) put(Field::Fill, *load.fill);
    return raw_;
  }

  RawInstruction operator()(const Store& store) {
    begin(Opcode::Store);
    if (!store.requantise) {
      put_tile(store, uint32_t(store.memory));
      put_padding(store.pad);
      return raw_;
    }
    if (store.memory != Memory::Out || store.pad.any()) {
      throw Error("a STORE that requantises has memory OUT and no padding");
    }
    const Requantise& how = *store.requantise;
    format_ = Format::Requantise;
    put_tile(store, how.addend ? kRequantisesAndAdds : kRequantises);
    put(Field::Scales, how.scales);
    put(Field::ScalesStep, how.step);
    put(Field::Addend, how.addend.value_or(0));
    put(Field::UseTable, how.uses_table);
    return raw_;
  }

  RawInstruction operator()(const Gemm& gemm) {
    if (gemm.combine == Combine::Add) {
      begin(Opcode::Gemm);
      put(Field::Reset, gemm.reset);
    } else {
      if (gemm.reset) throw Error("a GEMM that resets cannot assign or take a maximum as well");
      begin(Opcode::GemmWith);
      put(Field::TakesMax, gemm.combine == Combine::Max);
    }
    return with_loops(gemm);
  }

  RawInstruction operator()(const Alu& alu) {
    begin(Opcode::Alu);
    return with_loops(alu);
  }

  RawInstruction operator()(const Finish& /*finish*/) {
    begin(Opcode::Finish);
    return raw_;
  }

 private:
  void begin(Opcode opcode) {
    format_ = format_of(opcode);
    put(Field::Opcode, opcode);
  }
  void put(Field field, auto value) { slots_.set(raw_, format_, field, int64_t(value)); }

  void put_tile(const Transfer& transfer, uint32_t memory) {
    put(Field::Memory, memory);
    put(Field::SramBase, transfer.sram_base);
    put(Field::DramBase, transfer.dram_base);
    put(Field::YSize, transfer.y_size);
    put(Field::XSize, transfer.x_size);
    put(Field::XStride, transfer.x_stride);
  }
  void put_padding(const Padding& pad) {
    put(Field::YPad0, pad.top);
    put(Field::YPad1, pad.bottom);
    put(Field::XPad0, pad.left);
    put(Field::XPad1, pad.right);
  }
  template <class Operation>
  RawInstruction with_loops(const Operation& op) {
    for_each_field(op, [this](Field field, auto value) { this->put(field, value); });
    return raw_;
  }

  const FieldSlots& slots_;
  Format format_ = Format::Finish;
  RawInstruction raw_;
};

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
  RawInstruction raw = std::visit(Encoder(slots_), instruction.operation);
  kFixedSlot<Field::PopPrev>.set(raw, instruction.tokens.pop_prev ? 1 : 0);
  kFixedSlot<Field::PopNext>.set(raw, instruction.tokens.pop_next ? 1 : 0);
  kFixedSlot<Field::PushPrev>.set(raw, instruction.tokens.push_prev ? 1 : 0);
  kFixedSlot<Field::PushNext>.set(raw, instruction.tokens.push_next ? 1 : 0);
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
    case Opcode::Load:
    case Opcode::FilledLoad: return {load_of(raw), tokens};
    case Opcode::Store: return {store_of(raw), tokens};
    case Opcode::Gemm:
    case Opcode::GemmWith: return {decode_gemm(slots_, raw), tokens};
    case Opcode::Alu: return {decode_as<Alu>(slots_, raw), tokens};
    case Opcode::Finish: return {Finish{}, tokens};
  }
  throw Error(fmt::format("unknown opcode {}", int(opcode_of(raw))));
}

}  // namespace vtakit
