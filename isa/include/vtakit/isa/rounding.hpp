#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace vtakit {

/// Toward minus infinity; to the nearest, with halves going up; toward plus infinity; to the
/// nearest, with halves going to the even neighbour, as in ONNX.
enum class Rounding : uint8_t { Down, Nearest, Up, HalfEven };
inline constexpr std::array<std::string_view, 4> kRoundingNames{"down", "nearest", "up",
                                                                "half_even"};

/// value / 2^bits, for 1 to 62 bits.
constexpr int64_t round_shift(int64_t value, int bits, Rounding rounding) {
  const int64_t half = int64_t{1} << (bits - 1);
  switch (rounding) {
    case Rounding::Down: return value >> bits;
    case Rounding::Nearest: return (value + half) >> bits;
    case Rounding::Up: return (value + 2 * half - 1) >> bits;
    default: return (value + half - 1 + (value >> bits & 1)) >> bits;
  }
}

}  // namespace vtakit
