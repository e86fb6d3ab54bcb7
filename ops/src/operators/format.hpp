#pragma once

#include <optional>

#include "graph/lane_node.hpp"

// How a result gets its format, and how an exact value is brought into it.

namespace vtakit::ops {

/// What an operator can say of its exact result beforehand.
struct Outlook {
  Range range;
  /// The result's type unless the caller names one, or it would lose something.
  DType usual_type = DType::Int8;
  /// Whether the result is fixed-point whatever the caller names.
  bool is_fixed = false;
  /// Whether a number among the arguments is not whole.
  bool has_fractions = false;
  /// Whether that is the default even in a format that the caller names.
  bool rounds_to_nearest = false;
  /// The bits after the point with which nothing is lost. Functions have none: where the data is
  /// known, their range is already that of their results.
  std::optional<int> exact_fraction;
  /// Whether the result lies among its operands' values, and so fits 64 bits as they do.
  bool selects = false;
  DType widest_type = DType::Int64;

  /// Whether the word length is left to the operator.
  bool picks_iwl(const Output& output) const {
    return !output.iwl && (is_fixed || (has_fractions && !output.names_format()));
  }
};

/// A result's format, with every choice made.
struct NumberFormat {
  /// Fills in what `output` leaves open. Throws Error if no format would give the true result.
  NumberFormat(const Graph& graph, const Output& output, const Outlook& outlook);

  int fraction_bits() const { return iwl ? value_bits(type) - *iwl : 0; }
  /// What convert() needs of a value, if one lane can hold that.
  std::optional<Wide::Need> need() const;

  /// Saturates or wraps a mantissa.
  Wide narrow(const Wide& mantissa) const;
  /// A number with `fraction` bits after the point, as a mantissa of this format.
  Wide convert(const Wide& value, const Lane& fraction) const;
  Wide convert(const Real& x) const { return convert(x.value, x.fraction); }
  /// Of a number, which may be infinite: rounded, and saturated if that is wanted.
  int64_t mantissa_of(double real) const;
  /// Limits a mantissa to two real numbers, which may be infinite, and saturates it if that is
  /// wanted.
  Wide clip(Wide mantissa, double least, double most) const;
  /// Widen the range by a last place on each side, and down to the format's lowest value.
  void allow_error();
  void allow_lowest();
  /// The tensor that holds such mantissas, with its word length and its range.
  Tensor label(const Tensor& mantissas) const;
  /// Makes them a result of a node.
  Tensor write(LaneNode& node, const Wide& mantissa) const {
    return label(node.write(mantissa, type));
  }

  DType type;
  std::optional<int> iwl;
  Rounding rounding;
  bool saturates;

 private:
  void pick_integer_type(const Outlook& outlook);
  void pick_safe_type(const Outlook& outlook);
  void keep_wide_until_read(int exact_fraction);

  Range range_;
  std::optional<Narrowing> on_read_;
};

double round_real(double number, Rounding rounding);

/// Throws Error unless some number lies from `least` to `most`.
void require_clip(double least, double most);
Range clipped(Range range, double least, double most);

/// A double as mantissa / 2^fraction, with the fewest bits after the point.
struct BinaryFraction {
  /// A whole number, or one of at most 16 significant bits, is kept exact. Any other is rounded to
  /// `bits` of them. Throws Error, which starts with `what`, past 2^63 or below 2^-64.
  BinaryFraction(std::string_view what, double number, int bits = kAllBits);

  static constexpr int kAllBits = 53;
  /// Enough for a factor of a result of this format to be right to its last place.
  static int bits_for(const NumberFormat& format);

  Real in_lanes() const { return {Wide::constant(mantissa), fraction}; }

  int64_t mantissa = 0;
  int fraction = 0;
  bool is_long = false;  ///< It may be rounded.
  Range range;           ///< However it is rounded.
};

}  // namespace vtakit::ops
