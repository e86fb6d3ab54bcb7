// Softmax and layer normalisation. Each reduces its rows, works out a factor for each, and makes
// one more pass over the values. What divides or takes a root runs only once for a row.

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "operators/functions.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// With longer rows, a sum of 16-bit values could pass a lane.
constexpr int64_t kLongestRow = (1 << 15) - 1;

size_t axis_of_rows(std::string_view what, const Tensor& x, int64_t axis, DType widest) {
  const size_t along = parse_axis(axis, x.shape());
  require_within("the length of the axis", x.shape()[along], 1, kLongestRow);
  if (size_of(x.type()) > size_of(widest)) {
    refuse("{} takes values of at most {} bits; cast the {}", what, 8 * size_of(widest),
           name(x.type()));
  }
  return along;
}

// The mantissas of x, best with a row in each lane. Then a reduction takes whole elements, and a
// few of those hold the factors of all rows. The copy has no bounds but its type's, so that they
// hold in spare lanes too.
Tensor with_rows_in_lanes(const Tensor& x, size_t axis) {
  Graph& graph = Graph::of(x);
  RepackOp op{std::vector<size_t>(x.rank()), axis};
  std::iota(op.order.begin(), op.order.end(), 0);
  Tensor copy = graph.result(x.type(), x.shape());
  graph.add({std::move(op),
             {{graph.id_of(x), {.shape = x.shape()}}},
             {{graph.id_of(copy), {.shape = x.shape()}}}});
  return copy;
}

Tensor reduce_rows(Reduction what, const Tensor& x, size_t axis) {
  return reduce(what, x, {int64_t(axis)}, /*keep_axes=*/true);
}

// A node with one result, which is formula(node).
template <class Recipe>
Tensor lane_by_lane(const Tensor& like, DType type, Recipe formula) {
  LaneNode node(Graph::of(like), like.shape());
  Tensor result = node.write(formula(node), type);
  node.finish();
  return result;
}

// ---- Softmax ----

// A power from 0 to 1 has 16 bits after the point. It is stored less this, as an int16.
constexpr int32_t kPowerOffset = 1 << 15;

// e^(step x d) for d <= 0, to about 2^-13 of its value, in a quarter of exponential()'s steps.
Lane falling_power(const Lane& d, double step) {
  constexpr int kPoint = 15;
  constexpr double kVanished = 18;  // Halvings, after which nothing is left.
  constexpr std::array<double, 4> kPowerOfTwo{0.9999252, 0.6958335, 0.2260672, 0.0780245};

  double halvings = std::min(step * std::numbers::log2e, kVanished);  // For each step of d.
  const auto reach = int64_t(std::min(std::ceil(kVanished / halvings), 0x1p30));
  const int dropped = std::max(int(std::bit_width(uint64_t(reach))) - 18, 0);
  const Lane near = clamp(d, int32_t(-reach), 0) >> dropped;
  halvings = std::ldexp(halvings, dropped);

  const int bits = kPoint - std::ilogb(halvings);
  const Wide product = Wide(near) * Wide::nearest(std::ldexp(halvings, bits));
  const Lane exponent = product.shifted(bits - kPoint, Rounding::Down, {});
  const Lane fraction = low_bits(exponent, kPoint);
  Lane power;
  for (auto term = kPowerOfTwo.rbegin(); term != kPowerOfTwo.rend(); ++term) {
    power = (power * fraction >> kPoint) + int32_t(std::lround(std::ldexp(*term, kPoint + 1)));
  }
  const Lane twice = (power << 1) >> clamp(-(exponent >> kPoint), 0, 31);
  return min((twice + 1) >> 1, UINT16_MAX).within({0, UINT16_MAX});
}

// The same int16, put together from its bytes. The extension has a table for each of those.
Tensor through_bytes(const Tensor& x) {
  const Tensor high =
      lane_by_lane(x, DType::Int8, [&](LaneNode& node) { return node.read_lane(x) >> 8; });
  const Tensor low =
      lane_by_lane(x, DType::UInt8, [&](LaneNode& node) { return node.read_lane(x); });
  return lane_by_lane(x, DType::Int16, [&](LaneNode& node) {
    const Lane shifted = node.read_lane(high) << 8;
    return shifted + node.read_lane(low);
  });
}

// Of each mantissa less the greatest of its row.
Tensor powers_of(const Tensor& x, size_t axis, double step) {
  const Tensor greatest = reduce_rows(Reduction::Max, x, axis);
  if (size_of(x.type()) > 1) {
    return lane_by_lane(x, DType::Int16, [&](LaneNode& node) {
      const Wide d = Wide(node.read_lane(x)) - node.read_lane(greatest);
      return falling_power(d.shifted(0, Rounding::Down, {31, true}), step) - kPowerOffset;
    });
  }
  // Subtracting takes a MUL, so each row's greatest is negated first. Both that and the difference
  // are moved to where they fit a byte.
  const int32_t top = plane_offset(x.type(), 0) - 1;
  const Tensor negated = lane_by_lane(
      greatest, DType::Int8, [&](LaneNode& node) { return top - node.read_lane(greatest); });
  const Tensor gaps = lane_by_lane(x, DType::Int8, [&](LaneNode& node) {
    const Lane value = node.read_lane(x);
    return value + node.read_lane(negated) + (INT8_MAX - top);
  });
  const Tensor powers = lane_by_lane(x, DType::Int16, [&](LaneNode& node) {
    return falling_power(node.read_lane(gaps) - INT8_MAX, step) - kPowerOffset;
  });
  return Graph::of(x).hardware().has_extension() ? through_bytes(powers) : powers;
}

// ---- Layer normalisation ----

// With `point` bits after the point, a normalised value is x x slope + intercept. Either term may
// wrap, since their sum fits a lane.
struct RowLines {
  Tensor slopes;
  Tensor intercepts;
};

// For a row of n values, (x - mean) / deviation = (n x - sum) / sqrt(n x squares - sum^2).
RowLines normalising_lines(const Tensor& x, size_t axis, double epsilon, int point) {
  constexpr int kEpsilonBits = 8;  // After the point. It is even, so that it has a root.
  const auto n = int32_t(x.shape()[axis]);
  const Tensor sums = reduce_rows(Reduction::Sum, x, axis);
  // The square of an int8 fits an int16, as does that of a uint8 with this taken off.
  const int32_t offset = x.type() == DType::UInt8 ? 1 << 15 : 0;
  const Tensor squares =
      reduce_rows(Reduction::Sum,
                  lane_by_lane(x, size_of(x.type()) == 1 ? DType::Int16 : DType::Int32,
                               [&](LaneNode& node) {
                                 const Lane value = node.read_lane(x);
                                 return value * value - offset;
                               }),
                  axis);

  LaneNode node(Graph::of(x), sums.shape());
  const Wide sum = node.read(sums).value;
  const Wide spread = (node.read(squares).value + Wide(offset * n)) * n - sum * sum;
  const Wide margin = Wide::nearest(std::max(std::ldexp(epsilon * n * n, kEpsilonBits), 1.0));
  const Floating factor = reciprocal_root((spread << kEpsilonBits) + margin);
  const auto times_factor = [&](const Wide& number) {
    const Lane amount = factor.fraction - (point + kEpsilonBits / 2);
    return node.write((number * factor.mantissa).shifted(amount, Rounding::Nearest, {}),
                      DType::Int32);
  };
  RowLines lines{times_factor(Wide(n)), times_factor(sum * -1)};
  node.finish();
  return lines;
}

// One for each value of a row.
std::vector<double> along_row(std::string_view what, const PerChannel& given, int64_t length) {
  if (given.values.size() != 1 && std::ssize(given.values) != length) {
    refuse("{} has {} values for an axis of {}", what, given.values.size(), length);
  }
  for (const double value : given.values) {
    if (!(std::abs(value) < 0x1p60)) refuse("{} has the value {}", what, value);
  }
  return given.values.size() == 1 ? std::vector(size_t(length), given.values[0]) : given.values;
}

// The numbers times 2^point, laid along an axis.
Lane read_numbers(LaneNode& node, const Tensor& x, size_t axis, const std::vector<double>& numbers,
                  int point) {
  Shape shape(x.rank(), 1);
  shape[axis] = std::ssize(numbers);
  const Array whole = quantize({numbers, shape}, DType::Int32, std::ldexp(1, point));
  if (const Interval seen = extremes(whole); seen.lo == seen.hi) return int32_t(seen.lo);
  const Tensor tensor = Graph::of(x).constant(whole);
  Graph::of(x).bound_by_values(tensor);
  return node.read(tensor).value.lane();
}

}  // namespace

Tensor softmax(const Tensor& x, int64_t axis, double scale, const Output& output) {
  const size_t along = axis_of_rows("softmax", x, axis, DType::Int32);
  const double step = std::ldexp(scale, -x.fraction_bits());
  if (!(scale > 0 && std::isfinite(scale))) refuse("the scale is {}; it must be above 0", scale);
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);
  NumberFormat format(graph, output,
                      {.range = {0, 1 - 0x1p-40, 1},
                       .usual_type = DType::Int16,
                       .is_fixed = true,
                       .rounds_to_nearest = true});
  format.allow_error();

  const Tensor powers = powers_of(with_rows_in_lanes(x, along), along, std::max(step, 0x1p-60));
  const Tensor sums = reduce_rows(Reduction::Sum, powers, along);

  // The reciprocal of a long row's sum is small, so it comes in two parts, each of which can
  // multiply a power within a lane.
  constexpr int kPoint = 30;
  constexpr int kRestBits = 7;
  LaneNode rows(graph, sums.shape());
  const Lane sum = rows.read_lane(sums) + int32_t(x.shape()[along]) * kPowerOffset;
  const Floating inverse = reciprocal(max(sum, kPowerOffset));
  const Lane factor = inverse.mantissa >> clamp(inverse.fraction - (kPoint + kRestBits), 0, 31);
  const Tensor leading = rows.write(factor >> kRestBits, DType::Int16);
  const Tensor rest = rows.write(low_bits(factor, kRestBits), DType::Int8);
  rows.finish();

  LaneNode node(graph, x.shape());
  const Lane power = node.read_lane(powers) + kPowerOffset;
  const Lane fine = node.read_lane(rest) * power >> kRestBits;
  const Lane share = node.read_lane(leading) * power + fine;
  const Lane below_one = min(share, (1 << kPoint) - 1).within({0, (1 << kPoint) - 1});
  Tensor result = format.write(node, format.convert(below_one, kPoint));
  node.finish();
  return result;
}

Tensor layer_norm(const Tensor& x, const LayerNorm& norm, const Output& output) {
  const size_t axis = axis_of_rows("layer_norm", x, norm.axis, DType::Int16);
  const int64_t length = x.shape()[axis];
  const std::vector<double> gains = along_row("the gain", norm.gain, length);
  const std::vector<double> biases = along_row("the bias", norm.bias, length);
  if (!(norm.epsilon >= 0 && std::isfinite(norm.epsilon))) {
    refuse("the epsilon is {}; it must be 0 or more", norm.epsilon);
  }
  const double epsilon = std::ldexp(norm.epsilon, 2 * x.fraction_bits());
  if (epsilon > 0x1p64) refuse("the epsilon is {}, which dwarfs every variance", norm.epsilon);
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);

  // No normalised value reaches the root of the length.
  const double reach = std::sqrt(double(length));
  const double largest_gain = greatest_magnitude({gains, {length}});
  const double most = reach * largest_gain + greatest_magnitude({biases, {length}});
  NumberFormat format(graph, output,
                      {.range = {-most, most, std::max(largest_gain, most / reach)},
                       .usual_type = DType::Int16,
                       .is_fixed = true,
                       .rounds_to_nearest = true});
  const int point = 29 - std::ilogb(reach);
  const Tensor values = with_rows_in_lanes(x, axis);
  const RowLines lines = normalising_lines(values, axis, epsilon, point);

  // The normalised value keeps 15 bits, which leaves as many for the gain.
  constexpr int kDropped = 15;
  const int result_point = 29 - std::ilogb(std::max(most, 0x1p-60));
  LaneNode node(graph, x.shape());
  const Lane scaled = node.read_lane(values) * node.read_lane(lines.slopes);
  const Lane line = scaled + node.read_lane(lines.intercepts);
  const Lane normal = ((line >> (kDropped - 1)) + 1) >> 1;
  const Lane gained = normal * read_numbers(node, x, axis, gains, result_point - point + kDropped);
  const Lane y = gained + read_numbers(node, x, axis, biases, result_point);
  constexpr int32_t kBound = 3 << 29;
  Tensor result = format.write(node, format.convert(y.within({-kBound, kBound}), result_point));
  node.finish();
  return result;
}

}  // namespace vtakit::ops
