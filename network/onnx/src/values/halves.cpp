#include "values/halves.hpp"

#include <algorithm>

namespace vtakit::onnx {

// If the factors have an even common denominator d, about one value in d is a half.
Halves halves_in(const std::vector<double>& factors, const Format& format, EvenHalves wanted) {
  const unsigned largest_binary = wanted == EvenHalves::Everywhere ? 1 << 16 : 1 << 5;
  const unsigned largest_other = std::min(largest_binary, 256U);
  constexpr double kFloatError = 0x1p-22;
  if (size_of(format.type) > 2) return Halves::Rare;  // No model quantises to such a type.

  const auto is_denominator = [&](unsigned denominator, double error) {
    return std::ranges::all_of(factors, [&](double factor) {
      const double numerator = factor * denominator;
      return std::abs(numerator - std::round(numerator)) <= error * std::abs(numerator);
    });
  };
  if (is_denominator(1, 0)) return Halves::Rare;
  if (is_denominator(largest_binary, 0)) return Halves::Exact;
  for (unsigned least = 1; least <= largest_other; ++least) {
    if (is_denominator(least, kFloatError)) return least % 2 == 0 ? Halves::Blurred : Halves::Rare;
  }
  return Halves::Rare;
}

}  // namespace vtakit::onnx
