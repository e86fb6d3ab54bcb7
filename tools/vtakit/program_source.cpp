#include "program_source.hpp"

#include <fmt/core.h>

#include "cli/output.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/assembly.hpp"

namespace vtakit::cli {
namespace {

// FILE or FILE@ADDRESS.
LooseFile parse_loose_file(const std::string& typed) {
  const size_t at = typed.rfind('@');
  const bool has_address = at != std::string::npos && std::isdigit(uint8_t(typed[at + 1])) != 0 &&
                           !std::filesystem::exists(typed);
  if (!has_address) return {.path = typed};
  return {.path = typed.substr(0, at),
          .address = uint32_t(parse_number(typed.substr(at + 1), 0, UINT32_MAX))};
}

}  // namespace

void ProgramSource::declare(Arguments& arguments) {
  arguments.text("CASE", "", path_, "A case folder, or a file of assembly");
  arguments.heading("Loose files, in place of a case");
  const auto declare_files = [&](const char* flag, std::vector<LooseFile>& files,
                                 const char* help) {
    const auto add = [this, &files](const std::string& typed) {
      files.push_back(parse_loose_file(typed));
      has_loose_ = true;
    };
    arguments.option(flag, "FILE[@ADDRESS]", help, add, true);
  };
  declare_files("--insn", loose_.instructions, "The instructions of a launch");
  declare_files("--uop", loose_.data[size_t(Memory::Uop)], "Micro-ops");
  declare_files("--wgt", loose_.data[size_t(Memory::Wgt)], "Weights");
  declare_files("--inp", loose_.data[size_t(Memory::Inp)], "Inputs");
  declare_files("--acc", loose_.data[size_t(Memory::Acc)], "Accumulators");
  declare_files("--out", loose_.outputs, "Where to save what the program stores");
  declare_files("--expect", loose_.expected, "What the output must be");
  arguments.footer(
      "A loose file with an address lies there, and the program's dram_base counts from address "
      "0.\n"
      "Without one, dram_base counts from the start of the file. Each flag may be repeated.");
}

std::string ProgramSource::name() const {
  const std::filesystem::path typed = has_loose_ ? loose_.instructions.at(0).path.string() : path_;
  const auto path = std::filesystem::absolute(typed).lexically_normal();
  const bool is_named = path.has_filename() && path.filename() != "case.json";
  return (is_named ? path : path.parent_path()).filename().string();
}

bool is_case(const std::filesystem::path& path) {
  return std::filesystem::is_directory(path) || path.extension() == ".json";
}

Case ProgramSource::load(const DeviceOptions& options) {
  Case program = load_even_if_faulty(options);
  if (uncovered_read_) throw Fault({*uncovered_read_});
  return program;
}

Case ProgramSource::load_even_if_faulty(const DeviceOptions& options) {
  const Config& config = options.design.config;
  if (!path_.empty() && has_loose_) throw Error("give a case or loose files, not both");
  if (path_.empty() && loose_.instructions.empty())
    throw Error("give a case, a file of assembly, or --insn and its files");
  if (has_loose_) {
    LooseProgram loose = read_loose_files(loose_, config, options.config_version);
    uncovered_read_ = loose.uncovered_read;
    return std::move(loose.program);
  }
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

decltype(ReplayOptions::after_run) ProgramSource::output_saver(const Case& loaded) const {
  if (outputs().empty()) return nullptr;
  // On a board the outputs do not lie where the case has them, and only the first run says where.
  return [this, &loaded, placed = std::vector<Blob>()](size_t index, const Case::Run& run,
                                                       const CaseMemory& memory) mutable {
    if (index == 0) placed = run.write;
    if (index + 1 != loaded.runs.size()) return;
    for (size_t i = 0; i < outputs().size(); ++i) {
      const auto bytes = memory.read(placed[i].address(), size_t(loaded.runs[0].write[i].size()));
      write_file(outputs()[i].path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    }
  };
}

}  // namespace vtakit::cli
