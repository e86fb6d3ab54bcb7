#pragma once

#include "operators/product.hpp"

namespace vtakit::ops {

/// The sum of (x + offset) x w is that of x x w, plus offset times the sum of the w that met an x.
/// The host works that second part out once, for each output channel and zone.
struct ZeroPointWords {
  /// For each channel, what its outputs mostly need. That is left to the epilogue, which often has
  /// it for free. Empty where the correction varies in other ways too.
  std::vector<int64_t> usual;
  /// What the zones need beyond that, if any does: in the result's form, with zones for positions.
  std::optional<Array> words;
  ZeroPointSums sums;
  int64_t largest_sum = 0;  ///< Of both parts together.
};

/// For a product that runs along these axes. None unless the weights are constant, the zones few
/// and the sums short enough for 32 bits.
std::optional<ZeroPointWords> zero_point_words(const Product& product,
                                               const std::vector<Axis>& axes, int32_t offset);

}  // namespace vtakit::ops
