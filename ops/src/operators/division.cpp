#include "operators/division.hpp"

#include <bit>
#include <cmath>

namespace vtakit::ops {
namespace {

int length_of(const Wide& x) {
  return x.range().magnitude() < 1 ? 0 : std::ilogb(x.range().magnitude()) + 1;
}

Lane bits_at(const Wide& x, int position, int count) {
  return position <= -count ? 0 : low_bits(x.shifted(position, Rounding::Down, {count}), count);
}

// One step of long division: takes `-minus` from `rest` where it fits, and says where it did.
Lane subtract_if_fits(Wide& rest, const Wide& minus) {
  if (!minus.fits_lane()) {
    const Lane fits = min((rest + minus).sign(), 0) + 1;
    rest = rest + minus * fits;
    return fits;
  }
  // The rest may take 32 bits without a sign, but the trial is smaller than the divisor.
  const Lane before = rest.lane();
  const Lane trial = before + minus.lane();
  const Lane borrow = trial >> 31;
  // Where a negative trial without its sign bit is surely the greater, there is no need for MUL.
  const bool is_narrow = std::max(rest.range().magnitude(), minus.range().magnitude()) < 1 << 30;
  rest = is_narrow ? min(before, trial + (borrow << 31)) : trial + borrow * minus.lane();
  return borrow + 1;
}

}  // namespace

// Long division of the magnitudes, to one bit past the result's last. A further bit tells whether
// anything remains, which is all that rounding needs.
Wide divide(const Real& a, const Real& b, const NumberFormat& format) {
  const int fraction = a.fraction - b.fraction;
  const Range divisor = b.value.range();
  if (divisor.lo == divisor.hi && divisor.lo == std::ldexp(1, length_of(b.value) - 1)) {
    return format.convert(a.value, fraction + length_of(b.value) - 1);
  }
  constexpr int kChunkBits = 14;
  const int extra = std::max(format.fraction_bits() + 1 - fraction, 0);
  const Lane signs = a.value.sign() * b.value.sign();
  const Wide dividend = abs(a.value).carried();
  const Wide minus_divisor =
      b.value.fits_lane()
          ? Wide(min(b.value.lane(), -b.value.lane()).within({-int64_t(divisor.magnitude()), 0}))
          : (b.value * -b.value.sign()).carried();
  Wide quotient(0);
  Lane chunk;
  Wide rest(0);
  for (int bit = length_of(a.value) + extra; bit-- > 0;) {
    rest = (rest << 1) + bits_at(dividend, bit - extra, 1);
    const Lane fits = subtract_if_fits(rest, minus_divisor);
    rest = rest.within({0, divisor.magnitude()});
    chunk = (chunk << 1) + fits;
    if (bit % kChunkBits == 0) quotient = quotient + (Wide(std::exchange(chunk, 0)) << bit);
  }
  return format.convert(((quotient << 1) + rest.sign()) * signs, fraction + extra + 1);
}

// Digit by digit, with the same two further bits as a quotient.
Wide square_root(const Real& x, const NumberFormat& format) {
  const Wide radicand = max(x.value, Wide(0)).carried();
  const int extra = std::max(2 * (format.fraction_bits() + 1) - x.fraction, x.fraction & 1);
  Wide root(0);
  Wide rest(0);
  for (int digit = (length_of(radicand) + extra + 1) / 2; digit-- > 0;) {
    rest = (rest << 2) + bits_at(radicand, 2 * digit - extra, 2);
    const Lane fits = subtract_if_fits(rest, (root * -4 + Wide(-1)).carried());
    root = ((root << 1) + fits).carried();
    rest = rest.within({0, 2 * root.range().hi});
  }
  return format.convert((root << 1) + rest.sign(), (x.fraction + extra) / 2 + 1);
}

}  // namespace vtakit::ops
