#pragma once

#include "graph/lane_node.hpp"

// What reductions and pooling share.

namespace vtakit::ops {

/// The exact sum of the mantissas in each window of x.
Wide add_up(LaneNode& node, const Tensor& x, Blocking blocking,
            const std::map<size_t, Axis>& windows);
/// Their least or greatest, as `op` is MIN or MAX.
Wide find_extreme(LaneNode& node, AluOp op, const Tensor& x, Blocking blocking,
                  const std::map<size_t, Axis>& windows);
/// Writes values that were picked among those of x.
Tensor write_like(const Tensor& x, LaneNode& node, const Wide& value);

/// A constant of the numbers from `first` on, row-major over `shape`.
Tensor counting(Graph& graph, const Shape& shape, int32_t first, int32_t step);

}  // namespace vtakit::ops
