#pragma once

#include "values/builder.hpp"

// Arithmetic on the real values of activations. Where it can, it only changes their formulas.
// Whatever it has to compute belongs to the builder's current layer.

namespace vtakit::onnx {

/// x x factor + addend.
Activation linear(Builder& builder, Activation x, double factor, double addend);
Activation clipped(Builder& builder, Activation x, const Clip& clip);

/// a + sign x b. These two broadcast, and may store their operands.
Activation add(Builder& builder, Activation& a, Activation& b, double sign = 1);
Activation multiply(Builder& builder, Activation& a, Activation& b);

/// The same with a constant. One value for each channel of a product joins its epilogue.
Activation add(Builder& builder, Activation& x, const Constant& addend, double sign = 1);
Activation multiply(Builder& builder, Activation& x, const Constant& factor);

/// Whether that would change only the formula of x.
bool folds_into(const Activation& x, const Constant& constant);

/// q - zero_point.
ops::Tensor centred(const Quantised& x);

}  // namespace vtakit::onnx
