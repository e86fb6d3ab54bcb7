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
  Line(const Codec& codec, const RawInstruction& raw) : format_(format_of(opcode_of(raw))) {
    for (const FieldSpec& spec : kFields) {
      if (!spec.in(format_)) continue;
      const uint32_t bits = codec.slots().slot(format_, spec.field).get(raw);
      values_[spec.field] = spec.is_signed() ? int64_t{int16_t(bits)} : int64_t{bits};
    }
  }

  std::string write(std::string_view dram) && {
    write_mnemonic();
    write_operand();
    if (!dram.empty() && format_ == Format::Transfer) {
      text_ += fmt::format(" dram={}", dram);
      claim(Field::DramBase);
    }
    for (const Group& group : kGroups) write_group(group);
    if (format_ == Format::Alu) write_immediate();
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
      return values_[Field::Opcode] == int64_t(any.opcode) && values_[any.field] == any.value;
    });
    if (found == kMnemonics.end() || found->name == kUnknown.name) {
      text_ = kUnknown.name;
      return;
    }
    text_ = found->name;
    claim(Field::Opcode);
    claim(found->field);
  }

  void write_operand() {
    if (format_ == Format::Transfer) {
      if (size_t(values_[Field::Memory]) >= kMemoryNames.size()) return;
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

}  // namespace vtakit
