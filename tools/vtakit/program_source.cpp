#include "program_source.hpp"

#include <fmt/core.h>

#include <optional>
#include <set>

#include "cli/output.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::cli {
namespace {

// FILE or FILE@ADDRESS.
struct LooseFile {
  std::string path;
  std::optional<uint32_t> address;

  explicit LooseFile(const std::string& typed) : path(typed) {
    const size_t at = typed.rfind('@');
    if (at == std::string::npos || std::isdigit(uint8_t(typed[at + 1])) == 0 ||
        std::filesystem::exists(typed))
      return;
    path = typed.substr(0, at);
    address = uint32_t(Arguments::parse_number(typed.substr(at + 1), 0, UINT32_MAX));
  }
};

// Zeros over the pages that the program stores to, in ascending order, and the end of its last
// byte.
std::pair<std::vector<Blob>, uint64_t> stored_pages(const Blob& instructions,
                                                    const Config& config) {
  const auto count = uint32_t(instructions.size() / sizeof(RawInstruction));
  const Case alone{config, {{.write = {instructions}, .instructions = {0, count}}}};
  std::set<uint64_t> pages;
  uint64_t end = 0;
  for (const RawInstruction& raw : alone.instructions(0)) {
    const Transfer store = transfer_of(raw);
    const bool moves = store.sram_count() != 0 && store.sram_count() <= config.depth(Memory::Out);
    if (opcode_of(raw) != Opcode::Store || !moves || store.y_size == 0) continue;
    const DramRows rows = dram_rows(store, config.element_bytes(Memory::Out));
    if (rows.end() > UINT32_MAX)
      throw Error(fmt::format("{} stores past the 4 GiB address space", instructions.name()));
    end = std::max(end, rows.end());
    for (uint64_t row = 0, at = rows.address; row < rows.count; ++row, at += rows.stride) {
      for (uint64_t page = page_below(at); page < at + rows.row_bytes; page += kPageBytes)
        pages.insert(page);
    }
  }
  std::vector<Blob> room;
  room.reserve(pages.size());
  for (const uint64_t page : pages) room.push_back(Blob::zeros(uint32_t(page), kPageBytes));
  return {room, end};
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

void refuse_overlap(const std::vector<Blob>& blobs) {
  for (const Blob& a : blobs) {
    for (const Blob& b : blobs) {
      if (&a == &b || a.address() >= b.end() || b.address() >= a.end()) continue;
      throw Error(fmt::format("{} at {:#x} and {} at {:#x} overlap", a.name(), a.address(),
                              b.name(), b.address()));
    }
  }
}

}  // namespace

void config_flag(Arguments& arguments, Config& config) {
  arguments.option("--config", "FILE", "A vta_config.json, for a program that brings none",
                   [&config](const std::string& file) { config = read_config(file); });
}

void ProgramSource::declare(Arguments& arguments) {
  arguments.text("CASE", "", path_, "A case folder, or a file of assembly");
  arguments.heading("Loose files, in place of a case");
  arguments.text("--insn", "FILE[@ADDRESS]", instructions_, "Instructions");
  constexpr std::array kHelp{"Micro-ops", "Weights", "Inputs", "Accumulators",
                             "Where to save what the program stores"};
  for (size_t i = 0; i < files_.size(); ++i) {
    arguments.text("--" + std::string(kMemoryNames[i]), "FILE[@ADDRESS]", files_[i], kHelp[i]);
  }
  arguments.footer(
      "A loose file with an address lies there, and the program's dram_base counts from address "
      "0.\n"
      "Without one, dram_base counts from the start of the file.");
}

std::string ProgramSource::name() const {
  const auto path =
      std::filesystem::absolute(path_.empty() ? instructions_ : path_).lexically_normal();
  const bool is_named = path.has_filename() && path.filename() != "case.json";
  return (is_named ? path : path.parent_path()).filename().string();
}

std::string ProgramSource::output_file() const {
  return LooseFile(files_[size_t(Memory::Out)]).path;
}

bool is_case(const std::filesystem::path& path) {
  return std::filesystem::is_directory(path) || path.extension() == ".json";
}

Case ProgramSource::load(const Config& config) {
  const bool has_loose = !instructions_.empty() || files_ != decltype(files_){};
  if (!path_.empty() && has_loose) throw Error("give a case or loose files, not both");
  if (path_.empty() && instructions_.empty())
    throw Error("give a case, a file of assembly, or --insn and its files");
  if (has_loose) return load_loose(config);
  if (is_case(path_)) return read_case(path_);
  Assembly assembly = read_assembly(path_, config);
  // After a run that does not wait, an instruction's index may belong to either launch.
  if (std::ranges::all_of(assembly.program.runs, &Case::Run::wait))
    lines_ = std::move(assembly.lines);
  return std::move(assembly.program);
}

void ProgramSource::print_diagnostics(const ReplayResult& result) const {
  cli::print_diagnostics(result);
  if (!result.faulted_run || lines_.empty()) return;
  const std::vector<uint32_t>& lines = lines_[*result.faulted_run];
  const uint32_t index = result.diagnostics.back().instruction;
  if (index >= lines.size()) return;
  fmt::print(stderr, "   note: instruction {} is at {}:{}\n", index, path_, lines[index]);
}

Case ProgramSource::load_loose(const Config& config) const {
  const LooseFile code(instructions_);
  const Blob instructions = Blob::from_file(0, code.path);
  if (instructions.size() == 0 || instructions.size() % sizeof(RawInstruction) != 0) {
    throw Error(fmt::format("{} has {} bytes, which is not a whole number of 16-byte instructions",
                            code.path, instructions.size()));
  }

  const LooseFile out(files_[size_t(Memory::Out)]);
  auto [room, stored_end] = stored_pages(instructions, config);
  if (out.address &&
      (room.empty() || room[0].end() <= *out.address || stored_end <= *out.address)) {
    throw Error(
        fmt::format("the output is to start at {:#x}, but the stores do not", *out.address));
  }
  if (!out.path.empty())
    room = {Blob::zeros(out.address.value_or(0), stored_end - out.address.value_or(0))};
  // Without --out, the stores are as absolute as the loads, which may read them back.
  const bool stores_are_absolute =
      out.path.empty()
          ? std::ranges::any_of(
                files_, [](const auto& typed) { return LooseFile(typed).address.has_value(); })
          : out.address.has_value();

  FreeSpace space;
  if (stores_are_absolute) space.avoid(stored_end);
  for (const std::string& typed : {files_[0], files_[1], files_[2], files_[3], instructions_}) {
    const LooseFile file(typed);
    if (file.address) space.avoid(Blob::from_file(*file.address, file.path).end());
  }

  Case::Run run;
  const std::array bases{&run.base.uop, &run.base.wgt, &run.base.inp, &run.base.acc};
  for (size_t i = 0; i < bases.size(); ++i) {
    if (files_[i].empty()) continue;
    const LooseFile file(files_[i]);
    const Blob blob = Blob::from_file(0, file.path);
    if (!file.address) *bases[i] = space.take(blob.size());
    run.write.push_back(blob.moved_to(file.address.value_or(*bases[i])));
  }
  run.instructions = {code.address ? *code.address : space.take(instructions.size()),
                      uint32_t(instructions.size() / sizeof(RawInstruction))};
  run.write.push_back(instructions.moved_to(run.instructions.address));
  refuse_overlap(run.write);
  if (!stores_are_absolute) run.base.out = space.take(stored_end);
  // The room goes first, so that it wipes no file that the program updates in place.
  for (Blob& zeros : room) zeros = zeros.moved_to(run.base.out + zeros.address());
  run.write.insert(run.write.begin(), room.begin(), room.end());
  return {config, {run}};
}

}  // namespace vtakit::cli
