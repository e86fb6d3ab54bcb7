#include "records.hpp"

#include <algorithm>

namespace vtakit::fuzz {
namespace {

using namespace requantiser;

int32_t signed_bits(int bits, Random& random) { return int32_t(random.bits()) >> (32 - bits); }

// The same, but often the lowest or the highest.
int32_t edgy_bits(int bits, Random& random) {
  return random.one_in(2) ? signed_bits(bits, random)
                          : random.one_of({INT32_MIN, INT32_MAX}) >> (32 - bits);
}

// A few halves, quarters or eighths, with `point` bits after the point. These make ties, or just
// miss them.
int32_t simple_fraction(int point, Random& random) {
  const int32_t odd = signed_bits(3, random) | 1;
  const int32_t miss = random.one_of({0, 0, 0, 0, -1, 1});
  return odd * (1 << (point - int(random.between(1, 3)))) + miss;
}

Channel random_channel(Random& random) {
  constexpr int32_t kLimit = 1 << (kSumBits - 1);
  Channel channel{.bias = signed_bits(6, random),
                  .zero = random.one_in(4) ? edgy_bits(8, random) : signed_bits(5, random)};
  switch (random.below(8)) {
    case 0:  // The bias cancels an accumulator that has saturated, and leaves every bit visible.
      channel.bias = random.one_in(2) ? kLimit - 1 - int32_t(random.below(64))
                                      : int32_t(random.below(64)) - kLimit;
      [[fallthrough]];
    case 1:
    case 2:  // For accumulators that hold bytes.
      channel.shift = int32_t(random.below(3));
      channel.multiplier = simple_fraction(kLeastShift + channel.shift, random);
      break;
    case 3:  // Ties at long shifts, for accumulators that are 0 or have saturated.
      channel.bias = signed_bits(4, random) * (1 << 20);
      channel.bias += int32_t(random.below(2));  // The highest sum is one short of 2^23.
      channel.multiplier = signed_bits(4, random) * (1 << 14);
      channel.shift = int32_t(random.between(22, 31));
      break;
    case 4:
      return {edgy_bits(kBiasBits, random), edgy_bits(kMultiplierBits, random),
              int32_t(random.edgy(0, 31)), channel.zero};
    default: {  // A scale that brings sums of about this size to a byte.
      const int sum_bits = random.one_of({8, 14, 17, kSumBits});
      channel.bias = signed_bits(sum_bits, random);
      channel.multiplier = signed_bits(kMultiplierBits, random);
      channel.shift = std::max(sum_bits - int(random.below(4)), 0);
    }
  }
  return channel;
}

Narrowing random_narrowing(Random& random) {
  const auto rounding = Rounding(random.below(kRoundingNames.size()));
  if (random.one_in(12)) return {rounding, edgy_bits(8, random), edgy_bits(8, random)};
  if (random.one_in(2)) return {rounding};
  return {rounding, -int32_t(random.below(129)), int32_t(random.below(128))};
}

Settings random_settings(Random& random) {
  Settings settings{random_narrowing(random), {.narrow = random_narrowing(random)}};
  Addition& sum = settings.addition;
  const uint32_t kind = random.below(5);
  const auto factor = [&] {
    return kind == 0   ? edgy_bits(kFactorBits, random)
           : kind == 1 ? signed_bits(kFactorPoint + 1, random)
                       : simple_fraction(kFactorPoint, random);
  };
  sum.own = factor();
  sum.other = factor();
  sum.offset = kind == 0   ? edgy_bits(32, random)
               : kind == 1 ? signed_bits(kFactorPoint + 6, random)
                           : signed_bits(8, random) * (1 << (kFactorPoint - 2));
  sum.zero = random.one_in(4) ? edgy_bits(8, random) : signed_bits(5, random);
  return settings;
}

}  // namespace

Record random_record(const Config& config, uint32_t index, Random& random) {
  const Record noise = random.bits();
  if (index < config.table_index()) {
    return random_channel(random).pack() | (noise ^ Channel::unpack(noise).pack());
  }
  if (index < config.settings_index()) return noise;
  const size_t which = index - config.settings_index();
  return random_settings(random).pack()[which] |
         (noise ^ Settings::unpack(noise, noise).pack()[which]);
}

}  // namespace vtakit::fuzz
