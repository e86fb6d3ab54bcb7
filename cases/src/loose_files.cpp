#include "vtakit/cases/loose_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/transfer_rows.hpp"

namespace vtakit {
namespace {

using Files = std::vector<LooseFile>;
using Instructions = std::vector<RawInstruction>;

constexpr std::array kDataBases{&Bases::uop, &Bases::wgt, &Bases::inp, &Bases::acc};  // By Memory.

bool any_has_address(const Files& files) {
  return std::ranges::any_of(files, [](const LooseFile& file) { return file.address.has_value(); });
}

// A memory has one base register, so only one of its files can count from its own start.
void require_addresses_if_several(const Files& files, Memory memory) {
  for (const LooseFile& file : files) {
    if (files.size() == 1 || file.address) continue;
    throw Error(fmt::format("there are several {} files, so each needs an address: {}@ADDRESS",
                            name(memory), file.path.string()));
  }
}

void refuse_overlap(const Blob& a, const Blob& b) {
  if (a.address() >= b.end() || b.address() >= a.end()) return;
  throw Error(fmt::format("{} at {:#x} and {} at {:#x} overlap", a.name(), a.address(), b.name(),
                          b.address()));
}

// Hands out addresses above everything that has one, a guard page apart.
class FreeSpace {
 public:
  void avoid(uint64_t end) { next_ = std::max(next_, end); }
  uint32_t take(uint64_t bytes) {
    constexpr uint64_t kAlignment = 1 << 18;  // The largest element.
    const uint64_t address = (next_ + kPageBytes + kAlignment - 1) / kAlignment * kAlignment;
    if (address + bytes > UINT32_MAX) {
      throw Error("no room is left above the given addresses for the files that have none");
    }
    next_ = address + bytes;
    return uint32_t(address);
  }

 private:
  uint64_t next_ = 0;
};

class Loader {
 public:
  Loader(const LooseFiles& files, const Config& config, HardwareVersion version)
      : files_(files), config_(config), version_(version) {
    if (files.instructions.empty()) throw Error("there is no file of instructions");
    for (const LooseFile& file : files.instructions) read_instructions(file);
    for (size_t i = 0; i < files.data.size(); ++i) {
      require_addresses_if_several(files.data[i], Memory(i));
      for (const LooseFile& file : files.data[i]) data_.push_back(read(file, Memory(i)));
    }
    require_addresses_if_several(files.outputs, Memory::Out);
    find_stores();
    place_files();
  }

  LooseProgram load() const {
    Case program{config_, std::vector<Case::Run>(code_.size())};
    // The zeros go first, so that they wipe no file that the program updates in place.
    std::vector<Blob>& first_writes = program.runs.front().write;
    first_writes = room_for_stores();
    for (const Data& data : data_) first_writes.push_back(data.blob);
    for (size_t i = 0; i < code_.size(); ++i) {
      const auto& [blob, instructions] = code_[i];
      Case::Run& run = program.runs[i];
      run.write.push_back(blob);
      run.base = bases_;
      run.instructions = {blob.address(), uint32_t(instructions.size())};
      run.wait = i + 1 == code_.size() || opcode_of(instructions.back()) == Opcode::Finish;
    }
    program.runs.back().expect = read_expected();
    program.validate();
    require_within_limits(program);

    if (version_ == HardwareVersion::V0_0_1) program = upgrade_case(program);
    return {.program = std::move(program), .uncovered_read = find_uncovered_read()};
  }

 private:
  struct Code {
    Blob blob;
    Instructions instructions;  // In today's encoding.
  };
  struct Data {
    Memory memory;
    bool has_address;
    Blob blob;
  };

  static Data read(const LooseFile& file, Memory memory) {
    return {memory, file.address.has_value(), Blob::from_file(file.address.value_or(0), file.path)};
  }

  void read_instructions(const LooseFile& file) {
    const Blob blob = Blob::from_file(file.address.value_or(0), file.path);
    if (blob.size() == 0 || blob.size() % sizeof(RawInstruction) != 0) {
      throw Error(
          fmt::format("{} has {} bytes, which is not a whole number of 16-byte instructions",
                      file.path.string(), blob.size()));
    }
    const Launch all{blob.address(), uint32_t(blob.size() / sizeof(RawInstruction))};
    const Case alone{config_, {{.write = {blob}, .instructions = all}}};
    require_within_limits(alone);
    const bool is_old = version_ == HardwareVersion::V0_0_1;
    code_.push_back({blob, is_old ? upgraded_instructions(alone, 0) : alone.instructions(0)});
  }

  void find_stores() {
    for (const auto& [blob, instructions] : code_) {
      for (const RawInstruction& raw : instructions) {
        const auto rows = rows_within_buffer(raw, config_, {});
        if (!rows || opcode_of(raw) != Opcode::Store) continue;
        if (rows->end() > UINT32_MAX) {
          throw Error(fmt::format("{} stores past the 4 GiB address space", blob.name()));
        }
        stored_.add(*rows);
      }
    }
    // With nothing said about them, the stores are as absolute as the loads.
    stores_are_absolute_ =
        files_.outputs.empty()
            ? any_has_address(files_.expected) || std::ranges::any_of(data_, &Data::has_address)
            : any_has_address(files_.outputs);
  }

  void place_files() {
    const uint64_t stored_end = stored_.by_end().empty() ? 0 : stored_.by_end().rbegin()->first;
    FreeSpace space;
    if (stores_are_absolute_) space.avoid(stored_end);
    for (const Data& data : data_) {
      if (data.has_address) space.avoid(data.blob.end());
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      if (files_.instructions[i].address) space.avoid(code_[i].blob.end());
    }

    for (auto& [memory, has_address, blob] : data_) {
      if (has_address) continue;
      blob = blob.moved_to(space.take(blob.size()));
      bases_.*kDataBases[size_t(memory)] = blob.address();
    }
    for (size_t i = 0; i < code_.size(); ++i) {
      Blob& blob = code_[i].blob;
      if (!files_.instructions[i].address) blob = blob.moved_to(space.take(blob.size()));
    }
    if (!stores_are_absolute_) bases_.out = space.take(stored_end);

    for (size_t i = 0; i < data_.size(); ++i) {
      for (size_t other = 0; other < i; ++other) refuse_overlap(data_[other].blob, data_[i].blob);
      for (const Code& code : code_) refuse_overlap(data_[i].blob, code.blob);
    }
  }

  // Zeros from `start` up to the last byte that is stored before the next output starts.
  Blob output_from(uint64_t start) const {
    uint64_t limit = UINT64_MAX;
    for (const LooseFile& other : files_.outputs) {
      if (other.address > start) limit = std::min<uint64_t>(limit, *other.address);
    }
    uint64_t last = start;
    for (const auto& [end, begin] : stored_.by_end()) {
      if (begin < limit) last = std::max(last, std::min(end, limit));
    }
    return Blob::zeros(uint32_t(bases_.out + start), last - start);
  }

  std::vector<Blob> room_for_stores() const {
    std::vector<Blob> room;
    Spans allocated;
    for (const LooseFile& file : files_.outputs) {
      const Blob& zeros = room.emplace_back(output_from(file.address.value_or(0)));
      if (file.address && zeros.size() == 0) {
        throw Error(fmt::format("{} is to start at {:#x}, but the stores do not",
                                file.path.string(), *file.address));
      }
      allocated.add_pages(zeros.address(), zeros.end());
    }
    Spans other_pages;
    for (const auto& [end, begin] : stored_.by_end()) {
      if (allocated.reach(bases_.out + begin) >= bases_.out + end) continue;
      other_pages.add_pages(bases_.out + begin, bases_.out + end);
    }
    for (const auto& [end, begin] : other_pages.by_end()) {
      room.push_back(Blob::zeros(uint32_t(begin), end - begin));
    }
    return room;
  }

  // What an expected file without an address stands for: the output in the same position, or, where
  // none is named, all that is stored.
  Blob output_for_expected(size_t index) const {
    const Files& outputs = files_.outputs;
    if (index < outputs.size()) return output_from(outputs[index].address.value_or(0));
    if (index != 0) {
      throw Error(fmt::format("{} has no output to be compared with, and so needs @ADDRESS",
                              files_.expected[index].path.string()));
    }
    const bool starts_at_zero = !stores_are_absolute_ || stored_.by_end().empty();
    return output_from(starts_at_zero ? 0 : stored_.by_end().begin()->second);
  }

  std::vector<Blob> read_expected() const {
    std::vector<Blob> expected;
    for (const auto& [path, address] : files_.expected) {
      if (address && !stores_are_absolute_) {
        throw Error(fmt::format("{} has an address, so the output needs one too", path.string()));
      }
      const Blob blob = Blob::from_file(address.value_or(0), path);
      if (blob.size() == 0) throw Error(fmt::format("{} is empty", path.string()));
      const Blob place = address ? blob : output_for_expected(expected.size());
      if (blob.size() != place.size()) {
        throw Error(fmt::format("{} has {} bytes, but the program's output has {}", path.string(),
                                blob.size(), place.size()));
      }
      expected.push_back(blob.moved_to(place.address()));
    }
    return expected;
  }

  std::optional<Diagnostic> find_uncovered_read() const {
    Spans absolute;                 // What a load that counts from address 0 may read.
    std::array<Spans, 4> relative;  // For each memory, its file without an address.
    for (const auto& [memory, has_address, blob] : data_) {
      (has_address ? absolute : relative[size_t(memory)]).add(blob.address(), blob.end());
    }
    for (size_t launch = 0; launch < code_.size(); ++launch) {
      const auto& [blob, instructions] = code_[launch];
      if (files_.instructions[launch].address) absolute.add(blob.address(), blob.end());
      for (uint32_t index = 0; index < instructions.size(); ++index) {
        const auto rows = rows_within_buffer(instructions[index], config_, bases_);
        if (!rows) continue;
        if (opcode_of(instructions[index]) == Opcode::Store) {
          if (stores_are_absolute_) absolute.add(*rows);
          continue;
        }
        // Records count from ACC's base register, and so lie in its file.
        const Memory buffer = buffer_of(transfer_of(instructions[index]).memory);
        const Memory memory = buffer == Memory::Param ? Memory::Acc : buffer;
        const Spans& covered = bases_.of(memory) == 0 ? absolute : relative[size_t(memory)];
        if (const auto address = covered.first_gap(*rows)) {
          return Diagnostic{Severity::Error, FaultKind::DramRange, index,
                            explain_uncovered(launch, memory, *address)};
        }
      }
    }
    return std::nullopt;
  }

  std::string explain_uncovered(size_t launch, Memory memory, uint64_t address) const {
    const uint32_t base = bases_.of(memory);
    std::string message = fmt::format("it reads {} data at {:#x}, which no file covers",
                                      name(memory), address - base);
    if (code_.size() > 1) message += fmt::format("\n   note: in {}", code_[launch].blob.name());
    for (const Data& data : data_) {
      if (data.memory != memory) continue;
      message += fmt::format("\n   note: {} has {} bytes, from {:#x}", data.blob.name(),
                             data.blob.size(), data.blob.address() - base);
    }
    return message +
           fmt::format("\n   help: say where a file lies with --{} FILE@ADDRESS", name(memory));
  }

  const LooseFiles& files_;
  Config config_;
  HardwareVersion version_;
  std::vector<Code> code_;
  std::vector<Data> data_;
  Spans stored_;  // Counted from the output's base register.
  bool stores_are_absolute_ = false;
  Bases bases_;
};

}  // namespace

LooseProgram read_loose_files(const LooseFiles& files, const Config& config,
                              HardwareVersion version) {
  return Loader(files, config, version).load();
}

}  // namespace vtakit
