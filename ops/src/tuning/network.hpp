#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "tuning/predictor.hpp"

namespace vtakit::ops {

/// ISAAC's regressor: a small ReLU network over the logarithms of a schedule's features. It learns
/// log2(measured / predicted), so where it knows nothing the cycle model stands.
class Network {
 public:
  struct Sample {
    Schedule schedule;
    Forecast forecast;
    double cycles = 0;  ///< Measured.
  };

  static Network train(const std::vector<Sample>& samples, uint64_t seed, const Progress& progress);
  /// Throws Error if the file is damaged, of another format, or for another design.
  static Network load(const std::filesystem::path& file, const Design& design);
  /// Throws Error unless the file can be written, and holds nothing or an earlier predictor.
  static void require_replaceable(const std::filesystem::path& file);
  void save(const std::filesystem::path& file, const Design& design) const;

  double cycles(const Schedule& schedule, const Forecast& forecast) const;

 private:
  static constexpr size_t kFeatures = 32;
  static constexpr size_t kHidden = 64;
  // The last layer has one output that counts; the others make its loops like the rest.
  static constexpr std::array<size_t, 4> kWidths{kFeatures, kHidden, kHidden / 2, 4};
  using Activations = std::array<std::array<float, kHidden>, kWidths.size()>;

  static constexpr size_t offset_of(size_t layer) {
    return layer == 0 ? 0 : offset_of(layer - 1) + (kWidths[layer - 1] + 1) * kWidths[layer];
  }
  static constexpr size_t kWeights =
      (kFeatures + 1) * kHidden + (kHidden + 1) * (kHidden / 2) + (kHidden / 2 + 1) * 4;

  float forward(Activations& values) const;
  void backward(const Activations& values, float error, std::vector<float>& gradient) const;

  // For each layer, a row of weights for each input and then one of biases.
  std::vector<float> weights_ = std::vector<float>(kWeights);
};

}  // namespace vtakit::ops
