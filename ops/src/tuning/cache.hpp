#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "vtakit/ops/tuner.hpp"

// The tuning cache: a folder with a JSON file for each problem and back end. A file is replaced
// whole, so neither a crash nor another process can damage one, and nothing needs a lock.

namespace vtakit::ops {

/// What an entry is about.
struct CacheKey {
  std::string problem;
  std::string backend;  ///< Where it was measured.
};

/// The back end of the cycle model.
inline constexpr std::string_view kModel = "sim";
/// Format 1 said only that a winner came from a device, and not from which.
inline constexpr std::string_view kUnknownDevice = "an unknown device";

struct Winner {
  Schedule schedule;
  uint64_t cycles = 0;
  size_t trials = 0;  ///< With none, there are no cycles.
};

/// An entry that is damaged, or of a later format, counts as absent.
std::optional<Winner> find_winner(const std::filesystem::path& folder, const CacheKey& key);
/// Throws Error if it cannot write.
void keep_winner(const std::filesystem::path& folder, const CacheKey& key, const Winner& winner);

}  // namespace vtakit::ops
