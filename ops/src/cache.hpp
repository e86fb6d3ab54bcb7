#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "vtakit/ops/tuner.hpp"

// The tuning cache: a folder with a JSON file for each problem. A file is replaced whole, by a
// rename, so neither a crash nor another process can damage one, and nothing needs a lock.

namespace vtakit::ops {

struct Winner {
  Schedule schedule;
  uint64_t cycles = 0;
  size_t trials = 0;
  bool on_device = false;  ///< Or else measured on the cycle model.
};

/// An entry that is damaged, or of another format, counts as absent.
std::optional<Winner> find_winner(const std::filesystem::path& folder, const std::string& problem);
/// Throws Error if it cannot write.
void keep_winner(const std::filesystem::path& folder, const std::string& problem,
                 const Winner& winner);

}  // namespace vtakit::ops
