#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vtakit/ops/array.hpp"

// Arithmetic on shapes. Unlike a tensor of the device, a constant may have an extent of 0.

namespace vtakit::onnx {

using ops::broadcast;
using ops::DType;
using ops::Shape;
using ops::with_rank;
using Axes = std::vector<size_t>;

/// Throws Error if an extent is negative, or there are too many axes or values.
int64_t volume(std::span<const int64_t> shape);
/// How many values lie between neighbours along an axis.
int64_t stride_of(const Shape& shape, size_t axis);

/// An axis that may count from the end. Throws Error if it is out of range.
size_t axis_within(int64_t axis, size_t rank);
/// The same for a list, in which none may come twice.
Axes axes_within(const Shape& axes, size_t rank);

/// Where an axis is after a reshape, unless that splits it or joins it to another.
std::optional<size_t> axis_after_reshape(const Shape& from, size_t axis, const Shape& to);

/// 0, 1, 2...
Axes in_sequence(size_t rank);
Axes inverse(const Axes& order);
/// Item i of the result is items[order[i]].
template <class T>
std::vector<T> permuted(const std::vector<T>& items, const Axes& order) {
  std::vector<T> result;
  for (const size_t axis : order) result.push_back(items[axis]);
  return result;
}

Shape with_extent(Shape shape, size_t axis, int64_t extent);
/// Without the axes of 1.
Shape squeezed(Shape shape);

/// Finds the values of a strided view among those that it is a view of.
struct Strides {
  static Strides transposing(const Shape& from, const Axes& order);
  static Strides broadcasting(const Shape& from, const Shape& to);

  /// Both indices are row-major.
  int64_t operator()(int64_t index) const;

  Shape extents;
  Shape steps;
};

}  // namespace vtakit::onnx
