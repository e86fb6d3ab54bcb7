#pragma once

#include <array>
#include <string>

#include "cli/arguments.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::cli {

/// The arguments that name a program: a case, assembly, or the raw files that other compilers emit.
class ProgramSource {
 public:
  void declare(Arguments& arguments);
  /// `config` serves for whatever brings none of its own.
  Case load(const Config& config);
  /// Prints the diagnostics and, for assembly, the line of the instruction at fault.
  void print_diagnostics(const ReplayResult& result) const;
  /// For titles.
  std::string name() const;
  /// Empty without --out.
  std::string output_file() const;
  /// Where the output of loaded loose files lies.
  static const Blob& output(const Case& loaded) { return loaded.runs[0].write.front(); }

 private:
  Case load_loose(const Config& config) const;

  std::string path_;
  std::string instructions_;
  std::array<std::string, 5> files_;  // By Memory.
  std::vector<std::vector<uint32_t>> lines_;
};

/// Whether a path names a case, and not a file of assembly.
bool is_case(const std::filesystem::path& path);

/// --config, for a command that opens no device.
void config_flag(Arguments& arguments, Config& config);

}  // namespace vtakit::cli
