#pragma once

#include "operators/call.hpp"

namespace vtakit::onnx {

/// Stores x for a product, which takes at most 16 bits. Throws NotQuantised if it needs more.
Quantised store_for_product(Builder& builder, Activation& x);

}  // namespace vtakit::onnx
