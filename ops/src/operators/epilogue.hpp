#pragma once

#include <functional>
#include <string_view>

#include "codegen/requantisation.hpp"
#include "operators/format.hpp"

namespace vtakit::ops {

/// What an epilogue needs of the product that it ends.
struct Sums {
  /// The operands, before any widening, and the most products in one sum.
  Tensor input;
  Tensor weights;
  int64_t terms = 1;
  int32_t zero_point = 0;  ///< Of the input.
  int32_t weight_zero_point = 0;
  /// int8 for a product of bytes, and otherwise int16.
  DType type = DType::Int8;
  int64_t channels = 1;
  size_t axes_after_channels = 0;  ///< In the result.

  /// The exact sum of the mantissas' products, once each channel has its `shortfall` added.
  Wide mantissa;
  std::vector<int64_t> shortfall;  ///< Empty if there is none.
  /// Brings a bias, an offset or numbers for each channel into the lanes. `what` names it.
  std::function<Wide(std::string_view what, const Tensor& values)> read;
};

/// An Epilogue as an expression on lanes.
struct Finished {
  NumberFormat format;
  Wide mantissa;
  /// If the STORE does the rest. It has one record for each channel of the result, or for all.
  std::optional<Requantisation> requantisation;
};
Finished finish_sums(const Sums& sums, const Epilogue& epilogue);

}  // namespace vtakit::ops
