#pragma once

#include "graph/lane_pass.hpp"

namespace vtakit::ops {

/// Axes as a user lists them, which may count from the end. Throws Error if one is out of range or
/// named twice.
AxisSet parse_axes(const Shape& axes, const Shape& shape);
Shape without_axes(const Shape& shape, AxisSet axes);

}  // namespace vtakit::ops
