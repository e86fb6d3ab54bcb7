#pragma once

#include "vtakit/network/compiled_network.hpp"

// What the host computes at the ends of a network. It works in float32, as ONNX does.

namespace vtakit::network {

/// ONNX's QuantizeLinear: x / scale to the nearest integer, ties to even, plus the zero point,
/// saturated. Takes float32, and gives integers of at most 32 bits. Throws Error on a NaN.
ops::Array quantise(const ops::Array& reals, ops::DType type, const Quantisation& quantisation);

/// ONNX's DequantizeLinear, to float32. Floats stay as they are under the default quantisation.
ops::Array dequantise(const ops::Array& values, const Quantisation& quantisation = {});

/// Of float32 values.
ops::Array softmax(ops::Array reals, size_t axis);

}  // namespace vtakit::network
