#include "arithmetic/wide.hpp"

#include <algorithm>
#include <cmath>

namespace vtakit::ops {
namespace {

// A digit times a 16-bit factor leaves room in a lane for carries.
constexpr int kDigitBits = 14;
constexpr int64_t kLargestColumn = INT32_MAX - (1 << 20);

// 1 where x is positive, and otherwise 0.
Lane is_positive(const Wide& x) { return max(x.sign(), 0); }

}  // namespace

Wide::Wide(const Lane& value)
    : terms_{{value}}, low_(value), range_{double(value.range().lo), double(value.range().hi)} {}

Wide Wide::constant(int64_t value) {
  if (Interval{}.contains({value, value})) return Lane(int32_t(value));
  return (constant(value >> kDigitBits) << kDigitBits) +
         Lane(int32_t(value & ((1 << kDigitBits) - 1)));
}

Wide Wide::nearest(double value) {
  const int zeros = std::abs(value) < 0x1p62 ? 0 : std::ilogb(value) - 61;
  return constant(std::llround(std::ldexp(value, -zeros))) << zeros;
}

Wide Wide::of_limbs(std::span<const Lane> limbs, int bits) {
  Wide sum(0);
  for (size_t i = 0; i < limbs.size(); ++i) sum = sum + (Wide(limbs[i]) << int(i) * bits);
  return sum;
}

Lane Wide::lane() const {
  return fits_lane() ? low_.within({int64_t(range_.lo), int64_t(range_.hi)}) : low_;
}

std::vector<Lane> Wide::limbs(int bits, size_t count) const {
  return shifted_limbs(0, bits, count);
}

Lane Wide::sign() const { return ops::sign(floor_shifted(0, {16, true})); }

Wide Wide::operator+(const Wide& other) const {
  Wide sum = *this;
  sum.terms_.insert(sum.terms_.end(), other.terms_.begin(), other.terms_.end());
  sum.low_ = low_ + other.low_;
  sum.range_ = range_ + other.range_;
  return sum;
}

Wide Wide::operator<<(int amount) const {
  Wide moved = *this;
  for (Term& term : moved.terms_) term.position += amount;
  moved.low_ = low_ << amount;
  moved.range_ = range_.scaled(amount);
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

Wide Wide::operator*(const Lane& factor) const {
  const Interval by = factor.range();
  if (by == Interval{1, 1}) return *this;
  Wide product(0);
  if (by.magnitude() > 1 << 16) {
    product = (*this * (factor >> 16) << 16) + *this * low_bits(factor, 16);
  } else {
    std::vector<Lane> parts = digits((1 << 30) / std::max<int64_t>(by.magnitude(), 1));
    for (Lane& part : parts) part = part * factor;
    product = of_limbs(parts, kDigitBits);
  }
  product.low_ = low_ * factor;
  product.range_ = range_ * Wide(factor).range_;
  return product;
}

Wide Wide::operator*(const Wide& factor) const {
  if (factor.fits_lane()) return *this * factor.lane();
  const Wide multiplicand = carried();
  const std::vector<Lane> parts = factor.digits(1 << 16);
  Wide product(0);
  for (size_t i = 0; i < parts.size(); ++i) {
    product = product + (multiplicand * parts[i] << int(i) * kDigitBits);
  }
  product.range_ = range_ * factor.range_;
  return product;
}

Wide Wide::wrapped(int bits) const {
  if (range_.whole_bits() < bits) return *this;
  std::vector<Lane> kept = digits(1 << kDigitBits);
  kept.resize(size_t(bits - 1) / kDigitBits + 1);
  kept.back() = sign_extend(kept.back(), (bits - 1) % kDigitBits + 1);
  Wide result = of_limbs(kept, kDigitBits);
  result.low_ = low_;
  return result;
}

Wide Wide::within(const Range& known) const {
  Wide bounded = known.fits(DType::Int32) ? *this : wrapped(std::max(known.whole_bits() + 1, 32));
  bounded.range_ = {std::max(range_.lo, known.lo), std::min(range_.hi, known.hi)};
  return bounded.fits_lane() ? bounded.lane() : bounded;
}

Wide Wide::carried() const {
  if (fits_lane()) return lane();
  Wide same = *this;
  same.terms_ = of_limbs(digits(1 << kDigitBits), kDigitBits).terms_;
  return same;
}

// 2^count - 1, or 0 for a negative count.
Wide Wide::ones(const Lane& count) {
  std::vector<Lane> digits;
  for (int position = 0; position < count.range().hi; position += kDigitBits) {
    digits.push_back(((1 << kDigitBits) - 1) >>
                     clamp(position + kDigitBits - count, 0, kDigitBits));
  }
  return of_limbs(digits, kDigitBits);
}

// Shifting further than the value is long changes nothing.
Lane Wide::useful_part(const Lane& amount) const {
  int bits = 0;
  std::frexp(range_.magnitude(), &bits);
  return min(amount, bits + 1);
}

// The value that rounds down to where this one rounds.
Wide Wide::before_floor(const Lane& amount, Rounding rounding) const {
  if (rounding == Rounding::Down) return *this;
  if (rounding == Rounding::Up) return *this + ones(amount);
  Wide with_half = *this + (ones(amount - 1) + min(amount, 1));
  if (rounding == Rounding::Nearest) return with_half;
  return with_half + nudge_to_even(with_half.floor_shifted(amount, {1}), amount);
}

Range Wide::range_after_shift(const Lane& amount) const {
  return either(range_.scaled(int(-amount.range().lo)), range_.scaled(int(-amount.range().hi)))
      .rounded();
}

Wide Wide::rounded(const Lane& amount, Rounding rounding) const {
  if (const auto left = int(-amount.range().lo); left > 0) {
    return (*this << left).rounded(amount + left, rounding);
  }
  if (amount.range().hi == 0) return *this;
  const Range result = range_after_shift(amount);
  if (result.fits(DType::Int32)) return Wide(shifted(amount, rounding, {})).within(result);

  constexpr int kLimbBits = 2 * kDigitBits;
  const Lane by = useful_part(amount);
  const std::vector<Lane> parts =
      before_floor(by, rounding).shifted_limbs(by, kLimbBits, limbs_for(result, kLimbBits));
  Wide quotient = of_limbs(parts, kLimbBits);
  quotient.range_ = result;
  return quotient;
}

Lane Wide::shifted(const Lane& amount, Rounding rounding, Need need) const {
  if (const auto left = int(-amount.range().lo); left > 0) {
    return (*this << left).shifted(amount + left, rounding, need);
  }
  const Lane by = useful_part(amount);
  if (rounding == Rounding::Nearest && fits_lane() && by.range().lo > 1) {
    return (floor_shifted(by - 1, {}) + 1) >> 1;
  }
  return before_floor(by, rounding).floor_shifted(by, need);
}

std::vector<Lane> Wide::shifted_limbs(const Lane& amount, int bits, size_t count) const {
  const Wide whole = carried();
  std::vector<Lane> parts;
  for (size_t i = 0; i + 1 < count; ++i) {
    parts.push_back(low_bits(whole.floor_shifted(amount + int(i) * bits, {bits}), bits));
  }
  parts.push_back(whole.floor_shifted(amount + int(count - 1) * bits, {}));
  return parts;
}

Lane Wide::floor_shifted(const Lane& amount, Need need) const {
  if (fits_lane()) return lane() >> amount;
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
  // Saturation moves a value toward zero.
  const Range bounds = either(range_after_shift(amount), Range::exactly(0));
  if (!bounds.fits(DType::Int32)) return result;
  return result.within({int64_t(bounds.lo) - 1, int64_t(bounds.hi) + 1});
}

Lane nudge_to_even(const Lane& nearest, const Lane& amount) {
  const Lane minus_last_bit = sign_extend(nearest, 1);
  return amount.range().lo > 0 ? minus_last_bit : max(minus_last_bit, -amount);
}

Wide min(const Wide& a, const Wide& b) {
  if (a.range().hi <= b.range().lo) return a;
  if (b.range().hi <= a.range().lo) return b;
  if (a.fits_lane() && b.fits_lane()) return min(a.lane(), b.lane());
  const Wide excess = (a - b).carried();
  return (a + excess * -is_positive(excess)).within(min(a.range(), b.range()));
}

Wide max(const Wide& a, const Wide& b) {
  if (a.range().lo >= b.range().hi) return a;
  if (b.range().lo >= a.range().hi) return b;
  if (a.fits_lane() && b.fits_lane()) return max(a.lane(), b.lane());
  const Wide excess = (a - b).carried();
  return (b + excess * is_positive(excess)).within(max(a.range(), b.range()));
}

Wide abs(const Wide& x) {
  if (x.range().magnitude() <= INT32_MAX) return abs(x.lane());
  return (x * x.sign()).within({0, x.range().magnitude()});
}

Lane are_equal(const Wide& a, const Wide& b) {
  // Two int32 are equal if their low bits are.
  return is_zero(a.fits_lane() && b.fits_lane() ? a.lane() - b.lane() : (a - b).sign());
}

size_t limbs_for(const Range& range, int bits) {
  return size_t(std::max(range.whole_bits() - 1, 0) / bits + 1);
}

Wide load(Formula& formula, int operand, DType type, Interval values) {
  if (size_of(type) < 4) return formula.load(operand, type);
  // Bounds that hold both signs keep the analysis from working out results on the host.
  values = {std::min<int64_t>(values.lo, -1), std::max<int64_t>(values.hi, 1)};
  if (Interval{}.contains(values)) return formula.load(operand, type).within(values);
  constexpr int kLimbPlanes = 3;
  const std::array<Lane, 3> limbs{
      formula.load_planes(operand, type, 0, kLimbPlanes).within({0, (1 << 24) - 1}),
      formula.load_planes(operand, type, kLimbPlanes, kLimbPlanes).within({0, (1 << 24) - 1}),
      formula.load_planes(operand, type, 2 * kLimbPlanes, 2).within(Interval::of(DType::Int16))};
  return Wide::of_limbs(limbs, 8 * kLimbPlanes).within(Range::of(values));
}

void store(Formula& formula, int output, DType type, const Wide& value) {
  formula.store(output, type, value.lane());
  if (type == DType::Int64) formula.store(output, type, value.shifted(32, Rounding::Down, {}), 4);
}

}  // namespace vtakit::ops
