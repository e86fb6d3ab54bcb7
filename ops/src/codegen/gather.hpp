#pragma once

#include <vector>

#include "codegen/emitter.hpp"
#include "codegen/layout.hpp"

namespace vtakit::ops {

/// Equally spaced indices along an axis of one of several operands.
struct Picks {
  size_t operand = 0;
  int64_t first = 0;
  int64_t count = 1;
  int64_t step = 1;
};

/// Copies slices of tensors along one axis: the result has those that `picks` name, in order.
/// Concatenating, slicing, padding and repeating all come down to this.
struct Gather {
  Index extents{};  ///< Of the result, in elements.
  size_t axis = 0;
  /// Whether the axis lies along the columns. It cannot lie along rows, which GEMM never mixes.
  bool is_across_lanes = false;
  std::span<const Picks> picks;
  std::vector<Stored> operands;
  Stored result;
};

void emit(Emitter& emitter, const Gather& gather);

}  // namespace vtakit::ops
