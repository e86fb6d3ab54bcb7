#pragma once

#include <array>
#include <filesystem>
#include <span>
#include <vector>

#include "tuning/predictor.hpp"

namespace vtakit::ops {

/// What a Correction is told of a schedule.
struct Features {
  static constexpr int kCount = 51;

  double predicted = 0;  ///< Cycles.
  std::array<float, kCount> values{};
};

/// Gives the features of one contraction's schedules.
class FeatureFinder {
 public:
  FeatureFinder(const Contraction& contraction, const Design& design);
  Features operator()(const Schedule& schedule, const Tiling& tiling);

 private:
  Predictor predict_;
  std::array<Predictor, 3> with_slower_memory_;
};

/// Learns log2(measured / predicted) of some hardware, as layers of ReLU units over the features.
class Correction {
 public:
  struct Sample {
    Features features;
    double cycles = 0;  ///< Measured.
  };

  static Correction fit(std::span<const Sample> samples, uint64_t seed, const Progress& progress);
  /// Throws Error if the file is damaged, of another format, or for another design.
  static Correction load(const std::filesystem::path& file, const Design& design);
  /// Throws Error unless the file can be written, and holds nothing or an earlier predictor.
  static void require_replaceable(const std::filesystem::path& file);
  void save(const std::filesystem::path& file, const Design& design) const;

  double cycles(const Features& features) const;

 private:
  int format_ = 0;              // Which gives the layers' widths.
  std::vector<float> weights_;  // For each layer, those from each input and then the biases.
};

}  // namespace vtakit::ops
