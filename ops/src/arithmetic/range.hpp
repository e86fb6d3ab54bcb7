#pragma once

#include "vtakit/ops/array.hpp"

namespace vtakit::ops {

/// What is known of some real numbers before they are computed. Its arithmetic rounds outward, so
/// the bounds always hold.
struct Range {
  double lo = 0;
  double hi = 0;
  /// A guess at the usual magnitude. The further it lies below the bounds, the more of a safe
  /// format's bits go unused.
  double typical = 0;

  static Range exactly(double value);
  /// Of mantissas with `fraction` bits after the point, which use their interval well.
  static Range of(Interval mantissas, int fraction = 0);
  static Range of(DType type) { return of(Interval::of(type)); }

  double magnitude() const { return std::max(-lo, hi); }
  bool contains(double value) const { return lo <= value && value <= hi; }
  /// Whether a type holds every whole number in here.
  bool fits(DType type) const;
  /// The least n for which -2^n <= x < 2^n throughout: the bits before the point, without the sign.
  int whole_bits() const;

  /// Times 2^exponent.
  Range scaled(int exponent) const;
  /// After any kind of rounding to `fraction` bits after the point.
  Range rounded(int fraction = 0) const;
  /// The sum of `count` unrelated values from here.
  Range summed(int64_t count) const;
  /// After a function that never falls.
  Range mapped(double (*rising)(double)) const;
  /// The mantissas of a format, as far as its type goes.
  Interval mantissas(DType type, int fraction) const;
};

Range operator+(const Range& a, const Range& b);
Range operator*(const Range& a, const Range& b);
inline Range operator-(const Range& a) { return {-a.hi, -a.lo, a.typical}; }
Range min(const Range& a, const Range& b);
inline Range max(const Range& a, const Range& b) { return -min(-a, -b); }
/// Values of either.
Range either(const Range& a, const Range& b);

}  // namespace vtakit::ops
