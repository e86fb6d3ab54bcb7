#pragma once

#include "operators/product.hpp"

namespace vtakit::ops {

/// The sum of (x + offset) x w is that of x x w, plus offset times the sum of the w that met an x.
/// The host works that second part out once, for each output channel and zone.
struct ZeroPointWords {
  Array words;  ///< In the result's form, with zones for positions.
  ZeroPointSums sums;
  int64_t largest_sum = 0;  ///< Of both parts together.
};

/// None unless the weights are constant, the zones few and the sums short enough for 32 bits.
std::optional<ZeroPointWords> zero_point_words(const Product& product, int32_t offset);

}  // namespace vtakit::ops
