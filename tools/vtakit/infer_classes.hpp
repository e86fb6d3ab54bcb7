#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/network/compiled_network.hpp"

namespace vtakit::cli {

/// A name for each value of the output, or of a slice along its first axis: one on each line, or as
/// JSON. Throws Error if they are not as many.
std::vector<std::string> read_labels(const std::filesystem::path& file,
                                     const network::Terminal& output);

struct RankedClass {
  size_t index = 0;
  double score = 0;  ///< The model's output.
  /// None where the model gives integers, and does not say what they mean.
  std::optional<double> probability;
};

/// The classes with the highest scores in one row of that output, the best first.
std::vector<RankedClass> best_classes(const network::Terminal& output, const ops::View& scores,
                                      size_t count);

}  // namespace vtakit::cli
