#include "wide.hpp"

#include <algorithm>
#include <cmath>

#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// A digit times a 16-bit factor leaves room in a lane for carries.
constexpr int kDigitBits = 14;
constexpr int64_t kLargestColumn = INT32_MAX - (1 << 20);

}  // namespace

Wide::Wide(const Lane& value)
    : terms_{{value}}, low_(value), lo_(double(value.range().lo)), hi_(double(value.range().hi)) {}

Wide Wide::operator+(const Wide& other) const {
  Wide sum = *this;
  sum.terms_.insert(sum.terms_.end(), other.terms_.begin(), other.terms_.end());
  sum.low_ = low_ + other.low_;
  sum.lo_ += other.lo_;
  sum.hi_ += other.hi_;
  return sum;
}

Wide Wide::operator<<(int amount) const {
  Wide moved = *this;
  for (Term& term : moved.terms_) term.position += amount;
  moved.low_ = low_ << amount;
  moved.lo_ = std::ldexp(lo_, amount);
  moved.hi_ = std::ldexp(hi_, amount);
  return moved;
}

// From the lowest, each unsigned but the last.
std::vector<Lane> Wide::digits(int64_t largest_top) const {
  std::vector<Lane> columns;
  for (Term term : fits_lane() ? std::vector{Term{low_}} : terms_) {
    for (bool placed = false; !placed;) {
      const auto column = size_t(term.position / kDigitBits);
      const int up = term.position % kDigitBits;
      columns.resize(std::max(columns.size(), column + 1));
      Lane part = term.value;
      placed =
          (part.range().magnitude() << up) + columns[column].range().magnitude() <= kLargestColumn;
      if (!placed) {
        term = {part >> (kDigitBits - up), term.position + kDigitBits - up};
        part = low_bits(part, kDigitBits - up);
      }
      columns[column] = columns[column] + (part << up);
    }
  }
  for (size_t i = 0; i + 1 < columns.size() || columns[i].range().magnitude() > largest_top; ++i) {
    columns.resize(std::max(columns.size(), i + 2));
    columns[i + 1] = columns[i + 1] + (columns[i] >> kDigitBits);
    columns[i] = low_bits(columns[i], kDigitBits);
  }
  return columns;
}

Wide Wide::of_digits(const std::vector<Lane>& digits, const Lane& factor) {
  Wide sum(0);
  for (size_t i = 0; i < digits.size(); ++i) {
    sum = sum + (Wide(digits[i] * factor) << int(i) * kDigitBits);
  }
  return sum;
}

Wide Wide::operator*(const Lane& factor) const {
  const Interval range = factor.range();
  if (range.lo == 1 && range.hi == 1) return *this;
  Wide product =
      range.magnitude() > 1 << 16
          ? (*this * (factor >> 16) << 16) + *this * low_bits(factor, 16)
          : of_digits(digits((1 << 30) / std::max<int64_t>(range.magnitude(), 1)), factor);
  product.low_ = low_ * factor;
  const auto [lo, hi] = std::minmax({lo_ * double(range.lo), lo_ * double(range.hi),
                                     hi_ * double(range.lo), hi_ * double(range.hi)});
  product.lo_ = lo;
  product.hi_ = hi;
  return product;
}

Wide Wide::wrapped(int bits) const {
  const double half = std::ldexp(1, bits - 1);
  if (lo_ >= -half && hi_ < half) return *this;
  std::vector<Lane> kept = digits(1 << kDigitBits);
  kept.resize(size_t(bits - 1) / kDigitBits + 1);
  kept.back() = sign_extend(kept.back(), (bits - 1) % kDigitBits + 1);
  Wide result = of_digits(kept);
  result.low_ = low_;
  return result;
}

// 2^count - 1, or 0 for a negative count.
Wide Wide::ones(const Lane& count) {
  std::vector<Lane> digits;
  for (int position = 0; position < count.range().hi; position += kDigitBits) {
    digits.push_back(((1 << kDigitBits) - 1) >>
                     clamp(position + kDigitBits - count, 0, kDigitBits));
  }
  return of_digits(digits);
}

Lane Wide::shifted(Lane amount, Rounding rounding, Need need) const {
  if (const auto left = int(-amount.range().lo); left > 0) {
    return (*this << left).shifted(amount + left, rounding, need);
  }
  int bits = 0;
  std::frexp(std::max(-lo_, hi_), &bits);
  amount = min(amount, bits + 1);  // Shifting further changes nothing.

  if (rounding == Rounding::Down) return floor_shifted(amount, need);
  if (rounding == Rounding::Up) return (*this + ones(amount)).floor_shifted(amount, need);
  if (fits_lane() && amount.range().lo > 1) return (floor_shifted(amount - 1, {}) + 1) >> 1;
  return (*this + (ones(amount - 1) + min(amount, 1))).floor_shifted(amount, need);
}

Lane Wide::floor_shifted(const Lane& amount, Need need) const {
  if (fits_lane()) return low_.within({int64_t(lo_), int64_t(hi_)}) >> amount;
  if (!need.saturates && amount.range().hi + need.bits <= 32) return low_ >> amount;

  // Horner's rule, in which each digit brings in only its bits above the point.
  const std::vector<Lane> parts = digits(kLargestColumn);
  int position = int(parts.size() - 1) * kDigitBits;
  Lane result = parts.back() >> max(amount - position, 0);
  for (size_t i = parts.size() - 1; i-- > 0; position -= kDigitBits) {
    const Lane dropped = clamp(amount - (position - kDigitBits), 0, kDigitBits);
    if (dropped.range().lo == kDigitBits) break;
    if (need.saturates) {
      const Lane limit = need.bits == 16 ? 1 << 15 : (1 << (30 - kDigitBits)) << dropped;
      result = clamp(result, -limit, limit - 1);
    }
    result = (result >> (dropped - kDigitBits)) + (parts[i] >> dropped);
  }
  const auto divided = [&](double bound, int64_t by) {
    return int64_t(std::clamp(std::floor(std::ldexp(bound, int(-by))), -0x1p40, 0x1p40));
  };
  const Interval by = amount.range();
  return result.within(
      {divided(lo_, lo_ < 0 ? by.lo : by.hi) - 1, divided(hi_, hi_ < 0 ? by.hi : by.lo) + 1});
}

NumberFormat::NumberFormat(const Output& output, DType usual_type, std::optional<int> ample_iwl)
    : type(output.type.value_or(usual_type)),
      iwl(output.iwl ? output.iwl : ample_iwl),
      rounding(output.rounding),
      overflow(output.overflow) {
  if (!is_integer(type)) refuse("the device cannot write {}; dequantize the result", name(type));
  if (iwl) require_within("the result's integer word length", *iwl, -32, 64);
}

Lane NumberFormat::narrow(const Lane& value) const {
  if (saturates()) return clamp(value, int32_t(lowest(type)), int32_t(highest(type)));
  return type == DType::UInt8 ? low_bits(value, 8) : sign_extend(value, 8 * size_of(type));
}

Lane NumberFormat::convert(const Wide& value, const Lane& fraction) const {
  return narrow(value.shifted(fraction - fraction_bits(), rounding, need()));
}

}  // namespace vtakit::ops
