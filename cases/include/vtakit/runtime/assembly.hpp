#pragma once

#include <filesystem>
#include <iosfwd>
#include <string_view>
#include <vector>

#include "vtakit/runtime/case.hpp"

// A whole case as one text file. docs/assembly.md describes the language.

namespace vtakit {

inline constexpr int kAssemblyVersion = 1;

struct Assembly {
  Case program;
  /// For each run, the line of each instruction.
  std::vector<std::vector<uint32_t>> lines;
};

/// `config` holds for whatever the text does not set. Throws Error, starting "LINE:COLUMN: ".
Assembly assemble(std::string_view text, const Config& config = {});
/// Throws Error, starting "FILE:LINE:COLUMN: ".
Assembly read_assembly(const std::filesystem::path& file, const Config& config = {});

/// Text that assembles to the same case, but for the unused bits of instructions. Without
/// `with_values`, tensors become zeros and nothing is expected: cycles and checks stay the same.
void write_assembly(std::ostream& out, const Case& program, bool with_values = true);

}  // namespace vtakit
