#pragma once

#include <span>
#include <vector>

#include "arithmetic/lane.hpp"
#include "arithmetic/range.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {

/// An exact integer of any size in every lane.
///
/// It is kept both as a sum of shifted lanes and as its low 32 bits. Each use takes the cheaper one
/// that is right, and the LaneProgram drops the other.
class Wide {
 public:
  /// How much of a result has to be right.
  struct Need {
    int bits = 32;  ///< The low ones.
    /// Whether a value past `bits`, which is then 16 or 31, must come out past them too.
    bool saturates = false;
  };

  Wide(const Lane& value);
  static Wide constant(int64_t value);
  /// The whole number nearest to a finite one, of any size.
  static Wide nearest(double value);
  /// limbs[0] + limbs[1] x 2^bits + limbs[2] x 2^(2 bits) + ...
  static Wide of_limbs(std::span<const Lane> limbs, int bits);

  const Range& range() const { return range_; }
  bool fits_lane() const { return range_.fits(DType::Int32); }
  /// The low 32 bits.
  Lane lane() const;
  /// The reverse of of_limbs(). All but the last are unsigned.
  std::vector<Lane> limbs(int bits, size_t count) const;
  /// -1, 0 or 1.
  Lane sign() const;

  Wide operator+(const Wide& other) const;
  Wide operator-(const Wide& other) const { return *this + other * -1; }
  Wide operator<<(int amount) const;
  Wide operator*(const Lane& factor) const;
  Wide operator*(const Wide& factor) const;
  /// The low bits, as a signed number. There are at least 32.
  Wide wrapped(int bits) const;
  /// The same value, with bounds that its author knows and the analysis cannot see.
  Wide within(const Range& known) const;
  /// The same value with its carries done, for one that is used several times.
  Wide carried() const;

  /// This / 2^amount, rounded. The amount may be negative.
  Wide rounded(const Lane& amount, Rounding rounding) const;
  /// The same, as far as it is needed.
  Lane shifted(const Lane& amount, Rounding rounding, Need need) const;

 private:
  struct Term {
    Lane value;
    int position = 0;
  };

  std::vector<Lane> digits(int64_t largest_top) const;
  static Wide ones(const Lane& count);
  Lane useful_part(const Lane& amount) const;
  Wide before_floor(const Lane& amount, Rounding rounding) const;
  Range range_after_shift(const Lane& amount) const;
  Lane floor_shifted(const Lane& amount, Need need) const;
  std::vector<Lane> shifted_limbs(const Lane& amount, int bits, size_t count) const;

  std::vector<Term> terms_;
  Lane low_;
  Range range_;
};

/// A fixed-point number in every lane: value / 2^fraction.
struct Real {
  Wide value;
  int fraction = 0;

  /// The mantissa with more bits after the point.
  Wide at(int finer) const { return value << (finer - fraction); }
};

/// What to add to x, which includes the half, for x >> amount to round halves to even: -1 where
/// `nearest`, which is x >> amount, is odd. That moves only an exact half, to the number below.
Lane nudge_to_even(const Lane& nearest, const Lane& amount);

Wide min(const Wide& a, const Wide& b);
Wide max(const Wide& a, const Wide& b);
Wide abs(const Wide& x);
/// 1 or 0.
Lane are_equal(const Wide& a, const Wide& b);

/// How many limbs of `bits` bits it takes to hold a range.
size_t limbs_for(const Range& range, int bits);

/// An operand that lies in planes. Only as many are read as its values need.
Wide load(Formula& formula, int operand, DType type, Interval values);
/// Writes the low bytes of a value to the planes of an output.
void store(Formula& formula, int output, DType type, const Wide& value);

}  // namespace vtakit::ops
