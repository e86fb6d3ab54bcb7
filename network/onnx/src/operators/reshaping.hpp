#pragma once

#include "operators/call.hpp"

namespace vtakit::onnx {

/// A value under another shape, which must have as many values.
Value reshaped(const Value& x, const Shape& shape);

}  // namespace vtakit::onnx
