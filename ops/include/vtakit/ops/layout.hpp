#pragma once

#include <optional>

#include "vtakit/isa/config.hpp"
#include "vtakit/ops/array.hpp"

namespace vtakit::ops {

/// The axes of a tensor that lie across an element's rows and columns.
struct Blocking {
  std::optional<size_t> row;
  std::optional<size_t> column;
};

/// How a tensor lies in device memory: a row-major grid of elements over its axes, two of which
/// are cut into blocks. The host fills spare lanes with zeros, and the device with anything.
///
/// An image [1, 20, 7, 7] with its channels along the columns is 1 x 2 x 7 x 7 elements of 16
/// lanes. Those of the second block have 12 lanes to spare.
struct Layout {
  /// Inp or Wgt for one plane of elements for each byte of a value. Acc for int32 words;
  /// an int64 takes two planes of them, the low one first. Diagonal is for
  /// depthwise weights, whose elements are one row.
  Memory memory = Memory::Inp;
  /// The tensor's, or any with as many values.
  Shape shape;
  Blocking blocking;
  /// Whether a blocked axis of extent 1 is repeated across its block.
  bool repeats = false;
  /// An axis that runs down the diagonal: it adds to both rows and columns, with zeros elsewhere.
  std::optional<size_t> diagonal;
};

}  // namespace vtakit::ops
