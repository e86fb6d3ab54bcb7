#pragma once

#include <vector>

#include "lane.hpp"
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

  Wide operator+(const Wide& other) const;
  Wide operator<<(int amount) const;
  Wide operator*(const Lane& factor) const;
  /// The low bits, as a signed number.
  Wide wrapped(int bits) const;

  /// This / 2^amount, rounded. The amount may be negative.
  Lane shifted(Lane amount, Rounding rounding, Need need) const;

 private:
  struct Term {
    Lane value;
    int position = 0;
  };

  bool fits_lane() const { return lo_ >= INT32_MIN && hi_ <= INT32_MAX; }
  std::vector<Lane> digits(int64_t largest_top) const;
  static Wide of_digits(const std::vector<Lane>& digits, const Lane& factor = 1);
  static Wide ones(const Lane& count);
  Lane floor_shifted(const Lane& amount, Need need) const;

  std::vector<Term> terms_;
  Lane low_;
  double lo_;
  double hi_;
};

/// A result's format, with every choice made.
struct NumberFormat {
  DType type = DType::Int32;
  std::optional<int> iwl;
  Rounding rounding = Rounding::Down;
  Overflow overflow = Overflow::Saturate;

  /// Fills in what `output` leaves open. `ample_iwl` holds any result of fixed-point operands.
  NumberFormat(const Output& output, DType usual_type, std::optional<int> ample_iwl);

  int fraction_bits() const { return iwl ? value_bits(type) - *iwl : 0; }
  bool saturates() const { return overflow == Overflow::Saturate && type != DType::Int32; }
  Wide::Need need() const { return {saturates() ? 16 : 8 * size_of(type), saturates()}; }

  /// Saturates or wraps.
  Lane narrow(const Lane& value) const;
  /// A number with `fraction` bits after the point, in this format.
  Lane convert(const Wide& value, const Lane& fraction) const;
};

/// A tensor's integer word length, as which plain integers have all their bits.
inline int whole_bits(const Tensor& tensor) {
  return tensor.iwl().value_or(value_bits(tensor.type()));
}

}  // namespace vtakit::ops
