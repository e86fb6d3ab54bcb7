#include "vtakit/isa/assemble.hpp"

#include <fmt/ranges.h>

#include <set>
#include <vector>

#include "vtakit/isa/error.hpp"
#include "vtakit/isa/record_syntax.hpp"
#include "vtakit/isa/syntax.hpp"

namespace vtakit {
namespace {

using namespace syntax;

const Mnemonic* find_mnemonic(std::string_view word) {
  const auto* found = std::ranges::find(kMnemonics, word, &Mnemonic::name);
  return found == kMnemonics.end() ? nullptr : found;
}

const RecordKind* find_record(std::string_view word) {
  if (word == kChannelRecord.name) return &kChannelRecord;
  return word == kSettingsRecord.name ? &kSettingsRecord : nullptr;
}

// A field's own words for its values, before any other names.
Scanner::Names with_words(std::span<const std::string_view> words, const Scanner::Names& names) {
  return [words, &names](const std::string& name) -> std::optional<int64_t> {
    if (const auto word = std::ranges::find(words, name); word != words.end()) {
      return word - words.begin();
    }
    if (const std::optional<int64_t> value = names(name)) return value;
    throw Error(fmt::format("expected one of {}, found \"{}\"", fmt::join(words, ", "), name));
  };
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
    if (!moves_data(format_) && *memory != name(Memory::Uop)) return;
    line_.word("a memory");
    line_.expect("[");
    const size_t first_at = line_.position();
    const int64_t first = line_.expression(names_);
    if (moves_data(format_)) {
      set_memory(Memory(memory - kMemoryNames.begin()), at);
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

  // An immediate or an addend is used if it is given, unless the line says otherwise.
  void set_implied_fields(size_t at) {
    if (is_given(Field::Imm) && !is_given(Field::UseImm)) set(Field::UseImm, 1, at);
    if (format_ == Format::Requantise && operand_ && !is_given(Field::Memory)) {
      set(Field::Memory, is_given(Field::Addend) ? kRequantisesAndAdds : kRequantises, at);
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

  void set_memory(Memory memory, size_t at) {
    const bool requantises = format_ == Format::Requantise;
    if (requantises ? memory != Memory::Out : !can_name(Opcode(values_[Field::Opcode]), memory)) {
      line_.refuse(at, fmt::format("there is no way to store {}: write out", name(memory)));
    }
    operand_ = memory;
    if (!requantises) set(Field::Memory, int64_t(memory), at);
  }

  // Only an operand selects the extension's memories: older text with memory=6 keeps its bits.
  Memory counted_memory() const {
    return operand_.value_or(std::min(Memory(values_[Field::Memory]), Memory::Acc8Bit));
  }

  void read_value(Field field) {
    const size_t at = line_.position();
    if (field == Field::ScalesStep) {
      return set(field, line_.expression(with_words(kScalesStepNames, names_)), at);
    }
    if (field != Field::DramBase) return set(field, line_.expression(names_), at);
    const auto in_elements = [&](const std::string& name) {
      return dram_names_(name, counted_memory());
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
      const bool is_option = spec.field == Field::Imm || spec.field >= Field::Fill;
      if (spec.in(format_) && (is_token || is_option || format_ == Format::MicroOp)) {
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
  std::optional<Memory> operand_;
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
    {Field::Opcode, "its opcode, such as opcode=6"},
    {Field::Memory, "a memory and an index after its name, such as inp[0]"},
    {Field::XSize, "size=ELEMENTS or size=(ROWS,ELEMENTS)"},
    {Field::Fill, "fill=BYTE"},
    {Field::UopEnd, "micro-ops after its name, such as uop[0] or uop[0..8]"},
    {Field::AluOpcode, "an operation: write min, max, add, shr or mul in place of alu"},
});

}  // namespace

bool is_mnemonic(std::string_view word) { return find_mnemonic(word) != nullptr; }

bool is_reserved(std::string_view word) {
  const Mnemonic* mnemonic = find_mnemonic(word);
  return mnemonic != nullptr && !mnemonic->is_of_extension();
}

bool is_record(std::string_view word) { return find_record(word) != nullptr; }

RawInstruction assemble_instruction(const Codec& codec, Scanner& line, const Scanner::Names& names,
                                    const DramNames& dram_names) {
  const size_t at = line.position();
  const Mnemonic& mnemonic = read_mnemonic(line);
  const Format format = mnemonic.format;
  FieldReader fields(codec, format, line, names, dram_names);
  if (mnemonic.name != kUnknown.name) fields.set(Field::Opcode, int64_t(mnemonic.opcode), at);
  if (mnemonic.field != Field::Opcode) fields.set(mnemonic.field, mnemonic.value, at);
  fields.read_operand();
  fields.read_fields();
  fields.set_implied_fields(at);

  const auto refuse = [&](std::string_view missing) {
    line.refuse(at, fmt::format("this instruction needs {}", missing));
  };
  for (const auto& [field, example] : kRequired) {
    if (has(format, field) && !fields.is_given(field)) refuse(example);
  }
  if (fields[Field::XSize] != 0 && !fields.is_given(Field::DramBase)) refuse("dram=PLACE");
  return fields.pack();
}

uint32_t assemble_micro_op(const Codec& codec, Scanner& line, const Scanner::Names& names) {
  const DramNames none;
  FieldReader fields(codec, Format::MicroOp, line, names, none);
  fields.read_fields();
  return uint32_t(fields.pack().words[0]);
}

std::vector<requantiser::Record> assemble_records(const Config& config, Scanner& line,
                                                  const Scanner::Names& names) {
  constexpr std::string_view kCopies = "copies";
  const RecordKind& kind = *find_record(line.word("a record"));
  std::vector<std::string_view> keys;
  for (const RecordField& field : kind.fields) keys.push_back(field.name);
  if (&kind == &kChannelRecord) keys.push_back(kCopies);

  std::vector<requantiser::Record> records(kind.defaults.begin(), kind.defaults.end());
  size_t copies = 1;
  for (std::set<std::string> seen; !line.at_end(); line.accept(",")) {
    if (std::ranges::count(keys, line.peek_word()) == 0) {
      line.refuse_next(fmt::format("one of {}", fmt::join(keys, ", ")));
    }
    const size_t at = line.position();
    const std::string key = line.word("a field");
    if (!seen.insert(key).second) line.refuse(at, key + " is already set");
    line.expect("=");
    if (key == kCopies) {
      copies = size_t(line.expression(names, key, 1, config.table_index()));
      continue;
    }
    const RecordField& field = *std::ranges::find(kind.fields, key, &RecordField::name);
    const bool is_rounding = field.type == RecordField::Type::Rounding;
    field.set(records, line.expression(is_rounding ? with_words(kRoundingNames, names) : names, key,
                                       field.lowest(), field.highest()));
  }
  return copies == 1 ? records : std::vector(copies, records.front());
}

RawInstruction assemble_instruction(const Codec& codec, std::string_view text) {
  const auto no_names = [](const auto&...) { return std::optional<int64_t>(); };
  Scanner line(text, 1);
  return assemble_instruction(codec, line, no_names, no_names);
}

}  // namespace vtakit
