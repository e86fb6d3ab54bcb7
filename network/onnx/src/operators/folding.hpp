#pragma once

#include "operators/call.hpp"

namespace vtakit::onnx {

/// Add, Sub, Mul, Div, Mod, Min, Max or Equal of two constants, as the node says.
void fold_binary(Call& call);

/// Throws Error if there is no allowance left for a constant of this shape.
void require_room_for_constant(const Call& call, const Shape& shape);

}  // namespace vtakit::onnx
