#pragma once

#include <optional>
#include <vector>

#include "codegen/requantisation.hpp"
#include "operators/format.hpp"

// Finds the records with which the extension's STORE gives an operator's documented result, if
// there are any.

namespace vtakit::ops {

/// How a result becomes bytes.
struct ByteFormat {
  /// None unless the hardware has the requantiser, and the format is a byte that saturates.
  static std::optional<ByteFormat> of(const Hardware& hardware, const NumberFormat& format,
                                      double least, double most, bool has_long_numbers);

  requantiser::Narrowing narrow;
  int32_t stored_less = 0;  ///< What DRAM's bytes lack of the mantissas.
  double tolerance = 0;     ///< By how much a value may be off before it is rounded.
};

/// A channel's mantissa is round((value + bias) x slope + offset) + zero_point.
struct ChannelLine {
  double slope = 1;
  double bias = 0;
  double offset = 0;
  int64_t zero_point = 0;
};

struct FittedChannel {
  requantiser::Channel record;
  /// How far the ALU must first shift the values right, or left if it is negative.
  int first_shift = 0;
};
std::optional<FittedChannel> fit_channel(const ChannelLine& line, Interval values,
                                         const ByteFormat& format);

/// Ends a node with a scaled_add(), if the STORE can do that: for two tensors of bytes, or for one
/// that is wider. Otherwise it leaves the node as it is.
std::optional<Tensor> add_in_store(LaneNode& node, std::vector<Scaled> terms, double offset,
                                   int32_t zero_point, const NumberFormat& format,
                                   const ByteFormat& bytes);

/// Applies a table to a tensor of bytes, on hardware that has the extension. Entry i is the
/// mantissa of the result for the i-th lowest of x.
Tensor lookup(const Tensor& x, const std::array<int16_t, 256>& table, DType type);

}  // namespace vtakit::ops
