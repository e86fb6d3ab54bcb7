#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

#include "errors.hpp"

// What keeps a small, absurd file from taking all time or memory. docs/onnx.md lists these.

namespace vtakit::onnx {

inline constexpr int64_t kOldestOpset = 13;
/// Of the file, which is protobuf's own limit, and of all external data together.
inline constexpr int64_t kMostBytes = INT32_MAX;
inline constexpr int64_t kMostNodes = 100'000;

inline constexpr int64_t kMostActivationValues = 1 << 26;
inline constexpr int64_t kLongestAxis = 1 << 20;
/// Of a kernel, stride, dilation or padding.
inline constexpr int64_t kLongestStep = 1 << 12;

/// By what factor the work on some channels grows, where they are rounded up to usual blocks.
inline double spare_lane_factor(int64_t channels) {
  constexpr double kBlock = 16;
  return std::ceil(double(channels) / kBlock) * kBlock / double(channels);
}

/// So much of something may be used by a whole model.
class Allowance {
 public:
  Allowance(std::string_view what, double most) : what_(what), most_(most) {}

  void require_room(double amount) const {
    if (used_ + amount > most_) refuse<TooLarge>("the model needs over {:.0f} {}", most_, what_);
  }
  void spend(double amount) {
    require_room(amount);
    used_ += amount;
  }

 private:
  std::string_view what_;
  double most_;
  double used_ = 0;
};

struct Allowances {
  explicit Allowances(int64_t values_in_file)
      : constants("values in constants", 0x1p26 + 16 * double(values_in_file)) {}

  /// Counted each time that a node reads or makes them.
  Allowance constants;
  Allowance indices{"indices along the axes of selections", 0x1p23};
  Allowance steps{"recurrent steps", 4096};

  // These count spare lanes too, which the device works on like any other.
  Allowance activations{"values in activations", 0x1p31};
  /// A pool counts as a depthwise convolution.
  Allowance multiplies{"multiplications", 0x1p37};
  Allowance functions{"values of functions such as sigmoids", 0x1p25};
};

}  // namespace vtakit::onnx
