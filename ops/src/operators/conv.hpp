#pragma once

#include "codegen/axis.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {

/// conv() on data that the host packs as it is, whatever its channels.
Tensor conv_as_it_lies(const Tensor& x, const Tensor& w, const Window& window,
                       const Epilogue& epilogue);

/// A transposed convolution as the device runs it, and as TVM lays it out: cross-correlates
/// w [O, C / groups, kernel...] with x after inserting stride - 1 zeros and padding by
/// kernel - 1 - pad. The zeros are never multiplied.
Tensor conv_spread(const Tensor& x, const Tensor& w, const Window& window,
                   const Epilogue& epilogue);

/// Whether x [N, C, spatial...] suits the two pools below: it is bytes, on hardware with the
/// extension.
bool pools_by_gemm(const Tensor& x);
/// Of the mantissas in each window. None if LOAD cannot bring the padding.
std::optional<Tensor> max_pool_by_gemm(const Tensor& x, const std::vector<Axis>& axes);
/// For windows without padding.
Tensor sum_pool_by_gemm(const Tensor& x, const std::vector<Axis>& axes, DType type);

}  // namespace vtakit::ops
