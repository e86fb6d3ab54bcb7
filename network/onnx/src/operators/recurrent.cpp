// LSTM and GRU. Quantisers leave their weights in floats, which the operators round themselves.

#include "vtakit/ops/recurrent.hpp"

#include <array>

#include "operators/products.hpp"

namespace vtakit::onnx {
namespace {

// The operands, as ONNX numbers them.
constexpr size_t kInputWeights = 1;
constexpr size_t kStateWeights = 2;
constexpr size_t kBiases = 3;
constexpr size_t kLengths = 4;
constexpr size_t kFirstHidden = 5;
constexpr size_t kFirstCell = 6;
constexpr size_t kPeepholes = 7;

// For an input of the model that comes in floats: from -32 to 32.
constexpr Format kFloatSequence{DType::Int16, 0x1p-10};

void require_plain_recurrence(const Call& call, size_t directions) {
  const Node& node = call.node;
  if (call.has(kPeepholes)) refuse("peepholes are not supported");
  if (node.has("clip")) refuse("a clip is not supported");
  if (node.integer("input_forget", 0) != 0) refuse("input_forget is not supported");
  std::vector<std::string> usual;
  for (size_t i = 0; i < directions; ++i) {
    usual.insert(usual.end(), {"Sigmoid", "Tanh"});
    if (node.op == "LSTM") usual.emplace_back("Tanh");
  }
  if (node.has("activations") && node.attributes.at("activations").texts != usual) {
    refuse("only the default activations are supported");
  }
}

// A parameter of each direction, in floats.
class Parameter {
 public:
  Parameter(const Call& call, size_t index, std::string_view what, const Shape& shape)
      : shape_(shape.begin() + 1, shape.end()) {
    const Constant& given = call.constant(index, what);
    if (given.shape() != shape) {
      refuse("its {} are {}, not {}", what, ops::to_string(given.shape()), ops::to_string(shape));
    }
    values_ = given.reals();
  }

  ops::View of(size_t direction) const {
    return {values_.data() + direction * size_t(volume(shape_)), DType::Float64, shape_};
  }
  // The biases are those of the input and then those of the state.
  ops::View half_of(size_t direction, size_t half) const {
    const int64_t length = shape_[0] / 2;
    return {values_.data() + (2 * direction + half) * size_t(length), DType::Float64, {length}};
  }

 private:
  Shape shape_;
  std::vector<double> values_;
};

// Exchanges the first two of three axes, if the node has the batch first.
Activation swap_for_layout(Call& call, const Activation& x) {
  return call.node.integer("layout", 0) != 0 ? call.builder.transposed(x, {1, 0, 2}) : x;
}

// [directions, batch, H] in fixed point. None stands for zeros, which exporters like to spell out.
std::optional<ops::Tensor> first_states(Call& call, size_t index, const Shape& shape) {
  if (!call.has(index)) return std::nullopt;
  const Activation x = swap_for_layout(call, call.floats(index));
  if (x.shape() != shape) refuse("its first states do not suit its input and weights");
  if (call.is_constant(index)) {
    const std::vector<double> values = call.constant(index, "first states").reals();
    if (std::ranges::count(values, 0.0) == std::ssize(values)) return std::nullopt;
  }
  const Format format{DType::Int32, 0x1p-15};
  return x.arrangement.apply(call.builder.compute(x, format)).with_iwl(16);
}

void recurrent_layer(Call& call) {
  const bool is_lstm = call.node.op == "LSTM";
  const std::string direction = call.node.text("direction", "forward");
  if (direction != "forward" && direction != "reverse" && direction != "bidirectional") {
    refuse("its direction is '{}'", direction);
  }
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  require_plain_recurrence(call, size_t(directions));
  if (call.shape(0).size() != 3 || call.shape(kStateWeights).size() != 3) {
    refuse("its input and weights must have three axes");
  }

  Builder& builder = call.builder;
  Activation& given = call.floats(0);
  if (const auto* input = std::get_if<FloatInput>(&given.formula)) {
    builder.limit_input(*input, kFloatSequence.reach() * kFloatSequence.scale);
    given.formula = Sum{{Quantised(builder.compute(given, kFloatSequence), kFloatSequence)}};
  }
  store_for_product(builder, given);
  Activation x = swap_for_layout(call, given);
  const int64_t steps = x.shape()[0];
  if (steps == 1 && builder.has_symbolic_axis()) {
    refuse(
        "its steps may be the input's symbolic axis, which would make each a sample of its own; "
        "give the whole shape with --shape, or in Python with load's shapes");
  }
  const int64_t batch = x.shape()[1];
  const int64_t features = x.shape()[2];
  const int64_t units = call.shape(kStateWeights)[2];
  const int64_t rows = (is_lstm ? 4 : 3) * units;
  require_within_limits({steps, directions, batch, rows});
  if (call.has(kLengths) &&
      call.constant(kLengths, "lengths").integers() != Shape(size_t(batch), steps)) {
    refuse("all its sequences must have the full length");
  }
  const Parameter input_weights(call, kInputWeights, "input weights", {directions, rows, features});
  const Parameter state_weights(call, kStateWeights, "state weights", {directions, rows, units});
  std::optional<Parameter> biases;
  if (call.has(kBiases)) biases.emplace(call, kBiases, "biases", Shape{directions, 2 * rows});

  const int64_t macs = steps * directions * batch * rows * (features + units);
  call.allowances.steps.spend(double(steps * directions));
  call.allowances.functions.spend(double(steps * directions * batch * rows) *
                                  spare_lane_factor(units));
  call.allowances.multiplies.spend(double(macs));
  const size_t layer = builder.begin_layer(call.node, uint64_t(macs));
  const Quantised data = builder.store_as_in_model(x);
  const auto hidden = first_states(call, kFirstHidden, {directions, batch, units});
  const auto cell = first_states(call, kFirstCell, {directions, batch, units});

  std::array<std::vector<ops::Tensor>, 3> results;  // Y, Y_h and Y_c, of each direction.
  for (int64_t i = 0; i < directions; ++i) {
    const auto own = [&](const std::optional<ops::Tensor>& states) {
      return states ? std::optional(reshape(slice(*states, 0, i, i + 1), {batch, units})) : states;
    };
    ops::Recurrence recurrence{
        .input_weights = input_weights.of(size_t(i)),
        .state_weights = state_weights.of(size_t(i)),
        .zero_point = int32_t(data.zero_point),
        .scale = data.scale,
        .hidden = own(hidden),
        .cell = own(cell),
        .reverse = i == 1 || direction == "reverse",
        .linear_before_reset = call.node.integer("linear_before_reset", 0) != 0};
    if (biases) {
      recurrence.input_bias = biases->half_of(size_t(i), 0);
      recurrence.state_bias = biases->half_of(size_t(i), 1);
    }
    const ops::RecurrentStates states =
        (is_lstm ? ops::lstm_layer : ops::gru_layer)(data.tensor, recurrence);
    results[0].push_back(reshape(states.all, {steps, 1, batch, units}));
    results[1].push_back(reshape(states.last, {1, batch, units}));
    if (states.cell) results[2].push_back(reshape(*states.cell, {1, batch, units}));
  }

  for (size_t i = 0; i < (is_lstm ? 3U : 2U); ++i) {
    if (!call.wants(i)) {
      call.give(Unknown{});
      continue;
    }
    const ops::Tensor joined = ops::concat(results.at(i), i == 0 ? 1 : 0);
    Quantised stored(joined, std::ldexp(1, -joined.fraction_bits()), 0);
    // Each step adds less than 1 to the cell.
    if (i == 2) {
      const double first = cell ? call.floats(kFirstCell).magnitude() : 0;
      stored.reach = std::min(stored.reach, (first + double(steps)) / stored.scale);
    }
    Activation result(stored, Lanes::Last);
    result.layer = layer;
    if (i != 0) result = swap_for_layout(call, result);
    if (i == 0 && call.node.integer("layout", 0) != 0)
      result = builder.transposed(result, {2, 0, 1, 3});
    call.give(std::move(result));
  }
}

}  // namespace

OperatorTable recurrent_operators() {
  return {{"LSTM", recurrent_layer}, {"GRU", recurrent_layer}};
}

}  // namespace vtakit::onnx
