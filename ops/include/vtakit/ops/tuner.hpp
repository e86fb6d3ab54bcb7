#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "vtakit/driver/device.hpp"

namespace vtakit::ops {

/// How a product or convolution is cut into tiles that fit the buffers. Channels count in blocks,
/// and rows in batches.
struct Schedule {
  int64_t groups = 1;
  int64_t rows = 1;                         ///< Of a matrix, or images.
  int64_t columns = 1;                      ///< Output channels.
  int64_t depth = 1;                        ///< Input channels.
  std::array<int64_t, 3> outputs{1, 1, 1};  ///< Positions along depth, height and width.
  std::array<int64_t, 3> taps{1, 1, 1};     ///< Of the kernel, likewise.
  /// Whether the loop over columns lies outside that over rows and positions.
  bool columns_outside = false;
  /// Tiles that each buffer holds: 2 is double buffering, and more keep tiles for their next use.
  int64_t input_slots = 1;
  int64_t weight_slots = 1;
  int64_t sum_slots = 1;

  bool operator==(const Schedule&) const = default;
};
std::string to_string(const Schedule& schedule);

/// Called as long work goes on. It may throw, to stop it.
using Progress = std::function<void(std::string_view stage, size_t done, size_t total)>;

/// How hard to look for schedules. The default takes the predictor's first and touches no file.
struct Tuning {
  static constexpr size_t kUsualTrials = 24;
  static constexpr size_t kExhaustive = SIZE_MAX;

  /// How many of the best-ranked schedules to measure.
  size_t trials = 0;
  /// Where to measure them; on the cycle model if null.
  Device* device = nullptr;
  /// A folder of each back end's winners. It is read if named, and written only after measuring.
  std::filesystem::path cache;
  /// A file from fit_predictor(), which corrects the ranking.
  std::filesystem::path predictor;
  Progress progress;
};

/// What the tuner settled on for one product or convolution.
struct Choice {
  std::string problem;
  Schedule schedule;
  uint64_t cycles = 0;    ///< Measured if there were trials, and otherwise predicted.
  size_t candidates = 0;  ///< Legal schedules.
  size_t trials = 0;      ///< How many of them were measured.
  bool cached = false;
};

struct FitOptions {
  size_t shapes = 200;    ///< Random workloads. A fifth are kept back to judge the result.
  size_t schedules = 24;  ///< Measured for each.
  uint64_t seed = 1;
  Progress progress;
};

/// How well a predictor does on the shapes that were kept back.
struct Accuracy {
  double error = 0;   ///< Mean of |predicted / measured - 1|.
  double regret = 0;  ///< Mean excess of its first choice over the best schedule measured.
};
struct FitReport {
  size_t measurements = 0;
  Accuracy before;
  Accuracy after;
};

/// Learns how `device` differs from what `assumed` predicts, and writes that to `file`. Throws
/// Error, before the work, if that would replace anything but a predictor.
FitReport fit_predictor(Device& device, const Design& assumed, const std::filesystem::path& file,
                        const FitOptions& options = {});

}  // namespace vtakit::ops
