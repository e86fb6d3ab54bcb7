#include "functions.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// The fraction bits of intermediate results.
constexpr int kFraction = 24;

int32_t to_fixed(double value, int fraction) {
  return int32_t(std::lround(std::ldexp(value, fraction)));
}

int bits_of(const Lane& x) { return int(std::bit_width(uint64_t(x.range().magnitude()))); }

// One step of long division: takes `-minus` from `rest` where it fits, and says where it did.
Lane subtract_if_fits(Lane& rest, const Lane& minus) {
  const Lane trial = rest + minus;
  const Lane borrow = trial >> 31;
  // Where a negative trial without its sign bit is surely the greater, there is no need for MUL.
  const bool is_narrow = std::max(rest.range().magnitude(), minus.range().magnitude()) < 1 << 30;
  rest = is_narrow ? min(rest, trial + (borrow << 31)) : trial + borrow * minus;
  return borrow + 1;
}

// The coefficients, from the constant up, of the polynomial that meets f at Chebyshev's points of
// [0, 1]. It is close to the best of its degree.
std::vector<double> interpolate(double (*f)(double), size_t degree) {
  std::vector<double> points;
  std::vector<double> c;
  for (size_t i = 0; i <= degree; ++i) {
    points.push_back((1 - std::cos(std::numbers::pi * (double(i) + 0.5) / double(degree + 1))) / 2);
    c.push_back(f(points[i]));
  }
  for (size_t order = 1; order <= degree; ++order) {  // Newton's divided differences.
    for (size_t i = degree; i >= order; --i) {
      c[i] = (c[i] - c[i - 1]) / (points[i] - points[i - order]);
    }
  }
  for (size_t k = degree; k-- > 0;) {  // From Newton's form to powers.
    for (size_t i = k; i < degree; ++i) c[i] -= points[k] * c[i + 1];
  }
  return c;
}

// f(t) for t from 0 to 1, with kFraction bits.
Lane approximate(double (*f)(double), size_t degree, const Fixed& t) {
  const std::vector<double> coefficients = interpolate(f, degree);
  Lane sum;
  for (size_t i = degree + 1; i-- > 0;) {
    sum = (Wide(sum) * t.value).shifted(t.fraction, Rounding::Down, {}) +
          to_fixed(coefficients[i], kFraction);
  }
  return sum;
}

// e^x = mantissa / 2^fraction, for a mantissa from 1 to 2 in kFraction bits.
struct Power {
  Lane mantissa;
  Lane fraction;
};
Power power_of_e(const Fixed& x) {
  constexpr int32_t kFarPastAnyFormat = 128 << 16;
  const Wide product = Wide(x.value) * to_fixed(std::numbers::log2e, 29);
  Lane exponent = product.shifted(29 + x.fraction - 16, Rounding::Nearest, {31, true});
  exponent = clamp(exponent, -kFarPastAnyFormat, kFarPastAnyFormat);
  const Lane fraction = kFraction - (exponent >> 16);
  return {approximate([](double t) { return std::exp2(t); }, 5, {low_bits(exponent, 16), 16}),
          fraction};
}

// With kFraction bits: (1 - t) / (1 + t) for t = e^(-2|x|), and the sign of x.
Lane precise_tanh(const Fixed& x) {
  constexpr int kBits = 20;
  const Power power = power_of_e({-abs(x.value), x.fraction - 1});
  const Lane t = power.mantissa >> clamp(power.fraction - kBits, 0, 31);
  return approximate([](double u) { return (1 - u) / (1 + u); }, 8,
                     {t.within({0, 1 << kBits}), kBits}) *
         sign(x.value);
}

Lane to_nearest(const Lane& value, const Lane& fraction, NumberFormat format) {
  format.rounding = Rounding::Nearest;
  format.overflow = Overflow::Saturate;
  return format.convert(value, fraction);
}

}  // namespace

// Long division of the magnitudes, to one bit past the result's last. A further bit tells whether
// anything remains, which is all that rounding needs.
Lane divide(const Fixed& a, const Fixed& b, const NumberFormat& format) {
  const int fraction = a.fraction - b.fraction;
  if (const auto divisor = uint64_t(b.value.range().lo);
      b.value.is_constant() && std::has_single_bit(divisor)) {
    return format.convert(a.value, fraction + std::countr_zero(divisor));
  }
  constexpr int kChunkBits = 14;
  const int extra = std::max(format.fraction_bits() + 1 - fraction, 0);
  const Lane signs = sign(a.value) * sign(b.value);
  const Lane dividend = abs(a.value);
  const Lane minus_divisor = min(b.value, -b.value);
  Wide quotient(0);
  Lane chunk;
  Lane rest;
  for (int bit = bits_of(a.value) + extra; bit-- > 0;) {
    rest = (rest << 1) + (bit < extra ? 0 : low_bits(dividend >> (bit - extra), 1));
    const Lane fits = subtract_if_fits(rest, minus_divisor);
    rest = rest.within({0, b.value.range().magnitude()});
    chunk = (chunk << 1) + fits;
    if (bit % kChunkBits == 0) quotient = quotient + (Wide(std::exchange(chunk, 0)) << bit);
  }
  return format.convert(((quotient << 1) + sign(rest)) * signs, fraction + extra + 1);
}

// Digit by digit, with the same two further bits as a quotient.
Lane square_root(const Fixed& x, const NumberFormat& format) {
  const Lane radicand = max(x.value, 0);
  const int extra = std::max(2 * (format.fraction_bits() + 1) - x.fraction, x.fraction & 1);
  const int digits = (bits_of(radicand) + extra + 1) / 2;
  if (digits > 28) refuse("sqrt would need {} bits of root, and has at most 28", digits);
  Lane root;
  Lane rest;
  for (int digit = digits; digit-- > 0;) {
    const int position = 2 * digit - extra;
    rest = (rest << 2) + (position < -1 ? 0 : low_bits(radicand >> position, 2));
    const Lane fits = subtract_if_fits(rest, root * -4 - 1);
    root = (root << 1) + fits;
    rest = rest.within({0, 2 * root.range().hi});
  }
  return format.convert((root << 1) + sign(rest), (x.fraction + extra) / 2 + 1);
}

Lane exponential(const Fixed& x, const NumberFormat& format) {
  const Power power = power_of_e(x);
  const int least = format.fraction_bits() + 2;  // This saturates already.
  return to_nearest(power.mantissa, clamp(power.fraction, least, least + 29), format);
}

Lane logarithm(const Fixed& x, const NumberFormat& format) {
  constexpr int kBits = kFraction - 2;  // Leaves room for the exponent of any format.
  const Lane positive = max(x.value, 1);
  Lane exponent;
  for (int bit = 1; bit < bits_of(positive); ++bit) exponent = exponent + min(positive >> bit, 1);
  const Lane t = (((positive << 16) >> exponent) - (1 << 16)).within({0, UINT16_MAX});
  const Lane of_mantissa = approximate([](double u) { return std::log1p(u); }, 7, {t, 16});
  const Lane of_exponent = exponent * to_fixed(std::numbers::ln2, kBits) +
                           to_fixed(-x.fraction * std::numbers::ln2, kBits);
  const Lane result = to_nearest((of_mantissa >> (kFraction - kBits)) + of_exponent, kBits, format);
  return max(result + (clamp(x.value - 1, -1, 0) << 16), int32_t(lowest(format.type)));
}

// (1 + tanh(x / 2)) / 2
Lane sigmoid(const Fixed& x, const NumberFormat& format) {
  return to_nearest(precise_tanh({x.value, x.fraction + 1}) + (1 << kFraction), kFraction + 1,
                    format);
}

Lane hyperbolic_tangent(const Fixed& x, const NumberFormat& format) {
  return to_nearest(precise_tanh(x), kFraction, format);
}

}  // namespace vtakit::ops
