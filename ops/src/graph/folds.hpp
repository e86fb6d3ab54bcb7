#pragma once

#include "graph/lane_pass.hpp"

// What reductions and pooling share.

namespace vtakit::ops {

int64_t count_taps(const std::map<size_t, Axis>& windows);

/// The exact sum of the mantissas in each window of x.
Wide add_up(LanePass& pass, const Tensor& x, Blocking blocking,
            const std::map<size_t, Axis>& windows);
/// Their least or greatest, as `op` is MIN or MAX.
Wide find_extreme(LanePass& pass, AluOp op, const Tensor& x, Blocking blocking,
                  const std::map<size_t, Axis>& windows);
/// Writes values that were picked among those of x.
Tensor write_like(const Tensor& x, LanePass& pass, const Wide& value);

/// A constant of the numbers from `first` on, row-major over `shape`.
Tensor counting(Graph& graph, const Shape& shape, int32_t first, int32_t step);

}  // namespace vtakit::ops
