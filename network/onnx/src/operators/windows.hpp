#pragma once

#include "model/model.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::onnx {

/// How a kernel moves over the spatial axes of an image, from a node's attributes.
struct Windows {
  /// For Conv and the pools.
  static Windows sliding(const Node& node, const Shape& image, const Shape& kernel);
  /// For ConvTranspose.
  static Windows spreading(const Node& node, const Shape& image, const Shape& kernel);

  /// [N, channels, outputs...]
  Shape result(int64_t images, int64_t channels) const;

  /// With a value for each axis. Its pad_end includes the overhang.
  ops::Window window;
  Shape outputs;
  /// How far the last window passes even the padding, as ceil_mode lets it.
  Shape overhang;
};

}  // namespace vtakit::onnx
