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

}  // namespace vtakit::ops
