#pragma once

#include "wide.hpp"

// Recipes for what the ALU has no instruction for.

namespace vtakit::ops {

/// A fixed-point number in every lane: value / 2^fraction.
struct Fixed {
  Lane value;
  int fraction = 0;
};

/// Exactly rounded. Division by zero gives 0.
Lane divide(const Fixed& a, const Fixed& b, const NumberFormat& format);
/// Exactly rounded. A negative number gives 0.
Lane square_root(const Fixed& x, const NumberFormat& format);

// These take at most 16 bits, and saturate to at most 16. Each is within one unit of the result's
// last place, or 2^-15 if that is more.
Lane exponential(const Fixed& x, const NumberFormat& format);
/// The lowest value for x <= 0.
Lane logarithm(const Fixed& x, const NumberFormat& format);
Lane sigmoid(const Fixed& x, const NumberFormat& format);
Lane hyperbolic_tangent(const Fixed& x, const NumberFormat& format);

}  // namespace vtakit::ops
