#include "operators/format.hpp"

#include <bit>
#include <cmath>

#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// A safe format must keep this many bits of a typical value, or half of those that it has.
constexpr int kFewestBits = 8;
constexpr int kShortNumberBits = 16;

// The next type that holds more, and all that this one does.
DType wider(DType type) { return size_of(type) == 1 ? DType::Int16 : DType(int(type) + 1); }

}  // namespace

NumberFormat::NumberFormat(const Graph& graph, const Output& output, const Outlook& outlook)
    : type(output.type.value_or(outlook.usual_type)),
      iwl(output.iwl),
      rounding(output.rounding.value_or(outlook.picks_iwl(output) || outlook.rounds_to_nearest
                                            ? Rounding::Nearest
                                            : Rounding::Down)),
      saturates(output.overflow != Overflow::Wrap),
      range_(outlook.range) {
  if (!is_integer(type))
    refuse("the dtype is {}, which the device cannot write; dequantize the result", name(type));
  if (iwl) require_within("the result's iwl", *iwl, -kMaxIwl, kMaxIwl);

  if (!outlook.picks_iwl(output)) {
    if (!output.names_format()) pick_integer_type(outlook);
    if (output.names_format()) range_.typical = 0;  // The caller knows the data better.
  } else {
    if (!(range_.magnitude() < std::ldexp(1, kMaxIwl))) {
      refuse(
          "the result may reach {:.3g}, which is past every fixed-point format; name its iwl to "
          "saturate it",
          range_.magnitude());
    }
    iwl = std::max(range_.whole_bits(), -kMaxIwl);
    if (!output.type) type = std::min({type, outlook.widest_type, DType::Int32});
    if (!output.type && type == DType::UInt8 && range_.lo < 0) type = DType::Int16;
    if (graph.is_for_one_call()) {
      if (outlook.exact_fraction && type != DType::Int64)
        keep_wide_until_read(*outlook.exact_fraction);
    } else if (!output.names_format()) {
      pick_safe_type(outlook);
    }
    saturates = !range_.scaled(fraction_bits()).rounded().fits(type);  // By rounding up, if at all.
  }
  if (!saturates && !range_.scaled(fraction_bits()).rounded().fits(type)) {
    range_ = Range::of(Interval::of(type), fraction_bits());
    range_.typical = 0;
  }
}

void NumberFormat::pick_integer_type(const Outlook& outlook) {
  while (!range_.fits(type) && type != DType::Int64) type = wider(type);
  if (!range_.fits(type) && !outlook.selects) {
    refuse("the result may reach {:.3g}, which is past int64; name its dtype or overflow",
           range_.magnitude());
  }
  saturates = false;
}

// The data is not known, so the word length is that of the worst case. It may leave too little for
// the usual one.
void NumberFormat::pick_safe_type(const Outlook& outlook) {
  const auto keeps_enough = [&] {
    if (outlook.exact_fraction && fraction_bits() >= *outlook.exact_fraction) return true;
    const int wanted = std::min(kFewestBits, 4 * size_of(type));
    return range_.magnitude() == 0 || range_.typical >= std::ldexp(1, wanted - fraction_bits());
  };
  while (!keeps_enough() && type < std::min(outlook.widest_type, DType::Int32)) type = wider(type);
  if (keeps_enough()) return;
  refuse(
      "the result may reach {:.3g}, and a format that holds that would keep too few bits of a "
      "likelier {:.3g}; name its iwl, such as that of the same call on sample arrays",
      range_.magnitude(), range_.typical);
}

// The device writes every bit that counts, and the host keeps those that the data uses.
void NumberFormat::keep_wide_until_read(int exact_fraction) {
  on_read_ = {type, rounding};
  type = DType::Int16;
  while (type != DType::Int64 && fraction_bits() < exact_fraction) type = wider(type);
  iwl = std::clamp(value_bits(type) - exact_fraction, *iwl, kMaxIwl);
  if (rounding == Rounding::Nearest) rounding = Rounding::Down;  // Or it would round up twice.
}

std::optional<Wide::Need> NumberFormat::need() const {
  if (saturates ? size_of(type) > 2 : size_of(type) > 4) return std::nullopt;
  return Wide::Need{saturates ? 16 : 8 * size_of(type), saturates};
}

Wide NumberFormat::narrow(const Wide& mantissa) const {
  if (saturates) {
    const Wide near = need() ? Wide(mantissa.shifted(0, Rounding::Down, *need())) : mantissa;
    return min(max(near, Wide::constant(lowest(type))), Wide::constant(highest(type)));
  }
  if (type == DType::Int64) return mantissa.wrapped(64);
  return type == DType::UInt8 ? low_bits(mantissa.lane(), 8)
                              : sign_extend(mantissa.lane(), 8 * size_of(type));
}

Wide NumberFormat::convert(const Wide& value, const Lane& fraction) const {
  const Lane amount = fraction - fraction_bits();
  const Wide mantissa =
      need() ? value.shifted(amount, rounding, *need()) : value.rounded(amount, rounding);
  return saturates ? narrow(mantissa) : mantissa;  // Storing wraps.
}

int64_t NumberFormat::mantissa_of(double real) const {
  const double whole = round_real(std::ldexp(real, fraction_bits()), rounding);
  return Range::exactly(whole).mantissas(saturates ? type : DType::Int64, 0).lo;
}

Wide NumberFormat::clip(Wide mantissa, double least, double most) const {
  if (saturates && need()) mantissa = mantissa.shifted(0, Rounding::Down, *need());
  if (saturates || least != -HUGE_VAL) mantissa = max(mantissa, Wide::constant(mantissa_of(least)));
  if (saturates || most != HUGE_VAL) mantissa = min(mantissa, Wide::constant(mantissa_of(most)));
  return mantissa;
}

void NumberFormat::allow_error() {
  const double unit = std::ldexp(1, -std::min(fraction_bits(), 15));
  range_ = {range_.lo >= 0 ? std::max(range_.lo - unit, 0.0) : range_.lo - unit, range_.hi + unit,
            range_.typical};
}

void NumberFormat::allow_lowest() { range_.lo = -HUGE_VAL; }

Tensor NumberFormat::label(const Tensor& mantissas) const {
  Tensor tensor = mantissas.with_iwl(iwl);
  Graph::of(tensor).describe(tensor, range_, on_read_);
  return tensor;
}

double round_real(double number, Rounding rounding) {
  switch (rounding) {
    case Rounding::Down: return std::floor(number);
    case Rounding::Nearest: return std::floor(number + 0.5);
    case Rounding::Up: return std::ceil(number);
    default: return std::nearbyint(number);
  }
}

void require_clip(double least, double most) {
  if (!(least <= most) || least == HUGE_VAL || most == -HUGE_VAL) {
    refuse("the clip is from {} to {}, which leaves no number", least, most);
  }
}

Range clipped(Range range, double least, double most) {
  if (least != -HUGE_VAL) range = max(range, Range::exactly(least));
  return most != HUGE_VAL ? min(range, Range::exactly(most)) : range;
}

BinaryFraction::BinaryFraction(std::string_view what, double number, int bits)
    : range(Range::exactly(number)) {
  if (number == 0) return;
  if (!(std::abs(number) >= 0x1p-64 && std::abs(number) < 0x1p63)) {
    refuse("{} is {}; it must be 0, or of a magnitude from 2^-64 to 2^63", what, number);
  }
  const auto round_to = [&](int significant) {
    fraction = std::max(significant - 1 - std::ilogb(number), 0);
    mantissa = std::llround(std::ldexp(number, fraction));
    const int spare = std::min(std::countr_zero(uint64_t(mantissa)), fraction);
    mantissa >>= spare;
    fraction -= spare;
  };
  round_to(kAllBits);
  is_long = fraction > 0 && std::abs(mantissa) >= 1 << kShortNumberBits;
  if (!is_long) return;
  round_to(bits);
  range = range * Range{1 - 0x1p-15, 1 + 0x1p-15, 1};
}

int BinaryFraction::bits_for(const NumberFormat& format) {
  // Any other rounding would show the least error: 30 x 0.1 could become 2.
  const bool may_round = format.rounding == Rounding::Nearest && (format.saturates || format.iwl);
  return may_round ? std::min(value_bits(format.type) + 8, kAllBits) : kAllBits;
}

}  // namespace vtakit::ops
