#include "model/shapes.hpp"

#include <numeric>

#include "errors.hpp"

namespace vtakit::onnx {

int64_t volume(std::span<const int64_t> shape) {
  if (shape.size() > ops::kMaxRank) {
    refuse("a tensor has {} axes; the limit is {}", shape.size(), ops::kMaxRank);
  }
  int64_t values = 1;
  for (const int64_t extent : shape) {
    if (extent < 0 || extent > ops::kMaxValues / values) {
      refuse("the shape {} has a negative extent, or over {} values",
             ops::to_string({shape.begin(), shape.end()}), ops::kMaxValues);
    }
    values *= std::max<int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) == 0 ? values : 0;
}

int64_t stride_of(const Shape& shape, size_t axis) {
  return volume(std::span(shape).subspan(axis + 1));
}

size_t axis_within(int64_t axis, size_t rank) {
  const auto count = int64_t(rank);
  if (axis < -count || axis >= count) refuse("there is no axis {} among {}", axis, rank);
  return size_t(axis < 0 ? axis + count : axis);
}

Axes axes_within(const Shape& axes, size_t rank) {
  Axes result;
  for (const int64_t axis : axes) {
    result.push_back(axis_within(axis, rank));
    if (std::ranges::count(result, result.back()) > 1) refuse("axis {} is named twice", axis);
  }
  return result;
}

std::optional<size_t> axis_after_reshape(const Shape& from, size_t axis, const Shape& to) {
  for (size_t same = 0; same < to.size(); ++same) {
    if (to[same] == from[axis] && stride_of(to, same) == stride_of(from, axis)) return same;
  }
  return std::nullopt;
}

Axes in_sequence(size_t rank) {
  Axes axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Axes inverse(const Axes& order) {
  Axes result(order.size());
  for (size_t i = 0; i < order.size(); ++i) result[order[i]] = i;
  return result;
}

Shape with_extent(Shape shape, size_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Shape squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

Strides Strides::transposing(const Shape& from, const Axes& order) {
  Strides view{permuted(from, order), {}};
  for (const size_t axis : order) view.steps.push_back(stride_of(from, axis));
  return view;
}

Strides Strides::broadcasting(const Shape& from, const Shape& to) {
  const Shape padded = with_rank(from, to.size());
  Strides view{to, {}};
  for (size_t axis = 0; axis < to.size(); ++axis) {
    view.steps.push_back(padded[axis] == 1 ? 0 : stride_of(padded, axis));
  }
  return view;
}

int64_t Strides::operator()(int64_t index) const {
  int64_t found = 0;
  for (size_t axis = extents.size(); axis-- > 0; index /= extents[axis]) {
    found += index % extents[axis] * steps[axis];
  }
  return found;
}

}  // namespace vtakit::onnx
