#include "arithmetic/range.hpp"

#include <cmath>

namespace vtakit::ops {
namespace {

// Normal data reaches about four standard deviations.
constexpr double kPeakOverTypical = 4;

// The doubles on both sides of a true value, given the nearest one.
Range around(double nearest, bool is_exact) {
  if (is_exact) return {nearest, nearest};
  return {std::nextafter(nearest, -HUGE_VAL), std::nextafter(nearest, HUGE_VAL)};
}

Range whole_number(int64_t value) {
  const auto nearest = double(value);
  return around(nearest, nearest < 0x1p63 && int64_t(nearest) == value);
}

Range sum(double a, double b) { return around(a + b, a + b - a == b && a + b - b == a); }

Range product(double a, double b) { return around(a * b, std::fma(a, b, -(a * b)) == 0); }

// The usual magnitude of a choice between two. A constant only limits the other's.
Range with_typical(double lo, double hi, const Range& a, const Range& b) {
  const auto varying = [](const Range& range) { return range.lo == range.hi ? 0 : range.typical; };
  const double least = std::max({lo, -hi, 0.0});
  return {lo, hi, std::clamp(std::max(varying(a), varying(b)), least, std::max(-lo, hi))};
}

}  // namespace

Range Range::exactly(double value) { return {value, value, std::abs(value)}; }

Range Range::of(Interval mantissas, int fraction) {
  Range range{whole_number(mantissas.lo).lo, std::min(whole_number(mantissas.hi).hi, 0x1p63)};
  range.typical = range.magnitude() / kPeakOverTypical;
  return range.scaled(-fraction);
}

bool Range::fits(DType type) const {
  return lo >= double(lowest(type)) && std::ceil(hi) < std::ldexp(1, value_bits(type));
}

int Range::whole_bits() const {
  if (magnitude() == 0) return 0;
  const int bits = std::ilogb(magnitude());
  return hi < std::ldexp(1, bits) && lo == -std::ldexp(1, bits) ? bits : bits + 1;
}

Range Range::scaled(int exponent) const {
  return {std::ldexp(lo, exponent), std::ldexp(hi, exponent), std::ldexp(typical, exponent)};
}

Range Range::rounded(int fraction) const {
  const Range units = scaled(fraction);
  return Range{std::floor(units.lo), std::ceil(units.hi), units.typical}.scaled(-fraction);
}

Range Range::summed(int64_t count) const {
  Range total = either(*this, exactly(0)) * exactly(double(count));
  total.typical = typical * std::sqrt(double(count));
  return total;
}

Range Range::mapped(double (*rising)(double)) const {
  const auto magnitude_at = [&](double x) { return std::abs(rising(std::clamp(x, lo, hi))); };
  return {rising(lo), rising(hi), std::max(magnitude_at(typical), magnitude_at(-typical))};
}

Interval Range::mantissas(DType type, int fraction) const {
  const auto inside = [&](double value) {
    return value >= double(highest(type)) ? highest(type)
                                          : int64_t(std::max(value, double(lowest(type))));
  };
  const Range units = scaled(fraction).rounded();
  return {inside(units.lo), inside(units.hi)};
}

Range operator+(const Range& a, const Range& b) {
  return {sum(a.lo, b.lo).lo, sum(a.hi, b.hi).hi, std::hypot(a.typical, b.typical)};
}

Range operator*(const Range& a, const Range& b) {
  Range all{HUGE_VAL, -HUGE_VAL, a.typical * b.typical};
  for (const double x : {a.lo, a.hi}) {
    for (const double y : {b.lo, b.hi}) {
      const Range corner = product(x, y);
      all.lo = std::min(all.lo, corner.lo);
      all.hi = std::max(all.hi, corner.hi);
    }
  }
  return all;
}

Range min(const Range& a, const Range& b) {
  return with_typical(std::min(a.lo, b.lo), std::min(a.hi, b.hi), a, b);
}

Range either(const Range& a, const Range& b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi), std::max(a.typical, b.typical)};
}

}  // namespace vtakit::ops
