#include "graph/shapes.hpp"

#include "refuse.hpp"

namespace vtakit::ops {

size_t parse_axis(int64_t axis, const Shape& shape) {
  const auto rank = int64_t(shape.size());
  if (axis < -rank || axis >= rank) refuse("the shape {} has no axis {}", to_string(shape), axis);
  return size_t((axis + rank) % rank);
}

AxisSet parse_axes(const Shape& axes, const Shape& shape) {
  AxisSet set;
  for (const int64_t axis : axes) {
    const size_t index = parse_axis(axis, shape);
    if (set[index]) refuse("the axes {} name axis {} twice", to_string(axes), index);
    set.set(index);
  }
  return set;
}

Shape without_axes(const Shape& shape, AxisSet axes) {
  Shape rest;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes[axis]) rest.push_back(shape[axis]);
  }
  return rest;
}

// An axis spans the strides from its own up to that times its extent. Two that overlap so must
// agree on whether the operand varies along them.
std::optional<Shape> broadcast_view(const Shape& operand, const Shape& whole, const Shape& view) {
  const Shape whole_strides = View(nullptr, DType::Int8, whole).strides;
  const Shape view_strides = View(nullptr, DType::Int8, view).strides;
  Shape seen = view;
  for (size_t j = 0; j < view.size(); ++j) {
    bool varies = false;
    bool repeats = false;
    for (size_t i = 0; i < whole.size(); ++i) {
      const int64_t from = std::max(whole_strides[i], view_strides[j]);
      const int64_t to = std::min(whole_strides[i] * whole[i], view_strides[j] * view[j]);
      if (from < to) (operand[i] == 1 ? repeats : varies) = true;
    }
    if (varies && repeats) return std::nullopt;
    if (repeats) seen[j] = 1;
  }
  return seen;
}

}  // namespace vtakit::ops
