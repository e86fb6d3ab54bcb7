#pragma once

#include "model/shapes.hpp"
#include "vtakit/ops/chain.hpp"

namespace vtakit::onnx {

/// How a tensor of the model follows from one of the device:
///
///     reshape(transpose(reshape(tensor, stored), order), shape)
///
/// Transposing takes passes over the values. So Transpose and Reshape just change this,
/// and most often a later node undoes them or can work on the values as they lie. An image that the
/// model sees as NHWC has stored = [1, C, H, W], order = [0, 2, 3, 1] and shape = [1, H, W, C].
struct Arrangement {
  static Arrangement plain(const Shape& shape) { return {shape, in_sequence(shape.size()), shape}; }
  /// Of a tensor whose axis i is the model's axis device_order[i].
  static Arrangement of(const Shape& stored, const Axes& device_order);

  /// Whether the model has the values in the order of the device.
  bool keeps_order() const;
  /// Whether each axis of the model is one of `stored`.
  bool is_permutation() const { return permuted(stored, order) == shape; }
  /// The model's axes in the order of the device, if this is a permutation, and else in their own.
  Axes device_order() const;

  Arrangement reshaped(const Shape& to) const;
  /// Of a permutation.
  Arrangement transposed(const Axes& by) const;

  /// The tensor as the model has it.
  ops::Tensor apply(const ops::Tensor& tensor) const;

  bool operator==(const Arrangement&) const = default;

  Shape stored;
  Axes order;
  Shape shape;
};

}  // namespace vtakit::onnx
