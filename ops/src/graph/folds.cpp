#include "graph/folds.hpp"

#include <bit>

namespace vtakit::ops {
namespace {

// What load() can give for x.
Range loaded_range(const Tensor& x) {
  if (size_of(x.type()) < 4) return Range::of(x.type());
  return either(Range::of(Graph::of(x).bounds(x)), {-1, 1});
}

}  // namespace

// Values that are too wide for a lane to hold their sum are added limb by limb.
Wide add_up(LaneNode& node, const Tensor& x, Blocking blocking,
            const std::map<size_t, Axis>& windows) {
  const int64_t taps = count_taps(windows);
  const Range each = loaded_range(x);
  const Range total = each.summed(taps);
  const int bits = 31 - int(std::bit_width(uint64_t(taps)));
  const size_t count = total.fits(DType::Int32) ? 1 : limbs_for(each, bits);
  const auto step = [&](std::vector<Lane> sums, const Wide& value, const Lane& /*taps_left*/) {
    std::ranges::transform(sums, value.limbs(bits, count), sums.begin(), std::plus());
    return sums;
  };
  const std::vector<Lane> sums = node.fold(
      x, blocking, windows, {std::vector<int32_t>(count), std::vector<Interval>(count), step});
  return Wide::of_limbs(sums, bits).within(total);
}

Wide find_extreme(LaneNode& node, AluOp op, const Tensor& x, Blocking blocking,
                  const std::map<size_t, Axis>& windows) {
  const Range each = loaded_range(x);
  if (each.fits(DType::Int32)) {
    const Interval range = each.mantissas(DType::Int32, 0);
    const auto step = [op](const std::vector<Lane>& best, const Wide& value,
                           const Lane& /*taps_left*/) {
      return std::vector{Formula::apply(op, best[0], value.lane())};
    };
    return node.fold(x, blocking, windows,
                     {{int32_t(op == AluOp::Min ? range.hi : range.lo)}, {range}, step})[0];
  }
  // An int64, in three limbs. It starts beyond every value, and moves to each that is better.
  constexpr int kBits = 24;
  static constexpr Interval kLimb{-(1 << kBits), 1 << kBits};
  const auto step = [op](std::vector<Lane> best, const Wide& value, const Lane& /*taps_left*/) {
    std::vector<Lane> gaps = value.limbs(kBits, best.size());
    for (size_t i = 0; i < best.size(); ++i)
      gaps[i] = (gaps[i] - best[i]).within({2 * kLimb.lo, 2 * kLimb.hi});
    const Lane above = Wide::of_limbs(gaps, kBits).sign();
    const Lane is_better = max(op == AluOp::Max ? above : -above, 0);
    for (size_t i = 0; i < best.size(); ++i) best[i] = best[i] + gaps[i] * is_better;
    return best;
  };
  const int32_t beyond = op == AluOp::Min ? 1 << 16 : -(1 << 16);
  return Wide::of_limbs(
             node.fold(x, blocking, windows, {{0, 0, beyond}, {kLimb, kLimb, kLimb}, step}), kBits)
      .within(each);
}

Tensor write_like(const Tensor& x, LaneNode& node, const Wide& value) {
  Tensor result = node.write(value, x.type()).with_iwl(x.iwl());
  Graph::of(x).describe(result, Graph::of(x).range(x));
  return result;
}

Tensor counting(Graph& graph, const Shape& shape, int32_t first, int32_t step) {
  std::vector<int32_t> numbers(size_t(count_values(shape)));
  std::ranges::generate(numbers, [&] { return std::exchange(first, first + step); });
  const DType type = numbers.size() <= INT16_MAX ? DType::Int16 : DType::Int32;
  return graph.constant(quantize({numbers, shape}, type, 1));
}

}  // namespace vtakit::ops
