#include <cmath>

#include "operators/requantiser.hpp"
#include "refuse.hpp"

namespace vtakit::ops {

Tensor scaled_add(const std::vector<Scaled>& terms, double offset, const Output& output,
                  std::optional<std::pair<double, double>> clip, int32_t zero_point) {
  if (terms.empty()) refuse("scaled_add needs at least one tensor");
  const auto [least, most] = clip.value_or(std::pair(-HUGE_VAL, HUGE_VAL));
  require_clip(least, most);
  Graph& graph = Graph::of(terms[0].tensor);
  const Graph::Attempt attempt(terms[0].tensor);

  const BinaryFraction exact_offset("the offset", offset);
  Outlook outlook{.range = exact_offset.range,
                  .usual_type = DType::Int16,
                  .has_fractions = exact_offset.fraction != 0 || least != std::floor(least) ||
                                   most != std::floor(most)};
  int exact_fraction = exact_offset.fraction;
  bool has_long_numbers = exact_offset.is_long;
  Shape shape;
  for (const auto& [tensor, scale] : terms) {
    const BinaryFraction factor("a scale", scale);
    if (!output.names_format()) graph.bound_by_values(tensor);
    has_long_numbers |= factor.is_long;
    shape = broadcast(shape, tensor.shape());
    outlook.range = outlook.range + graph.range(tensor) * factor.range;
    outlook.is_fixed |= tensor.iwl().has_value();
    outlook.has_fractions |= factor.fraction != 0;
    exact_fraction = std::max(exact_fraction, tensor.fraction_bits() + factor.fraction);
  }
  for (const double bound : {least, most}) {
    if (std::isfinite(bound))
      exact_fraction = std::max(exact_fraction, BinaryFraction("the clip", bound).fraction);
  }
  outlook.rounds_to_nearest = outlook.has_fractions;
  outlook.exact_fraction = exact_fraction;
  if (zero_point != 0) {
    if (outlook.picks_iwl(output)) refuse("a zero point needs a result whose iwl is named");
    const int fraction = NumberFormat(graph, output, outlook).fraction_bits();
    outlook.range = outlook.range + Range::exactly(zero_point).scaled(-fraction);
  }
  outlook.range = clipped(outlook.range, least, most);
  const NumberFormat format(graph, output, outlook);

  LaneNode node(graph, shape);
  if (const auto bytes = ByteFormat::of(graph.hardware(), format, least, most, has_long_numbers)) {
    if (auto result = add_in_store(node, terms, offset, zero_point, format, *bytes)) return *result;
  }

  // All terms are added with one point, and the scales are rounded there. It lies as low as one
  // lane allows, or else so low that the sum is still within 1/256 of the result's last place.
  // Any other rounding would show even that, as in 30 x 0.1, and keeps every bit.
  constexpr int kGuardBits = 8;
  double mantissas = 1;
  double magnitudes = 1 + std::abs(offset);
  for (const auto& [tensor, scale] : terms) {
    const auto most_mantissa = double(graph.bounds(tensor).magnitude());
    mantissas += most_mantissa;
    magnitudes += std::ldexp(most_mantissa * std::abs(scale), -tensor.fraction_bits());
  }
  const int wanted = std::max(29 - std::ilogb(magnitudes),
                              format.fraction_bits() + kGuardBits + std::ilogb(mantissas));
  const int point =
      format.rounding == Rounding::Nearest ? std::min(exact_fraction, wanted) : exact_fraction;
  const auto at_point = [&](double number) { return Wide::nearest(std::ldexp(number, point)); };

  // Adding the half to the offset rounds to the nearest at no cost.
  const int dropped = point - format.fraction_bits();
  const bool adds_half = format.rounding == Rounding::Nearest && dropped > 0;
  Wide sum(0);
  for (const auto& [tensor, scale] : terms) {
    sum = sum + node.read(tensor).value * at_point(std::ldexp(scale, -tensor.fraction_bits()));
  }
  sum = sum + (at_point(offset) + (adds_half ? Wide(1) << (dropped - 1) : Wide(0)));
  const Wide mantissa =
      sum.rounded(dropped, adds_half ? Rounding::Down : format.rounding) + Wide(zero_point);
  Tensor result = format.write(node, format.clip(mantissa, least, most));
  node.finish();
  return result;
}

}  // namespace vtakit::ops
