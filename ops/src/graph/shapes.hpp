#pragma once

#include <bitset>
#include <optional>

#include "vtakit/ops/array.hpp"

namespace vtakit::ops {

using AxisSet = std::bitset<kMaxRank>;

/// An axis as a user names it, which may count from the end. Throws Error if it is out of range.
size_t parse_axis(int64_t axis, const Shape& shape);
/// The same for a list, in which none may be named twice.
AxisSet parse_axes(const Shape& axes, const Shape& shape);
Shape without_axes(const Shape& shape, AxisSet axes);

/// How to see an operand that broadcasts to `whole`, when that is seen as `view`. For a whole of
/// [2, 6, 5] seen as [2, 3, 2, 5], [1, 6, 1] becomes [1, 3, 2, 1]. Seen as [12, 5] it has no
/// answer, since the operand would repeat along only a part of an axis.
std::optional<Shape> broadcast_view(const Shape& operand, const Shape& whole, const Shape& view);

}  // namespace vtakit::ops
