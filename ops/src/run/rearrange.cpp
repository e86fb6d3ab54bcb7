#include "run/rearrange.hpp"

#include "codegen/grid.hpp"

namespace vtakit::ops {
namespace {

Shape framed_shape(Shape shape, const Shape& pad, const Shape& pad_end) {
  for (size_t axis = 0; axis < pad.size(); ++axis) shape[axis] += pad[axis] + pad_end[axis];
  return shape;
}

}  // namespace

Rearrangement as_it_is(const Shape& shape) { return regrouped({.seen = shape}, shape); }

Rearrangement in_frame(const Shape& shape, const Shape& pad, const Shape& pad_end, int64_t fill) {
  return regrouped({.seen = shape, .pad = pad, .pad_end = pad_end, .fill = fill},
                   framed_shape(shape, pad, pad_end));
}

Rearrangement regrouped(Rearrangement how, const Shape& extents) {
  how.extents = extents;
  how.strides = View(nullptr, DType::Int8, extents).strides;
  return how;
}

Rearrangement permuted(Rearrangement how, const std::vector<size_t>& axes) {
  const Rearrangement before = how;
  for (size_t i = 0; i < axes.size(); ++i) {
    how.extents[i] = before.extents[axes[i]];
    how.strides[i] = before.strides[axes[i]];
  }
  return how;
}

Array framed(Array values, const Rearrangement& how) {
  if (how.pad.empty()) return values;
  Array whole(values.type(), framed_shape(how.seen, how.pad, how.pad_end));
  Index corner{};
  std::ranges::copy(how.pad, corner.begin());
  const Grid inside = Grid::row_major(extents_of(whole.shape())).from(corner);
  Index rows = extents_of(how.seen);
  const int64_t length = std::exchange(rows[how.seen.size() - 1], 1);

  with_type(values.type(), [&]<class T>(T) {
    const std::span<T> to = whole.values<T>();
    std::ranges::fill(to, T(how.fill));
    const T* next = values.values<T>().data();
    for_each_index(rows, [&](const Index& row) {
      std::copy_n(next, length, &to[size_t(inside.from(row).base)]);
      next += length;
    });
  });
  return whole;
}

View picked(const Array& framed_values, const Rearrangement& how) {
  const int64_t bytes = size_of(framed_values.type());
  Shape strides = how.strides;
  for (int64_t& stride : strides) stride *= bytes;
  return {framed_values.bytes().data() + how.first * bytes, framed_values.type(), how.extents,
          strides};
}

}  // namespace vtakit::ops
