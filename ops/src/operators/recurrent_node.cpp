// Each row of weights is rounded with a scale that is a power of two. The input's share of a gate
// and the state's then add up, and come to the sigmoid's format, with shifts alone.

#include "operators/recurrent_node.hpp"

#include <cmath>
#include <numeric>

#include "graph/graph.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {
namespace {

constexpr double kLargestArgument = 1 << 14;
constexpr int64_t kMostFeatures = 1 << 14;
constexpr int kFinestPoint = 40;

// The most bits after the point with which `magnitude` stays below 2^bits.
int point_for(double magnitude, int bits) {
  return magnitude == 0 ? kFinestPoint : std::min(bits - 1 - std::ilogb(magnitude), kFinestPoint);
}

std::vector<double> reals_of(const View& floats, double factor = 1) {
  const Array copy(floats);
  std::vector<double> reals;
  with_type(copy.type(), [&]<class T>(T) {
    for (const T value : copy.values<T>()) reals.push_back(double(value) * factor);
  });
  return reals;
}

// The weights of one gate of one unit, for each step of the operand's mantissa.
class WeightRow {
 public:
  WeightRow(const std::vector<double>& all, int64_t row, int64_t length)
      : weights_(std::span(all).subspan(size_t(row * length), size_t(length))) {}

  // The most that a product can be, for operands of up to `reach`.
  double bound(double reach) const {
    const auto add = [](double sum, double weight) { return sum + std::abs(weight); };
    return reach * std::accumulate(weights_.begin(), weights_.end(), 0.0, add);
  }

  // Rounds the weights with at most `finest` bits after the point, and says how many. One bit more
  // than the greatest weight allows is often better for the row as a whole.
  int round_into(std::span<int8_t> integers, int finest) const {
    const double peak = std::abs(std::ranges::max(weights_, {}, [](double w) { return w * w; }));
    int point = std::min(point_for(peak, 7), finest);
    if (point < finest && squared_error(point + 1) < squared_error(point)) ++point;
    const double scale = std::ldexp(1, point);
    std::ranges::transform(weights_, integers.begin(), [&](double w) { return byte(w * scale); });
    return point;
  }

 private:
  static int8_t byte(double value) {
    return int8_t(std::clamp<double>(std::round(value), INT8_MIN, INT8_MAX));
  }

  double squared_error(int point) const {
    const double scale = std::ldexp(1, point);
    double sum = 0;
    for (const double weight : weights_) sum += std::pow(weight - byte(weight * scale) / scale, 2);
    return sum;
  }

  std::span<const double> weights_;
};

// The layer's parameters as integers. Each gate has whole blocks of rows, and the spare ones are 0.
class RoundedLayer {
 public:
  RoundedLayer(const Tensor& x, const Recurrence& layer, CellKind kind)
      : x_(x),
        layer_(layer),
        graph_(Graph::of(x)),
        cell_{.kind = kind, .reverse = layer.reverse},
        gates_(gates_of(kind)),
        features_(x.shape()[2]),
        units_(layer.state_weights.shape[1]),
        padded_(ceil_div(units_, graph_.config().block()) * graph_.config().block()),
        share_type_(size_of(x.type()) == 1 ? DType::Int16 : DType::Int32),
        input_weights_(reals_of(layer.input_weights, std::ldexp(layer.scale, -x.fraction_bits()))),
        state_weights_(reals_of(layer.state_weights, std::ldexp(1, -kByteStatePoint))),
        input_bias_(bias_or_zeros(layer.input_bias)),
        state_bias_(bias_or_zeros(layer.state_bias)) {
    const Interval known = graph_.bounds(x);
    reach_ = std::max(double(known.hi) - layer.zero_point, layer.zero_point - double(known.lo));
  }

  bool suits_node() const {
    if (!has_room_for_cell(graph_.hardware(), cell_.kind, padded_ / graph_.config().block())) {
      return false;
    }
    if (features_ > kMostFeatures || reach_ > UINT16_MAX) return false;
    for (int64_t row = 0; row < gates_ * units_; ++row) {
      const double bound = input_bound(row) + state_bound(row);
      if (std::isnan(bound) || bound >= kLargestArgument) return false;
    }
    return true;
  }

  RecurrentStates add() && {
    const int64_t steps = x_.shape()[0];
    const int64_t batch = x_.shape()[1];
    add_input(add_shares(), {steps, batch, gates_, padded_});
    add_state_constants();

    const Shape state{1, batch, 1, units_};
    if (layer_.hidden) {
      cell_.has_first_hidden = true;
      add_input(cast(*layer_.hidden, DType::Int16, kHiddenPoint), state);
    }
    auto cell_bound = double(steps);  // Each step adds at most 1.
    if (layer_.cell) {
      cell_.has_first_cell = true;
      const Tensor first = cast(cast(*layer_.cell, DType::Int32, 15), DType::Int32, kCellPoint);
      cell_bound += graph_.range(first).magnitude();
      add_input(first, state);
    }
    cell_.has_long_cell = point_for(cell_bound + 1, 31) < kCellPoint + kGatePoint;

    const auto add_hidden = [&](const Shape& shape, const Shape& on_axes) {
      return add_output(DType::Int16, shape, on_axes).with_iwl(15 - kHiddenPoint);
    };
    RecurrentStates states{add_hidden({steps, batch, units_}, {steps, batch, 1, units_}),
                           add_hidden({batch, units_}, state)};
    add_scratch({2, batch, 1, units_});
    add_scratch({1, batch, gates_, padded_});
    if (cell_.kind == CellKind::Lstm) {
      states.cell = add_output(DType::Int32, {batch, units_}, state).with_iwl(31 - kCellPoint);
      graph_.describe(*states.cell, {-cell_bound, cell_bound});
    }
    graph_.add({RecurrentOp{cell_}, inputs_, outputs_});
    if (states.cell) states.cell = cast(*states.cell, DType::Int32, 15);
    return states;
  }

 private:
  static Tensor cast(const Tensor& tensor, DType type, int point) {
    return elementwise(Unary::Cast, tensor, {type, value_bits(type) - point, Rounding::Nearest});
  }

  std::vector<double> bias_or_zeros(const std::optional<View>& bias) const {
    return bias ? reals_of(*bias) : std::vector<double>(size_t(gates_ * units_));
  }

  // ---- Rows, as the layer numbers them ----

  size_t padded_row(int64_t row) const { return size_t(row / units_ * padded_ + row % units_); }
  bool takes_tanh(int64_t row) const { return row / units_ == gates_ - 1; }
  // Whether the reset gate multiplies its state's product, which then keeps its own bias.
  bool is_recalled(int64_t row) const { return cell_.kind == CellKind::Gru && takes_tanh(row); }
  int argument_point(int64_t row) const { return kArgumentPoint + (takes_tanh(row) ? 1 : 0); }

  double input_bound(int64_t row) const {
    return WeightRow(input_weights_, row, features_).bound(reach_) +
           std::abs(input_bias_[size_t(row)]);
  }
  double state_bound(int64_t row) const {
    return WeightRow(state_weights_, row, units_).bound(1 << kByteStatePoint) +
           std::abs(state_bias_[size_t(row)]);
  }

  // ---- Rounding ----

  // The input's product for all steps, with the biases, less as many low bits as its type needs.
  Tensor add_shares() {
    // A bias may be about as large as the product of a few hundred weights.
    const int bias_bits = share_type_ == DType::Int16 ? 21 : 29;
    Array weights(DType::Int8, {gates_ * padded_, features_});
    Array biases(DType::Int32, {gates_ * padded_});
    double bound = 0;
    for (int64_t row = 0; row < gates_ * units_; ++row) {
      double bias = input_bias_[size_t(row)] + (is_recalled(row) ? 0 : state_bias_[size_t(row)]);
      bias += std::ldexp(0.5, -argument_point(row));  // The last shift then rounds to the nearest.
      const auto integers =
          weights.values<int8_t>().subspan(padded_row(row) * size_t(features_), size_t(features_));
      const int point = WeightRow(input_weights_, row, features_)
                            .round_into(integers, point_for(std::abs(bias), bias_bits));
      share_points_.push_back(point);
      const auto whole_bias = int32_t(std::lround(std::ldexp(bias, point)));
      biases.values<int32_t>()[padded_row(row)] = whole_bias;
      double most = std::abs(whole_bias);
      for (const int8_t weight : integers) most += std::abs(weight) * reach_;
      bound = std::max(bound, most);
    }

    int32_t offsets = 0;
    for (int plane = 0; plane + 1 < size_of(share_type_); ++plane) {
      offsets += plane_offset(share_type_, plane) << 8 * plane;
    }
    int dropped = 0;
    while (std::ldexp(bound, -dropped) + offsets + 1 > double(highest(share_type_))) ++dropped;
    for (int& point : share_points_) point -= dropped;
    for (int32_t& bias : biases.values<int32_t>()) {
      bias += int32_t(std::ldexp(offsets + 0.5, dropped));
    }
    return matmul(x_.with_iwl(std::nullopt), graph_.constant(std::move(weights)),
                  {.output = {.type = share_type_, .overflow = Overflow::Wrap},
                   .bias = graph_.constant(std::move(biases)),
                   .shift = dropped,
                   .zero_point = layer_.zero_point},
                  Transpose::B);
  }

  void add_state_constants() {
    const int64_t rows = gates_ * units_;
    cell_.recalled_point = kArgumentPoint + 1;
    for (int64_t row = rows - units_; row < rows && is_recalled(row); ++row) {
      cell_.recalled_point =
          std::min(cell_.recalled_point, point_for(state_bound(row), 30 - kGatePoint));
    }

    Array weights(DType::Int8, {gates_ * padded_, units_});
    Array shifts(DType::Int8, {2, 1, gates_, padded_});
    Array recalled_bias(DType::Int32, {1, 1, 1, units_});
    const auto share_shifts = shifts.values<int8_t>().first(size_t(gates_ * padded_));
    const auto sum_shifts = shifts.values<int8_t>().last(size_t(gates_ * padded_));
    for (int64_t row = 0; row < rows; ++row) {
      const size_t at = padded_row(row);
      // Rounding may double a small weight, and the sum must still fit.
      const int finest = point_for(input_bound(row) + state_bound(row) + 1, 29);
      const int point =
          WeightRow(state_weights_, row, units_)
              .round_into(weights.values<int8_t>().subspan(at * size_t(units_)), finest);
      const int share_point = share_points_[size_t(row)];
      if (is_recalled(row)) {
        share_shifts[at] = int8_t(share_point - argument_point(row));
        sum_shifts[at] = int8_t(point - cell_.recalled_point);
        recalled_bias.values<int32_t>()[size_t(row % units_)] =
            int32_t(std::ceil(std::ldexp(state_bias_[size_t(row)], cell_.recalled_point)));
      } else {
        share_shifts[at] = int8_t(share_point - point);
        sum_shifts[at] = int8_t(point - argument_point(row));
      }
    }
    for (int64_t gate = 0; gate < 2 * gates_; ++gate) {
      const auto own = shifts.values<int8_t>().subspan(size_t(gate * padded_), size_t(units_));
      const bool is_common = std::ranges::count(own, own[0]) == units_;
      cell_.common_shifts.push_back(is_common ? std::optional<int>(own[0]) : std::nullopt);
    }

    add_constant(std::move(weights), {.memory = Memory::Wgt, .blocking = {0, 1}});
    add_constant(std::move(shifts), {.blocking = kCellBlocking, .repeats = true});
    if (cell_.kind == CellKind::Gru) {
      add_constant(std::move(recalled_bias),
                   {.memory = Memory::Acc, .blocking = kCellBlocking, .repeats = true});
    }
  }

  // ---- Ports ----

  static constexpr Blocking kCellBlocking{kCellBatch, kCellUnit};

  void add_input(const Tensor& tensor, const Shape& on_axes) {
    inputs_.push_back({graph_.id_of(tensor), {Memory::Inp, on_axes, kCellBlocking}});
  }
  void add_constant(Array values, Layout layout) {
    layout.shape = values.shape();
    inputs_.push_back({graph_.id_of(graph_.constant(std::move(values))), std::move(layout)});
  }
  Tensor add_output(DType type, const Shape& shape, const Shape& on_axes) {
    Tensor tensor = graph_.result(type, shape);
    outputs_.push_back({graph_.id_of(tensor), {Memory::Inp, on_axes, kCellBlocking}});
    return tensor;
  }
  void add_scratch(const Shape& on_axes) {
    graph_.values[graph_.id_of(add_output(DType::Int8, on_axes, on_axes))].is_kept = false;
  }

  const Tensor& x_;
  const Recurrence& layer_;
  Graph& graph_;
  Cell cell_;
  int64_t gates_;
  int64_t features_;
  int64_t units_;
  int64_t padded_;  // The units, rounded up to whole blocks.
  DType share_type_;
  std::vector<double> input_weights_;
  std::vector<double> state_weights_;
  std::vector<double> input_bias_;
  std::vector<double> state_bias_;
  double reach_ = 0;               // Of the input's mantissas, from their zero point.
  std::vector<int> share_points_;  // The bits after the point, for each row.
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace

std::optional<RecurrentStates> add_recurrent_node(const Tensor& x, const Recurrence& layer,
                                                  CellKind kind) {
  if (!Graph::of(x).hardware().has_extension()) return std::nullopt;
  RoundedLayer rounded(x, layer, kind);
  if (!rounded.suits_node()) return std::nullopt;
  return std::move(rounded).add();
}

}  // namespace vtakit::ops
