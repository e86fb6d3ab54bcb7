#pragma once

#include "codegen/emitter.hpp"

namespace vtakit::ops {

/// Multiplies by the same weights again and again. The first stay on chip, as many as fit, and the
/// rest take turns in two slots.
class WeightSlots {
 public:
  /// For a row-major matrix of elements in DRAM, whose rows lie along `depth_axis`.
  WeightSlots(Emitter& emitter, Span matrix, size_t row_axis, size_t depth_axis);

  /// Loads those that stay, so that they can arrive during earlier work.
  void load_early();
  /// sums += inputs x some whole rows, from `first_row` on.
  void multiply(const Index& count, const Grid& sums, const Grid& inputs, int64_t first_row);

 private:
  Emitter& emitter_;
  Span matrix_;
  size_t row_axis_;
  size_t depth_axis_;
  int64_t slot_;     // The most elements of one GEMM.
  int64_t staying_;  // The two slots follow these.
  int64_t turns_ = 0;
};

}  // namespace vtakit::ops
