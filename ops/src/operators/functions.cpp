#include "operators/functions.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace vtakit::ops {
namespace {

// The fraction bits of intermediate results, and of a polynomial's argument.
constexpr int kFraction = 24;
constexpr int kArgumentBits = 20;

int32_t to_fixed(double value, int fraction) {
  return int32_t(std::lround(std::ldexp(value, fraction)));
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

// An argument for approximate(), from a number that lies between 0 and 1.
Fixed argument(const Wide& value, int fraction) {
  return {clamp(value.shifted(fraction - kArgumentBits, Rounding::Down, {}), 0, 1 << kArgumentBits),
          kArgumentBits};
}

// e^x = mantissa / 2^fraction, for a mantissa from 1 to 2 in kFraction bits.
struct Power {
  Lane mantissa;
  Lane fraction;

  // For x <= 0.
  Fixed as_argument() const {
    const Lane t = mantissa >> clamp(fraction - kArgumentBits, 0, 31);
    return {t.within({0, 1 << kArgumentBits}), kArgumentBits};
  }
};
Power power_of_e(const Fixed& x) {
  constexpr int32_t kFarPastAnyFormat = 2 * kMaxIwl << 16;
  const Wide product = Wide(x.value) * to_fixed(std::numbers::log2e, 29);
  Lane exponent = product.shifted(29 + x.fraction - 16, Rounding::Nearest, {31, true});
  exponent = clamp(exponent, -kFarPastAnyFormat, kFarPastAnyFormat);
  const Lane fraction = kFraction - (exponent >> 16);
  return {approximate([](double t) { return std::exp2(t); }, 5, {low_bits(exponent, 16), 16}),
          fraction};
}

// With kFraction bits: (1 - t) / (1 + t) for t = e^(-2|x|), and the sign of x.
Lane precise_tanh(const Fixed& x) {
  const Fixed t = power_of_e({min(x.value, -x.value), x.fraction - 1}).as_argument();
  return approximate([](double u) { return (1 - u) / (1 + u); }, 8, t) * sign(x.value);
}

Wide to_nearest(const Wide& value, const Lane& fraction, NumberFormat format) {
  format.rounding = Rounding::Nearest;
  format.saturates = true;
  return format.convert(value, fraction);
}

Wide to_nearest(const Power& power, const NumberFormat& format) {
  const int least = format.fraction_bits() + 2;  // This saturates already.
  return to_nearest(power.mantissa, clamp(power.fraction, least, least + 29), format);
}

// For x from 1/2 to 3/2, as x - 1 times a polynomial, so that a small result keeps its precision.
Wide logarithm_near_one(const Fixed& x, const NumberFormat& format) {
  const int fraction = std::max(x.fraction, 1);
  const Wide value = Real{x.value, x.fraction}.at(fraction);
  const Wide half = Wide(1) << (fraction - 1);
  const auto slope = [](double t) { return std::log(t + 0.5) / (t - 0.5); };
  const Lane factor = approximate(slope, 9, argument(value - half, fraction));
  return to_nearest((value - (half << 1)) * factor, fraction + kFraction, format);
}

// 1 - erf(x) is less than 2^-20 from here on.
constexpr double kFlatErf = 3.5;

// The lesser of |x| x factor / kFlatErf and 1.
Fixed share_of_flat(const Fixed& x, double factor) {
  const Wide product = Wide(abs(max(x.value, -INT32_MAX))) * to_fixed(factor / kFlatErf, 29);
  const Lane t = product.shifted(29 + x.fraction - kArgumentBits, Rounding::Nearest, {31, true});
  return {clamp(t, 0, 1 << kArgumentBits), kArgumentBits};
}

// 1 - erf(t x kFlatErf), with kFraction bits. Its fourth root is far easier to follow.
Lane complement_of_erf(const Fixed& t) {
  Lane value = approximate([](double u) { return std::pow(std::erfc(u * kFlatErf), 0.25); }, 9, t);
  for (int squaring = 0; squaring < 2; ++squaring) {
    value = value.within({0, 2 << kFraction});
    value = (Wide(value) * value).shifted(kFraction, Rounding::Down, {});
  }
  return value.within({0, 2 << kFraction});
}

// Where the leading 1 of a number is, by halving the search. It is 0 for 0.
Lane leading_bit(Lane x) {
  const auto highest = uint64_t(std::max<int64_t>(x.range().hi, 1));
  Lane position;
  for (auto step = int(std::bit_floor(unsigned(std::bit_width(highest)) - 1)); step > 0;
       step /= 2) {
    const Lane moved = clamp(x >> step, 0, 1) * step;
    position = position + moved;
    x = x >> moved;
  }
  return position;
}

// x = (1 + rest) x 2^exponent
struct Normalised {
  explicit Normalised(const Wide& x) {
    constexpr int kLimbBits = 24;
    const Wide carried = x.carried();
    int32_t position = 0;
    for (const Lane& limb : carried.limbs(kLimbBits, limbs_for(x.range(), kLimbBits))) {
      exponent = max(exponent, leading_bit(limb) + clamp(limb, 0, 1) * position);
      position += kLimbBits;
    }
    const Lane leading = carried.shifted(exponent - kArgumentBits, Rounding::Down, {});
    rest = {(leading - (1 << kArgumentBits)).within({0, 1 << kArgumentBits}), kArgumentBits};
  }

  Lane exponent;
  Fixed rest;
};

}  // namespace

Wide exponential(const Fixed& x, const NumberFormat& format) {
  return to_nearest(power_of_e(x), format);
}

Wide logarithm(const Fixed& x, const Range& range, const NumberFormat& format) {
  if (range.lo >= 0.5 && range.hi <= 1.5) return logarithm_near_one(x, format);
  constexpr int kBits = kFraction - 2;  // Leaves room for the exponent of any format.
  const Lane positive = max(x.value, 1);
  const auto length = int(std::bit_width(uint64_t(positive.range().hi)));
  Lane exponent;
  for (int bit = 1; bit < length; ++bit) exponent = exponent + min(positive >> bit, 1);
  // What follows the leading 1.
  const int kept = length < 16 ? 16 : kArgumentBits;
  const Lane normal = length < 16 ? (positive << kept) >> exponent : positive >> (exponent - kept);
  const Lane t = (normal - (1 << kept)).within({0, (1 << kept) - 1});
  const Lane of_mantissa = approximate([](double u) { return std::log1p(u); }, 7, {t, kept});
  const Lane of_exponent = exponent * to_fixed(std::numbers::ln2, kBits) +
                           to_fixed(-x.fraction * std::numbers::ln2, kBits);
  const Wide result = to_nearest((of_mantissa >> (kFraction - kBits)) + of_exponent, kBits, format);
  return max(result.lane() + ((clamp(x.value, 0, 1) - 1) << 16), int32_t(lowest(format.type)));
}

Wide sigmoid(const Fixed& x, const Range& range, const NumberFormat& format) {
  if (range.hi > -1) {  // (1 + tanh(x / 2)) / 2
    return to_nearest(precise_tanh({x.value, x.fraction + 1}) + (1 << kFraction), kFraction + 1,
                      format);
  }
  // e^x / (1 + e^x), in which a small result keeps its precision.
  Power power = power_of_e(x);
  const Lane factor = approximate([](double u) { return 1 / (1 + u); }, 8, power.as_argument());
  power.mantissa = (Wide(power.mantissa) * factor).shifted(kFraction, Rounding::Down, {});
  return to_nearest(power, format);
}

Wide hyperbolic_tangent(const Fixed& x, const Range& range, const NumberFormat& format) {
  if (range.magnitude() > 0.5) return to_nearest(precise_tanh(x), kFraction, format);
  // x times a polynomial in (2x)^2, so that a small result keeps its precision.
  const auto slope = [](double u) { return std::tanh(std::sqrt(u) / 2) / (std::sqrt(u) / 2); };
  const Lane factor = approximate(slope, 4, argument(Wide(x.value) * x.value, 2 * x.fraction - 2));
  return to_nearest(Wide(x.value) * factor, x.fraction + kFraction, format);
}

Wide error_function(const Fixed& x, const NumberFormat& format) {
  const Lane magnitude = (1 << kFraction) - complement_of_erf(share_of_flat(x, 1));
  return to_nearest(magnitude * sign(x.value), kFraction, format);
}

// max(x, 0) - |x| x (1 - erf(|x| / sqrt 2)) / 2
Wide gelu(const Fixed& x, const NumberFormat& format) {
  const Fixed t = share_of_flat(x, 1 / std::numbers::sqrt2);
  const Lane dip = (Wide(complement_of_erf(t)) * t.value).shifted(t.fraction, Rounding::Down, {});
  constexpr int kFactorBits = 20;
  const Real below{Wide(dip.within({0, 1 << kFraction})) *
                       to_fixed(-kFlatErf / std::numbers::sqrt2, kFactorBits),
                   kFraction + kFactorBits};
  const int fraction = std::max(below.fraction, x.fraction);
  return to_nearest(Real{max(x.value, 0), x.fraction}.at(fraction) + below.at(fraction), fraction,
                    format);
}

Floating reciprocal(const Wide& x) {
  const Normalised parts(x);
  const Lane mantissa = approximate([](double u) { return 1 / (1 + u); }, 7, parts.rest);
  return {mantissa.within({0, 2 << kFraction}), parts.exponent + kFraction};
}

Floating reciprocal_root(const Wide& x) {
  const Normalised parts(x);
  const Lane root = approximate([](double u) { return 1 / std::sqrt(1 + u); }, 6, parts.rest);
  // What halving an odd exponent leaves over.
  const Lane factor =
      low_bits(parts.exponent, 1) * to_fixed(std::sqrt(0.5) - 1, kFraction) + (1 << kFraction);
  const Lane mantissa =
      (Wide(root.within({0, 2 << kFraction})) * factor).shifted(kFraction, Rounding::Down, {});
  return {mantissa.within({0, 2 << kFraction}), (parts.exponent >> 1) + kFraction};
}

}  // namespace vtakit::ops
