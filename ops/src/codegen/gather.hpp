#pragma once

#include <vector>

#include "codegen/emitter.hpp"
#include "codegen/layout.hpp"

namespace vtakit::ops {

/// One index along an axis of one of several operands.
struct Pick {
  size_t operand = 0;
  int64_t index = 0;
};

/// Copies slices of tensors along one axis: slice i of the result is the one that picks[i] names.
/// Concatenating, slicing, padding and repeating all come down to this.
struct Gather {
  Index extents{};  ///< Of the result, in elements.
  size_t axis = 0;
  /// Whether the axis lies along the columns. It cannot lie along rows, which GEMM never mixes.
  bool is_across_lanes = false;
  std::span<const Pick> picks;
  std::vector<Stored> operands;
  Stored result;
};

void emit(Emitter& emitter, const Gather& gather);

}  // namespace vtakit::ops
