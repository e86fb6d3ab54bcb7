#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/rounding.hpp"

// What a requantising STORE computes, and the records of the parameter buffer that steer it.
// docs/extension.md has both in words.

namespace vtakit::requantiser {

/// An element of the parameter buffer.
using Record = uint64_t;

inline constexpr int kSumBits = 24;  ///< An accumulator saturates to these.
inline constexpr int kBiasBits = 24;
inline constexpr int kMultiplierBits = 18;
inline constexpr int kShiftBits = 5;
inline constexpr int kLeastShift = 12;  ///< What a shift field of 0 stands for.
inline constexpr int kFactorBits = 24;
inline constexpr int kFactorPoint = 18;  ///< The bits after the point, in an addition.

/// A field of a record.
struct Bits {
  int lsb;
  int width;

  constexpr uint32_t unsigned_in(Record record) const {
    return uint32_t(record << (64 - lsb - width) >> (64 - width));
  }
  constexpr int32_t signed_in(Record record) const {
    return int32_t(int64_t(record << (64 - lsb - width)) >> (64 - width));
  }
  /// A record that has the low bits of `value` here, and zeros elsewhere.
  constexpr Record holding(int64_t value) const {
    return Record(value) << (64 - width) >> (64 - lsb - width);
  }
};

// Of a channel's record.
inline constexpr Bits kBias{0, kBiasBits};
inline constexpr Bits kZero{24, 8};
inline constexpr Bits kMultiplier{32, kMultiplierBits};
inline constexpr Bits kShift{50, kShiftBits};
// Of the first record of the settings.
inline constexpr Bits kLowest{0, 8};
inline constexpr Bits kHighest{8, 8};
inline constexpr Bits kRounding{16, 2};
inline constexpr Bits kSumRounding{18, 2};
inline constexpr Bits kSumZero{24, 8};
inline constexpr Bits kOffset{32, 32};
// Of the second.
inline constexpr Bits kOwnFactor{0, kFactorBits};
inline constexpr Bits kSumLowest{24, 8};
inline constexpr Bits kOtherFactor{32, kFactorBits};
inline constexpr Bits kSumHighest{56, 8};

/// How each of the two stages ends.
struct Narrowing {
  Rounding rounding = Rounding::HalfEven;
  int32_t lowest = INT8_MIN;
  int32_t highest = INT8_MAX;

  /// value / 2^bits + zero, as a byte.
  constexpr int8_t operator()(int64_t value, int bits, int32_t zero) const {
    const int64_t whole = round_shift(value, bits, rounding) + zero;
    return int8_t(std::min<int64_t>(std::max<int64_t>(whole, lowest), highest));
  }
  bool operator==(const Narrowing&) const = default;
};

/// The first stage, for one channel. The default leaves a byte as it is.
struct Channel {
  int32_t bias = 0;
  int32_t multiplier = 1 << kLeastShift;
  int32_t shift = 0;
  int32_t zero = 0;

  constexpr int8_t operator()(int32_t accumulator, const Narrowing& narrow) const {
    constexpr int32_t kLimit = 1 << (kSumBits - 1);
    const int64_t sum = std::clamp(accumulator, -kLimit, kLimit - 1) + bias;
    return narrow(sum * multiplier, kLeastShift + shift, zero);
  }

  constexpr Record pack() const {
    return kBias.holding(bias) | kZero.holding(zero) | kMultiplier.holding(multiplier) |
           kShift.holding(shift);
  }
  static constexpr Channel unpack(Record record) {
    return {kBias.signed_in(record), kMultiplier.signed_in(record),
            int32_t(kShift.unsigned_in(record)), kZero.signed_in(record)};
  }
  bool operator==(const Channel&) const = default;
};

/// The second stage. The factors and the offset have kFactorPoint bits after the point.
struct Addition {
  int32_t own = 1 << kFactorPoint;
  int32_t other = 1 << kFactorPoint;
  int32_t offset = 0;
  int32_t zero = 0;
  Narrowing narrow;

  constexpr int8_t operator()(int8_t value, int8_t addend) const {
    return narrow(int64_t{value} * own + int64_t{addend} * other + offset, kFactorPoint, zero);
  }
  bool operator==(const Addition&) const = default;
};

/// What all channels share.
struct Settings {
  Narrowing narrow;  ///< Of the first stage.
  Addition addition;

  constexpr std::array<Record, 2> pack() const {
    return {kLowest.holding(narrow.lowest) | kHighest.holding(narrow.highest) |
                kRounding.holding(int(narrow.rounding)) |
                kSumRounding.holding(int(addition.narrow.rounding)) |
                kSumZero.holding(addition.zero) | kOffset.holding(addition.offset),
            kOwnFactor.holding(addition.own) | kSumLowest.holding(addition.narrow.lowest) |
                kOtherFactor.holding(addition.other) |
                kSumHighest.holding(addition.narrow.highest)};
  }
  static constexpr Settings unpack(Record first, Record second) {
    return {{Rounding(kRounding.unsigned_in(first)), kLowest.signed_in(first),
             kHighest.signed_in(first)},
            {kOwnFactor.signed_in(second),
             kOtherFactor.signed_in(second),
             kOffset.signed_in(first),
             kSumZero.signed_in(first),
             {Rounding(kSumRounding.unsigned_in(first)), kSumLowest.signed_in(second),
              kSumHighest.signed_in(second)}}};
  }
  bool operator==(const Settings&) const = default;
};

/// The last stage: entry i is the result for the byte i - 128.
using Table = std::array<int8_t, kTableRecords * sizeof(Record)>;

}  // namespace vtakit::requantiser
