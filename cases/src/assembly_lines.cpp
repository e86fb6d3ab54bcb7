#include "vtakit/isa/assemble.hpp"

#include <fmt/ranges.h>

#include <vector>

#include "vtakit/isa/error.hpp"
#include "vtakit/isa/syntax.hpp"

namespace vtakit {
namespace {

using namespace syntax;

const Mnemonic* find_mnemonic(std::string_view word) {
  const auto* found = std::ranges::find(kMnemonics, word, &Mnemonic::name);
  return found == kMnemonics.end() ? nullptr : found;
}

// Collects the fields that a line gives, and packs them.
class FieldReader {
 public:
  FieldReader(const Codec& codec, Format format, Scanner& line, const Scanner::Names& names,
              const DramNames& dram_names)
      : slots_(codec.slots()),
        format_(format),
        line_(line),
        names_(names),
        dram_names_(dram_names) {}

  bool is_given(Field field) const { return given_[size_t(field)]; }
  int64_t operator[](Field field) const { return values_[field]; }

  void set(Field field, int64_t value, size_t at) {
    if (is_given(field)) line_.refuse(at, fmt::format("{} is already set", spec_of(field).name));
    try {
      slots_.set(raw_, format_, field, value);
    } catch (const Error& error) {
      line_.refuse(at, error.what());
    }
    values_[field] = value;
    given_[size_t(field)] = true;
  }

  // inp[4] of a transfer, or uop[0..8] of a loop nest.
  void read_operand() {
    const size_t at = line_.position();
    const auto* memory = std::ranges::find(kMemoryNames, line_.peek_word());
    if (memory == kMemoryNames.end() || format_ == Format::Finish) return;
    if (format_ != Format::Transfer && *memory != name(Memory::Uop)) return;
    line_.word("a memory");
    line_.expect("[");
    const size_t first_at = line_.position();
    const int64_t first = line_.expression(names_);
    if (format_ == Format::Transfer) {
      set(Field::Memory, memory - kMemoryNames.begin(), at);
      set(Field::SramBase, first, first_at);
    } else {
      set(Field::UopBegin, first, first_at);
      const bool is_range = line_.accept("..");
      const size_t last_at = line_.position();
      const int64_t highest = int64_t{slots_.slot(format_, Field::UopEnd).mask()} - 1;
      const int64_t last =
          is_range ? line_.expression(names_, "the last micro-op", -1, highest) : first;
      set(Field::UopEnd, last + 1, last_at);
    }
    line_.expect("]");
    line_.accept(",");
  }

  void read_fields() {
    for (; !line_.at_end(); line_.accept(",")) {
      const size_t at = line_.position();
      const std::string key = line_.word("the name of a field");
      const auto* spec = std::ranges::find_if(
          kFields, [&](const FieldSpec& any) { return any.in(format_) && any.name == key; });
      const auto* group = std::ranges::find_if(
          kGroups, [&](const Group& any) { return any.name == key && has(format_, any.first); });
      if (spec != kFields.end()) {
        read_field(*spec, at);
      } else if (group != kGroups.end()) {
        read_group(*group, at);
      } else {
        line_.refuse(at, fmt::format("there is no field \"{}\" here; there are {}", key, keys()));
      }
    }
  }

  RawInstruction pack() {
    for (const FieldSpec& spec : kFields) {
      if (spec.in(format_) && !is_given(spec.field))
        set(spec.field, default_of(spec.field, values_), 0);
    }
    return raw_;
  }

 private:
  static const FieldSpec& spec_of(Field field) {
    return *std::ranges::find(kFields, field, &FieldSpec::field);
  }

  void read_value(Field field) {
    const size_t at = line_.position();
    if (field != Field::DramBase) return set(field, line_.expression(names_), at);
    const auto in_elements = [&](const std::string& name) {
      return dram_names_(name, Memory(std::min(values_[Field::Memory], int64_t(Memory::Acc8Bit))));
    };
    set(field, line_.expression(in_elements), at);
  }

  void read_field(const FieldSpec& spec, size_t at) {
    if (is_flag(spec) && !Scanner(line_).accept("=")) return set(spec.field, 1, at);
    line_.expect("=");
    read_value(spec.field);
  }

  // "(1, 2)" is a list, but "(1 + 2) * 3" is one value.
  bool list_follows() const {
    Scanner ahead = line_;
    if (!ahead.accept("(")) return false;
    ahead.expression(names_);
    return ahead.accept(",");
  }

  void read_group(const Group& group, size_t at) {
    line_.expect("=");
    const Field last = group[group.count - 1];
    if (group.count == 1 || !list_follows()) {
      read_value(last);
      for (size_t i = 0; group.spreads && group[i] != last; ++i) set(group[i], values_[last], at);
      return;
    }
    for (size_t i = 0; i < group.count; ++i) {
      if (!line_.accept(i == 0 ? "(" : ",")) {
        line_.refuse_next(fmt::format("a comma and {}", spec_of(group[i]).name));
      }
      read_value(group[i]);
    }
    line_.expect(")");
  }

  // What a user would write: the groups, and the fields that neither they nor the operand cover.
  std::string keys() const {
    std::vector<std::string_view> names;
    for (const Group& group : kGroups) {
      if (has(format_, group.first)) names.push_back(group.name);
    }
    for (const FieldSpec& spec : kFields) {
      const bool is_token = is_flag(spec) && spec.in(Format::Finish);
      if (spec.in(format_) &&
          (is_token || spec.field == Field::Imm || format_ == Format::MicroOp)) {
        names.push_back(spec.name);
      }
    }
    return fmt::format("{}", fmt::join(names, ", "));
  }

  const FieldSlots& slots_;
  Format format_;
  Scanner& line_;
  const Scanner::Names& names_;
  const DramNames& dram_names_;
  Values values_;
  std::array<bool, kFieldCount> given_{};
  RawInstruction raw_;
};

const Mnemonic& read_mnemonic(Scanner& line) {
  const Mnemonic* mnemonic = find_mnemonic(line.peek_word());
  if (mnemonic == nullptr) {
    std::vector<std::string_view> names(kMnemonics.size() - 1);
    std::transform(kMnemonics.begin(), kMnemonics.end() - 1, names.begin(),
                   [](const Mnemonic& any) { return any.name; });
    line.refuse_next(fmt::format("an instruction ({})", fmt::join(names, ", ")));
  }
  line.word("an instruction");
  return *mnemonic;
}

// The fields for which no default would be what the writer meant.
struct Required {
  Field field;
  std::string_view example;
};
constexpr auto kRequired = std::to_array<Required>({
    {Field::Opcode, "its opcode, such as opcode=7"},
    {Field::Memory, "a memory and an index after its name, such as inp[0]"},
    {Field::XSize, "size=ELEMENTS or size=(ROWS,ELEMENTS)"},
    {Field::UopEnd, "micro-ops after its name, such as uop[0] or uop[0..8]"},
    {Field::AluOpcode, "an operation: write min, max, add, shr or mul in place of alu"},
});

}  // namespace

bool is_mnemonic(std::string_view word) { return find_mnemonic(word) != nullptr; }

RawInstruction assemble_instruction(const Codec& codec, Scanner& line, const Scanner::Names& names,
                                    const DramNames& dram_names) {
  const size_t at = line.position();
  const Mnemonic& mnemonic = read_mnemonic(line);
  const Format format = format_of(mnemonic.opcode);
  FieldReader fields(codec, format, line, names, dram_names);
  if (mnemonic.name != kUnknown.name) fields.set(Field::Opcode, int64_t(mnemonic.opcode), at);
  if (mnemonic.field != Field::Opcode) fields.set(mnemonic.field, mnemonic.value, at);
  fields.read_operand();
  fields.read_fields();

  const auto refuse = [&](std::string_view missing) {
    line.refuse(at, fmt::format("this instruction needs {}", missing));
  };
  for (const auto& [field, example] : kRequired) {
    if (has(format, field) && !fields.is_given(field)) refuse(example);
  }
  if (fields[Field::XSize] != 0 && !fields.is_given(Field::DramBase)) refuse("dram=PLACE");
  if (fields.is_given(Field::Imm) && !fields.is_given(Field::UseImm)) {
    fields.set(Field::UseImm, 1, at);
  }
  return fields.pack();
}

uint32_t assemble_micro_op(const Codec& codec, Scanner& line, const Scanner::Names& names) {
  const DramNames none;
  FieldReader fields(codec, Format::MicroOp, line, names, none);
  fields.read_fields();
  return uint32_t(fields.pack().words[0]);
}

RawInstruction assemble_instruction(const Codec& codec, std::string_view text) {
  const auto no_names = [](const auto&...) { return std::optional<int64_t>(); };
  Scanner line(text, 1);
  return assemble_instruction(codec, line, no_names, no_names);
}

}  // namespace vtakit
