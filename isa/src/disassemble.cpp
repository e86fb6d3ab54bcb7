#include "vtakit/isa/disassemble.hpp"

#include <fmt/core.h>

#include <bitset>

#include "vtakit/isa/syntax.hpp"

namespace vtakit {
namespace {

using namespace syntax;

// Each part of the line claims the fields that it shows; the rest go by their names in the table.
class Line {
 public:
  Line(const Codec& codec, const RawInstruction& raw) : format_(format_of(raw)) {
    for (const FieldSpec& spec : kFields) {
      if (!spec.in(format_)) continue;
      const Slot slot = codec.slots().slot(format_, spec.field);
      values_[spec.field] = spec.is_signed() ? slot.get_signed(raw) : slot.get(raw);
    }
  }

  std::string write(std::string_view dram) && {
    write_mnemonic();
    write_operand();
    if (!dram.empty() && moves_data(format_)) {
      text_ += fmt::format(" dram={}", dram);
      claim(Field::DramBase);
    }
    for (const Group& group : kGroups) write_group(group);
    if (format_ == Format::Alu) write_immediate();
    if (format_ == Format::Requantise) write_requantiser();
    if (format_ == Format::FilledLoad) text_ += fmt::format(" fill={}", claim(Field::Fill));
    for (const FieldSpec& spec : kFields) {
      if (!spec.in(format_) || claimed_[size_t(spec.field)] || values_[spec.field] == 0) continue;
      text_ += is_flag(spec) ? fmt::format(" {}", spec.name)
                             : fmt::format(" {}={}", spec.name, values_[spec.field]);
    }
    return std::move(text_);
  }

 private:
  int64_t claim(Field field) {
    claimed_[size_t(field)] = true;
    return values_[field];
  }
  bool is_default(Field field) const { return values_[field] == default_of(field, values_); }

  void write_mnemonic() {
    const auto* found = std::ranges::find_if(kMnemonics, [&](const Mnemonic& any) {
      return format_ == any.format && values_[Field::Opcode] == int64_t(any.opcode) &&
             values_[any.field] == any.value;
    });
    text_ = found->name;
    if (found->name == kUnknown.name) return;
    claim(Field::Opcode);
    claim(found->field);
  }

  void write_operand() {
    if (format_ == Format::Requantise) {
      text_ += fmt::format(" {}[{}]", name(Memory::Out), claim(Field::SramBase));
    } else if (moves_data(format_)) {
      if (!can_name(Opcode(values_[Field::Opcode]), Memory(values_[Field::Memory]))) return;
      text_ += fmt::format(" {}[{}]", name(Memory(claim(Field::Memory))), claim(Field::SramBase));
    } else if (format_ != Format::Finish) {
      const int64_t first = claim(Field::UopBegin);
      const int64_t last = claim(Field::UopEnd) - 1;
      text_ +=
          first == last ? fmt::format(" uop[{}]", first) : fmt::format(" uop[{}..{}]", first, last);
    }
  }

  void write_group(const Group& group) {
    if (!has(format_, group.first) || claimed_[size_t(group.first)]) return;
    const Field last = group[group.count - 1];
    bool is_short = true;
    bool is_needed =
        last == Field::XSize || (last == Field::DramBase && values_[Field::XSize] != 0);
    std::string list;
    for (size_t i = 0; i < group.count; ++i) {
      const Field field = group[i];
      list += fmt::format("{}{}", i == 0 ? "" : ",", claim(field));
      is_needed |= !is_default(field);
      is_short &=
          group.spreads ? values_[field] == values_[last] : field == last || is_default(field);
    }
    if (!is_needed) return;
    text_ += is_short ? fmt::format(" {}={}", group.name, values_[last])
                      : fmt::format(" {}=({})", group.name, list);
  }

  void write_immediate() {
    const bool is_used = claim(Field::UseImm) != 0;
    if (claim(Field::Imm) == 0 && !is_used) return;
    text_ += fmt::format(" imm={}{}", values_[Field::Imm], is_used ? "" : " use_imm=0");
  }

  void write_requantiser() {
    text_ += fmt::format(" scales={}", claim(Field::Scales));
    if (const auto step = size_t(values_[Field::ScalesStep]);
        step != 0 && step < kScalesStepNames.size()) {
      text_ += fmt::format(" scales_step={}", kScalesStepNames[claim(Field::ScalesStep)]);
    }
    const bool adds = claim(Field::Memory) == kRequantisesAndAdds;
    if (claim(Field::Addend) == 0 && !adds) return;
    text_ += fmt::format(" addend={}", values_[Field::Addend]);
    if (!adds) text_ += fmt::format(" memory={}", kRequantises);
  }

  Format format_;
  Values values_;
  std::bitset<kFieldCount> claimed_;
  std::string text_;
};

}  // namespace

std::string disassemble(const Codec& codec, const RawInstruction& raw, std::string_view dram) {
  return Line(codec, raw).write(dram);
}

std::string disassemble(const MicroOp& uop) {
  return fmt::format("dst={} src={} wgt={}", uop.dst, uop.src, uop.wgt);
}

std::string disassemble(const syntax::RecordKind& kind,
                        std::span<const requantiser::Record> records, std::optional<size_t> only) {
  std::string text(kind.name);
  for (const syntax::RecordField& field : kind.fields) {
    if (only && field.record != *only) continue;
    const int64_t value = field.get(records);
    text += field.type == syntax::RecordField::Type::Rounding
                ? fmt::format(" {}={}", field.name, kRoundingNames[size_t(value)])
                : fmt::format(" {}={}", field.name, value);
  }
  return text;
}

}  // namespace vtakit
