#pragma once

#include "operators/format.hpp"

// The transcendental functions, from polynomials. Each gives mantissas of `format`.

namespace vtakit::ops {

/// A fixed-point number of at most 32 bits: value / 2^fraction.
struct Fixed {
  Lane value;
  int fraction = 0;
};

// These saturate to at most 16 bits. Each is within one unit of the last place of a format that
// just holds the results for `range`, which bounds x; and of any other, or 2^-15 if that is more.
Wide exponential(const Fixed& x, const NumberFormat& format);
/// The lowest value for x <= 0.
Wide logarithm(const Fixed& x, const Range& range, const NumberFormat& format);
Wide sigmoid(const Fixed& x, const Range& range, const NumberFormat& format);
Wide hyperbolic_tangent(const Fixed& x, const Range& range, const NumberFormat& format);
// These are within one unit of the last place, or 2^-15 if that is more.
Wide error_function(const Fixed& x, const NumberFormat& format);
Wide gelu(const Fixed& x, const NumberFormat& format);

/// A number whose point differs from lane to lane: mantissa / 2^fraction.
struct Floating {
  Lane mantissa;
  Lane fraction;
};

// 1 / x and 1 / sqrt(x), for x of at least 1, to about 2^-18 of their value.
Floating reciprocal(const Wide& x);
Floating reciprocal_root(const Wide& x);

}  // namespace vtakit::ops
