#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "vtakit/runtime/case.hpp"

// A program as the raw files that other compilers emit. docs/cases.md describes them.

namespace vtakit {

struct LooseFile {
  std::filesystem::path path;
  /// With one, the program's dram_base counts from address 0; without, from the start of the file.
  std::optional<uint32_t> address;
};

struct LooseFiles {
  std::vector<LooseFile> instructions;         ///< One for each launch.
  std::array<std::vector<LooseFile>, 4> data;  ///< By Memory: Uop, Wgt, Inp and Acc.
  std::vector<LooseFile> outputs;              ///< Not read: the program gets room for them.
  std::vector<LooseFile> expected;
};

struct LooseProgram {
  /// Its first run starts by writing one blob of zeros over each output, in their order.
  Case program;
  /// The first load of bytes that neither a file nor an earlier store provides. A run would not
  /// always notice, since memory is allocated in whole pages.
  std::optional<Diagnostic> uncovered_read;
};

/// Reads each file once. Throws Error.
LooseProgram read_loose_files(const LooseFiles& files, const Config& config,
                              HardwareVersion version = HardwareVersion::V0_0_2);

}  // namespace vtakit
