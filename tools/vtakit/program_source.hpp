#pragma once

#include <string>

#include "cli/arguments.hpp"
#include "vtakit/cases/loose_files.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::cli {

/// The arguments that name a program: a case, assembly, or the raw files that other compilers emit.
class ProgramSource {
 public:
  void declare(Arguments& arguments);

  /// --config serves for whatever brings none of its own. Throws Fault if the program reads what no
  /// loose file covers.
  Case load(const DeviceOptions& options);
  /// For showing a program, not for running it.
  Case load_even_if_faulty(const DeviceOptions& options);

  /// Prints the diagnostics and, for assembly, the line of the instruction at fault.
  void print_diagnostics(const ReplayResult& result) const;
  /// For titles.
  std::string name() const;

  const std::vector<LooseFile>& outputs() const { return loose_.outputs; }
  bool needs_values() const { return !loose_.outputs.empty() || !loose_.expected.empty(); }
  /// A ReplayOptions::after_run that writes the outputs once the last run of `loaded` has ended.
  decltype(ReplayOptions::after_run) output_saver(const Case& loaded) const;

 private:
  std::string path_;
  LooseFiles loose_;
  bool has_loose_ = false;
  std::optional<Diagnostic> uncovered_read_;
  std::vector<std::vector<uint32_t>> lines_;
};

/// Whether a path names a case, and not a file of assembly.
bool is_case(const std::filesystem::path& path);

}  // namespace vtakit::cli
