#pragma once

#include <vector>

#include "values/activation.hpp"

// ONNX rounds exact halves to even. That needs every bit of the scales, so it is done only where
// the scales make halves common.

namespace vtakit::onnx {

/// Where they are worth that.
enum class EvenHalves : uint8_t {
  Everywhere,
  /// Only where they would bias the results. Without the extension, rounding each product to even
  /// would double a network's cycles.
  WhereFrequent,
};

enum class Halves : uint8_t {
  Rare,
  Exact,    ///< The scales are short binary fractions, such as 1/8 or 3/4.
  Blurred,  ///< They stand for simple fractions that binary cannot hold, such as 1/6.
};

/// Of a sum of integers, each times one of the factors, which count in the format's steps.
Halves halves_in(const std::vector<double>& factors, const Format& format, EvenHalves wanted);

}  // namespace vtakit::onnx
