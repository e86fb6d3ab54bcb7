// The input's product is done for all steps at once. Where it can, one node then runs the steps
// (recurrent_node.hpp). Otherwise they are unrolled here: each takes one product of the state,
// whose weights stay on chip if they fit, and some element-wise operators.

#include "vtakit/ops/recurrent.hpp"

#include <cmath>

#include "graph/graph.hpp"
#include "operators/recurrent_node.hpp"
#include "refuse.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {
namespace {

// Sums of products, and the cell. Each step adds less than 1 to that.
constexpr Output kWideState{DType::Int32, 16, Rounding::Nearest};
// What sigmoid and tanh are taken of. Neither changes past 16.
constexpr Output kGateArgument{DType::Int16, 4, Rounding::Nearest};
constexpr Output kUnitState{DType::Int16, 0, Rounding::Nearest};
// The state as a product takes it, since bytes multiply four times as fast.
constexpr Output kByteState{DType::Int8, 0, Rounding::Nearest};

// Some rows of float weights, and of their bias, on the device.
class GateWeights {
 public:
  GateWeights(Graph& graph, const View& weights, const std::optional<View>& bias, int64_t first,
              int64_t rows)
      : integers_(graph.constant(quantize_rows(rows_of(weights, first, rows), scales_))) {
    if (!bias) return;
    const View own = rows_of(*bias, first, rows);
    if (greatest_magnitude(own) >= 1 << 15) refuse("a bias is past 2^15");
    bias_ = graph.constant(quantize(own, DType::Int32, 1 << 15)).with_iwl(kWideState.iwl);
  }

  Tensor times(const Tensor& x, double scale = 1, int32_t zero_point = 0) const {
    // Rounded to float32's length, the scales make a shorter multiplication.
    std::vector<float> scales;
    for (const double own : scales_) scales.push_back(float(own * scale));
    return matmul(
        x, integers_,
        {.output = kWideState, .scale = scales, .offset = bias_, .zero_point = zero_point},
        Transpose::B);
  }

 private:
  static View rows_of(View all, int64_t first, int64_t rows) {
    all.data += first * all.strides[0];
    all.shape[0] = rows;
    return all;
  }

  static Array quantize_rows(const View& weights, std::vector<double>& scales) {
    constexpr double kLeastPeak = 0x1p-20;
    Array integers(DType::Int8, weights.shape);
    auto next = integers.bytes().begin();
    for (int64_t i = 0; i < weights.shape[0]; ++i) {
      const View row = rows_of(weights, i, 1);
      scales.push_back(std::max(greatest_magnitude(row), kLeastPeak) / INT8_MAX);
      next = std::ranges::copy(quantize(row, DType::Int8, 1 / scales.back()).bytes(), next).out;
    }
    return integers;
  }

  std::vector<double> scales_;
  Tensor integers_;
  std::optional<Tensor> bias_;
};

// What an LSTM and a GRU share.
class Unrolling {
 public:
  Unrolling(const Tensor& x, const Recurrence& layer, int64_t gates)
      : x_(x), layer_(layer), graph_(Graph::of(x)), gates_(gates) {
    if (x.rank() != 3 || layer.state_weights.shape.size() != 2) {
      refuse(
          "a recurrent layer takes [steps, batch, features] and matrices of weights, not {} and {}",
          to_string(x.shape()), to_string(layer.state_weights.shape));
    }
    require_within("the number of steps", x.shape()[0], 1, kMostRecurrentSteps);
    units_ = layer.state_weights.shape[1];
    require_floats("the input weights", layer.input_weights, {gates * units_, x.shape()[2]});
    require_floats("the state weights", layer.state_weights, {gates * units_, units_});
    if (layer.input_bias) require_floats("the input bias", *layer.input_bias, {gates * units_});
    if (layer.state_bias) require_floats("the state bias", *layer.state_bias, {gates * units_});
    if (layer.hidden) require_state(*layer.hidden);
    if (layer.cell) require_state(*layer.cell);
    if (layer.hidden) require_within_unit(*layer.hidden);
  }

  GateWeights state_weights(int64_t first_gate, int64_t gates) const {
    return {graph_, layer_.state_weights, layer_.state_bias, first_gate * units_, gates * units_};
  }

  // Some gates of a tensor [batch, gates x H].
  Tensor gates(const Tensor& all, int64_t first, int64_t count = 1) const {
    return slice(all, 1, first * units_, (first + count) * units_);
  }

  Tensor first_state(const std::optional<Tensor>& given, const Output& format) const {
    if (!given) return graph_.constant(Array(*format.type, state_shape())).with_iwl(format.iwl);
    return elementwise(Unary::Cast, *given, format);
  }

  // step(the input's share of the gates, the hidden state) gives the next hidden state.
  template <class Step>
  RecurrentStates run(Step step) const {
    const GateWeights weights(graph_, layer_.input_weights, layer_.input_bias, 0, gates_ * units_);
    const Tensor shares = weights.times(x_, layer_.scale, layer_.zero_point);
    const int64_t steps = x_.shape()[0];
    const int64_t batch = x_.shape()[1];
    Tensor hidden = first_state(layer_.hidden, kUnitState);
    std::vector<Tensor> all;
    for (int64_t done = 0; done < steps; ++done) {
      const int64_t t = layer_.reverse ? steps - 1 - done : done;
      hidden = step(reshape(slice(shares, 0, t, t + 1), {batch, -1}), hidden);
      all.push_back(reshape(hidden, {1, batch, units_}));
    }
    if (layer_.reverse) std::ranges::reverse(all);
    return {concat(all, 0), hidden};
  }

 private:
  Shape state_shape() const { return {x_.shape()[1], units_}; }

  void require_state(const Tensor& given) const {
    if (given.shape() == state_shape()) return;
    refuse("a first state is {}; it must be {}", to_string(given.shape()),
           to_string(state_shape()));
  }

  // A quantised 1 may lie a step beyond, which saturates without harm.
  void require_within_unit(const Tensor& hidden) const {
    constexpr double kLimit = 1 + 1.0 / 64;
    const int fraction = hidden.fraction_bits();
    const Interval known = graph_.bounds(hidden);
    const auto refuse_runs_with = [&](Interval outside) {
      graph_.check_after_run(
          hidden, {outside, fraction, "the first hidden state", "it must be from -1 to 1"});
    };
    const auto most = int64_t(std::ldexp(kLimit, std::min(fraction, 62)));
    if (known.hi > most) refuse_runs_with({most + 1, INT64_MAX});
    if (known.lo < -most) refuse_runs_with({INT64_MIN, -most - 1});
  }

  static void require_floats(std::string_view what, const View& values, const Shape& shape) {
    if (!is_integer(values.type) && values.shape == shape) return;
    refuse("{} must be floats of the shape {}, not {} {}", what, to_string(shape),
           name(values.type), to_string(values.shape));
  }

  const Tensor& x_;
  const Recurrence& layer_;
  Graph& graph_;
  int64_t gates_;
  int64_t units_ = 0;
};

Tensor gate_sigmoid(const Tensor& x) { return elementwise(Unary::Sigmoid, x, kUnitState); }
Tensor gate_tanh(const Tensor& x) { return elementwise(Unary::Tanh, x, kUnitState); }
Tensor as_bytes(const Tensor& state) { return elementwise(Unary::Cast, state, kByteState); }

}  // namespace

RecurrentStates lstm_layer(const Tensor& x, const Recurrence& layer) {
  const Graph::Attempt attempt(x);
  const Unrolling unrolling(x, layer, 4);
  if (auto states = add_recurrent_node(x, layer, CellKind::Lstm)) return *states;
  const GateWeights weights = unrolling.state_weights(0, 4);
  Tensor cell = unrolling.first_state(layer.cell, kWideState);
  RecurrentStates states = unrolling.run([&](const Tensor& share, const Tensor& hidden) {
    const Tensor sums =
        elementwise(Binary::Add, weights.times(as_bytes(hidden)), share, kGateArgument);
    const Tensor opened = gate_sigmoid(unrolling.gates(sums, 0, 3));
    const Tensor input = unrolling.gates(opened, 0);
    const Tensor output = unrolling.gates(opened, 1);
    const Tensor forget = unrolling.gates(opened, 2);
    const Tensor kept = elementwise(Binary::Mul, forget, cell, kWideState);
    const Tensor added =
        elementwise(Binary::Mul, gate_tanh(unrolling.gates(sums, 3)), input, kUnitState);
    cell = elementwise(Binary::Add, kept, added, kWideState);
    return elementwise(Binary::Mul, gate_tanh(elementwise(Unary::Cast, cell, kGateArgument)),
                       output, kUnitState);
  });
  states.cell = cell;
  return states;
}

RecurrentStates gru_layer(const Tensor& x, const Recurrence& layer) {
  if (layer.cell) refuse("a GRU has no cell");
  const Graph::Attempt attempt(x);
  const Unrolling unrolling(x, layer, 3);
  const CellKind kind = layer.linear_before_reset ? CellKind::Gru : CellKind::GruResetFirst;
  if (auto states = add_recurrent_node(x, layer, kind)) return *states;
  // Where the reset gate comes first, the third gate needs a product of its own.
  const GateWeights weights = unrolling.state_weights(0, layer.linear_before_reset ? 3 : 2);
  std::optional<GateWeights> later;
  if (!layer.linear_before_reset) later = unrolling.state_weights(2, 1);

  return unrolling.run([&](const Tensor& share, const Tensor& hidden) {
    const Tensor sums = weights.times(as_bytes(hidden));
    const Tensor opened = gate_sigmoid(elementwise(Binary::Add, unrolling.gates(sums, 0, 2),
                                                   unrolling.gates(share, 0, 2), kGateArgument));
    const Tensor update = unrolling.gates(opened, 0);
    const Tensor reset = unrolling.gates(opened, 1);
    const Tensor recalled =
        later ? later->times(elementwise(Binary::Mul, reset, hidden, kByteState))
              : elementwise(Binary::Mul, reset, unrolling.gates(sums, 2), kWideState);
    const Tensor fresh =
        gate_tanh(elementwise(Binary::Add, recalled, unrolling.gates(share, 2), kGateArgument));
    // (1 - update) x fresh + update x hidden
    const Tensor apart = elementwise(Binary::Sub, hidden, fresh, kWideState);
    return elementwise(Binary::Add, elementwise(Binary::Mul, update, apart, kWideState), fresh,
                       kUnitState);
  });
}

}  // namespace vtakit::ops
