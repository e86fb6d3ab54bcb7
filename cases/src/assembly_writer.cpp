// A case as assembly text.

#include <fmt/format.h>

#include <cctype>
#include <map>
#include <ostream>
#include <set>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/assemble.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit {
namespace {

template <class T>
std::vector<T> values_of(const Blob& blob) {
  std::vector<T> values(size_t(blob.size() / sizeof(T)));
  blob.for_each_piece([&](uint64_t offset, std::span<const std::byte> piece) {
    std::ranges::copy(piece, std::as_writable_bytes(std::span(values)).begin() + ptrdiff_t(offset));
  });
  return values;
}

bool is_zeros(const Blob& blob) {
  bool zeros = true;
  blob.for_each_piece([&](uint64_t, std::span<const std::byte> piece) {
    zeros = zeros && std::ranges::all_of(piece, [](std::byte any) { return any == std::byte{}; });
  });
  return zeros;
}

bool touches(const Spans& spans, const Blob& blob) {
  const auto next = spans.by_end().upper_bound(blob.address());
  return next != spans.by_end().end() && next->second < blob.end();
}

// Whether `records` starts with a whole one of this kind, which has no bits beside its fields'.
bool is_all_fields(const syntax::RecordKind& kind, std::span<const requantiser::Record> records) {
  std::vector<requantiser::Record> clean(kind.defaults.size());
  if (records.size() < clean.size()) return false;
  for (const syntax::RecordField& field : kind.fields) field.set(clean, field.get(records));
  return std::ranges::equal(clean, records.first(clean.size()));
}

// How DRAM is read, in whichever run.
struct Reads {
  explicit Reads(const Case& program) {
    for (size_t i = 0; i < program.runs.size(); ++i) {
      const Case::Run& run = program.runs[i];
      const Launch launch = run.instructions;
      as_program.add(launch.address, launch.end());
      if (launch.address % sizeof(RawInstruction) != 0) as_data.add(launch.address, launch.end());
      for (const Blob& expected : run.expect) as_data.add(expected.address(), expected.end());
      for (const RawInstruction& raw : program.instructions(i)) {
        const Transfer load = transfer_of(raw);
        if (!is_load(raw) || load.x_size == 0 || load.y_size == 0) continue;
        const DramRows rows =
            dram_rows(load, program.config.element_bytes(load.memory), run.base.of(load.memory));
        as_data.add(rows.address, rows.end());
        if (load.memory == Memory::Uop) as_program.add(rows.address, rows.end());
      }
    }
  }

  Spans as_program;  // Instructions and micro-ops.
  Spans as_data;     // Every bit matters.
};

// A blob that the host writes, and what the run's instructions load from it.
struct Label {
  std::string name;
  const Blob* blob;
  bool holds_micro_ops = false;
  bool holds_accumulators = false;
  std::map<uint64_t, const syntax::RecordKind*> records;  // By where each starts, in records.
};

class Writer {
 public:
  Writer(std::ostream& out, const Case& program, bool with_values)
      : out_(out), program_(program), codec_(program.config), with_values_(with_values) {}

  void write() {
    out_ << fmt::format(".version {}", kAssemblyVersion);
    for (size_t i = 0; i < kConfigKeys.size(); ++i) {
      out_ << fmt::format("{} {}={}", i % 3 == 0 ? "\n.config" : "", kConfigKeys[i].name,
                          program_.config.*kConfigKeys[i].value);
    }
    out_ << '\n';
    for (size_t i = 0; i < program_.runs.size(); ++i) write_run(i);
  }

 private:
  // "run0-out.expected.bin" becomes "run0_out".
  static std::string stem_of(const Blob& blob) {
    std::string stem;
    for (const char c : blob.name().substr(0, std::min<size_t>(blob.name().find('.'), 64))) {
      stem += std::isalnum(uint8_t(c)) != 0 && c > 0 ? char(std::tolower(c)) : '_';
    }
    return stem.empty() || std::isdigit(stem[0]) != 0 ? "data" + stem : stem;
  }

  std::string new_name(const Blob& blob) {
    const std::string stem = stem_of(blob);
    std::string name = stem;
    for (size_t n = names_.size(); !names_.insert(name).second; ++n) {
      name = fmt::format("{}_{}", stem, n);
    }
    return name;
  }

  // The data in which a transfer starts, if it starts on a whole element of it.
  std::pair<Label*, uint64_t> find_label(const RawInstruction& raw, const Bases& bases) {
    const Transfer transfer = transfer_of(raw);
    if (!is_transfer(raw) || transfer.x_size == 0) return {};
    const uint32_t bytes = program_.config.element_bytes(transfer.memory);
    const uint64_t address = dram_rows(transfer, bytes, bases.of(transfer.memory)).address;
    const auto found = by_address_.lower_bound(address);
    if (found == by_address_.end()) return {};
    Label& label = labels_[found->second];
    const uint64_t offset = address - label.blob->address();
    if (address >= label.blob->end() || offset % bytes != 0) return {};
    return {&label, offset / bytes};
  }

  void write_run(size_t index) {
    const Case::Run& run = program_.runs[index];
    const std::vector<RawInstruction> instructions = program_.instructions(index);
    const Blob* code = code_of(run);
    if (code != nullptr && touches(reads_.as_data, *code) && has_junk(instructions)) code = nullptr;
    const size_t first_label = labels_.size();
    for (const Blob& blob : run.write) {
      if (&blob == code) continue;
      by_address_[blob.address()] = labels_.size();
      labels_.push_back({new_name(blob), &blob});
    }
    for (const RawInstruction& raw : instructions) {
      const auto [label, offset] = find_label(raw, run.base);
      if (label == nullptr) continue;
      label->holds_micro_ops |= transfer_of(raw).memory == Memory::Uop;
      label->holds_accumulators |= transfer_of(raw).memory == Memory::Acc;
      if (transfer_of(raw).memory == Memory::Param) note_records(*label, offset, transfer_of(raw));
    }

    write_header(run, code != nullptr);
    if (code == nullptr) write_code(instructions, run.base, "# ");
    auto label = labels_.begin() + ptrdiff_t(first_label);
    for (const Blob& blob : run.write) {
      &blob == code ? write_code(instructions, run.base, "") : write_data(*label++);
    }
    for (const Blob& blob : run.expect) {
      if (with_values_) write_values<int8_t>(".expect " + stem_of(blob), blob, true);
    }
  }

  // Where a record lands in the parameter buffer says what it is.
  void note_records(Label& label, uint64_t offset, const Transfer& load) const {
    if (load.sram_base + load.sram_count() > program_.config.depth(Memory::Param)) return;
    for (uint64_t y = 0; y < load.y_size; ++y) {
      const uint64_t first =
          load.sram_base + (load.pad.top + y) * load.padded_width() + load.pad.left;
      for (uint64_t x = 0; x < load.x_size; ++x) {
        if (const auto* kind = syntax::record_kind_at(program_.config, first + x)) {
          label.records.emplace(offset + y * load.x_stride + x, kind);
        }
      }
    }
  }

  // The blob that is just the run's instructions. Any other layout stays data.
  static const Blob* code_of(const Case::Run& run) {
    const uint64_t begin = run.instructions.address;
    const uint64_t end = run.instructions.end();
    const auto last = std::find_if(run.write.rbegin(), run.write.rend(), [&](const Blob& blob) {
      return blob.address() < end && blob.end() > begin;
    });
    return last != run.write.rend() && last->address() == begin && last->end() == end ? &*last
                                                                                      : nullptr;
  }

  bool has_junk(const std::vector<RawInstruction>& instructions) const {
    return std::ranges::any_of(instructions, [&](const RawInstruction& raw) {
      return assemble_instruction(codec_, disassemble(codec_, raw)) != raw;
    });
  }

  void write_header(const Case::Run& run, bool has_code) {
    out_ << fmt::format("\n.run at={:#x}{}{}\n", run.instructions.address,
                        has_code ? "" : fmt::format(" count={}", run.instructions.count),
                        run.wait ? "" : " nowait");
    if (run.base == Bases{}) return;
    out_ << ".base";
    for (const Memory memory : {Memory::Uop, Memory::Wgt, Memory::Inp, Memory::Acc, Memory::Out}) {
      out_ << fmt::format(" {}={:#x}", name(memory), run.base.of(memory));
    }
    out_ << '\n';
  }

  void write_code(const std::vector<RawInstruction>& instructions, const Bases& bases,
                  std::string_view prefix) {
    out_ << '\n';
    for (size_t i = 0; i < instructions.size(); ++i) {
      const auto [label, offset] = find_label(instructions[i], bases);
      std::string dram = label == nullptr ? "" : label->name;
      if (offset != 0) dram += fmt::format("+{}", offset);
      out_ << fmt::format("{}{:89} # {}\n", prefix, disassemble(codec_, instructions[i], dram), i);
    }
  }

  void write_data(const Label& label) {
    const Blob& blob = *label.blob;
    const bool is_words = blob.size() % 4 == 0;
    if (label.holds_micro_ops && is_words && write_micro_ops(label)) return;
    const bool is_program = touches(reads_.as_program, blob);
    if (with_values_ && !label.records.empty() && blob.size() % sizeof(requantiser::Record) == 0) {
      return write_records(label);
    }
    if (label.holds_accumulators && is_words) {
      return write_values<int32_t>(".data " + label.name, blob, with_values_ || is_program);
    }
    write_values<int8_t>(".data " + label.name, blob, with_values_ || is_program);
  }

  // Returns false, having written nothing, if some word has bits that no field holds.
  bool write_micro_ops(const Label& label) {
    const std::vector<uint32_t> words = values_of<uint32_t>(*label.blob);
    const auto is_clean = [&](uint32_t word) { return codec_.encode(codec_.decode(word)) == word; };
    if (!std::ranges::all_of(words, is_clean)) return false;
    out_ << fmt::format("\n.uops {} at={:#x}\n", label.name, label.blob->address());
    for (size_t i = 0; i < words.size(); ++i) {
      out_ << fmt::format("  {:27} # {}\n", disassemble(codec_.decode(words[i])), i);
    }
    return true;
  }

  // Whatever is no record, or has bits that no field holds, is written as bytes.
  void write_records(const Label& label) {
    const auto records = values_of<requantiser::Record>(*label.blob);
    out_ << fmt::format("\n.data {} at={:#x}\n", label.name, label.blob->address());
    for (size_t i = 0; i < records.size();) {
      const auto rest = std::span(records).subspan(i);
      const auto found = label.records.find(i);
      if (found != label.records.end() && is_all_fields(*found->second, rest)) {
        out_ << fmt::format("  {}\n", disassemble(*found->second, rest));
        i += found->second->defaults.size();
      } else {
        const auto bytes = std::bit_cast<std::array<int8_t, sizeof rest[0]>>(records[i++]);
        out_ << fmt::format("  {:4}\n", fmt::join(bytes, " "));
      }
    }
  }

  template <class T>
  void write_values(const std::string& directive, const Blob& blob, bool keep) {
    constexpr size_t kPerRow = sizeof(T) == 1 ? 16 : 8;
    constexpr size_t kWidth = sizeof(T) == 1 ? 4 : 11;
    out_ << fmt::format("\n{} int{} at={:#x} count={}", directive, 8 * sizeof(T), blob.address(),
                        blob.size() / sizeof(T));
    if (keep && !is_zeros(blob)) {
      const std::vector<T> values = values_of<T>(blob);
      for (size_t i = 0; i < values.size(); i += kPerRow) {
        const auto row = std::span(values).subspan(i, std::min(kPerRow, values.size() - i));
        out_ << fmt::format("\n  {:{}}", fmt::join(row, " "), kWidth);
      }
    }
    out_ << '\n';
  }

  std::ostream& out_;
  const Case& program_;
  Codec codec_;
  bool with_values_;
  std::vector<Label> labels_;
  std::map<uint64_t, size_t, std::greater<>> by_address_;  // The latest label at each address.
  Reads reads_{program_};
  std::set<std::string> names_{"batch", "block"};
};

}  // namespace

void write_assembly(std::ostream& out, const Case& program, bool with_values) {
  program.validate();
  Writer(out, program, with_values).write();
}

}  // namespace vtakit
