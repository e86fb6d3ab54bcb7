#include "operators/requantise.hpp"

#include <bit>
#include <cmath>

#include "arithmetic/wide.hpp"
#include "vtakit/isa/portability.hpp"

namespace vtakit::ops {

// sum / 2^n + intercept has the same floor as (sum + floor(intercept x 2^n)) / 2^n.
std::optional<Lane> requantise_by_shifts(const Lane& sum, const std::vector<Line>& lines,
                                         Interval limits, bool halves_to_even, Target target,
                                         const ChannelReader& read) {
  std::vector<int64_t> addends;
  std::vector<int64_t> amounts;
  std::vector<int64_t> zero_points;
  for (const auto& [slope, intercept, zero_point] : lines) {
    if (!(slope > 0 && slope <= 1) || slope != std::ldexp(1, std::ilogb(slope)))
      return std::nullopt;
    const double addend = std::floor(intercept / slope);
    if (std::abs(addend) + double(sum.range().magnitude()) + std::abs(double(zero_point)) >
        INT32_MAX)
      return std::nullopt;
    addends.push_back(int64_t(addend));
    amounts.push_back(std::min(-std::ilogb(slope), 31));
    zero_points.push_back(zero_point);
  }
  // Upstream's cores shift by a lane only so far.
  std::vector<Lane> steps;
  const int64_t most = capabilities_of(target).shifts_by_lane.highest;
  while (std::ranges::max(amounts) > 0) {
    std::vector<int64_t> now;
    for (int64_t& left : amounts) left -= now.emplace_back(std::min(left, most));
    steps.push_back(read(now));
  }
  const auto shifted = [&](Lane x) {
    for (const Lane& step : steps) x = x >> step;
    return x;
  };
  Lane y = sum + read(addends);
  if (halves_to_even && !steps.empty()) y = y + nudge_to_even(shifted(y), steps[0]);
  return clamp(shifted(y) + read(zero_points), int32_t(limits.lo), int32_t(limits.hi));
}

// The sum is first clamped to where the line is within the limits. The line less their middle, with
// 23 bits after the point, then fits a lane, and whatever wraps on the way there does no harm. At
// that point a slope of 1/1000 has only 13 bits, so what they miss is multiplied too, by the sum's
// leading bits.
std::optional<Lane> requantise_by_multiplying(const Lane& sum, const std::vector<Line>& lines,
                                              Interval limits, const ChannelReader& read) {
  constexpr int kLinePoint = 23;
  constexpr int kRestBits = 16;
  constexpr int kLeadingBits = 15;
  const auto middle = int32_t((limits.lo + limits.hi + 1) >> 1);
  std::vector<int64_t> least, most, factors, rests, addends;
  for (const Line& line : lines) {
    double slope = line.slope;
    double intercept = line.intercept;
    if (!(slope > 0 && slope <= 0.5)) return std::nullopt;
    const auto sum_in_step = [&](int64_t result) {
      const double at = std::round((double(result) + 0.5 - line.intercept) / line.slope);
      return int64_t(std::clamp(at, double(sum.range().lo), double(sum.range().hi)));
    };
    least.push_back(sum_in_step(limits.lo));
    most.push_back(sum_in_step(limits.hi));
    if (least.back() == most.back()) {  // No sum moves it off one limit.
      intercept = std::clamp(std::floor(intercept + slope * double(least.back())),
                             double(limits.lo), double(limits.hi));
      slope = 0;
    }
    const double factor = std::ldexp(slope, kLinePoint);
    factors.push_back(int64_t(std::floor(factor + 0.5)));
    rests.push_back(std::llround(std::ldexp(factor - double(factors.back()), kRestBits)));
    addends.push_back(int32_t(int64_t(std::floor(std::ldexp(intercept - middle, kLinePoint)))));
  }
  const auto reach = uint64_t(std::max(-std::ranges::min(least), std::ranges::max(most)));
  const int dropped = std::max(int(std::bit_width(reach)) - kLeadingBits, 0);

  const Lane near = clamp(sum, read(least), read(most));
  const Lane rest = ((near >> dropped) * read(rests)) >> (kRestBits - dropped);
  const Lane line = near * read(factors) + rest + read(addends);
  return ((line >> kLinePoint) + middle).within(limits);
}

}  // namespace vtakit::ops
