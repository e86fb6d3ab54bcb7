// Arithmetic and activation functions.

#include <numbers>

#include "operators/arithmetic.hpp"
#include "operators/folding.hpp"

namespace vtakit::onnx {
namespace {

void give_in_layer(Call& call, size_t layer, Activation result) {
  result.layer = layer;
  call.give(std::move(result));
}

// ---- Two operands ----

// Gives operate(x, other), where x is the operand at `index`, and not constant.
template <class Operate>
void give_binary(Call& call, size_t index, Operate operate) {
  if (call.count() != 2) refuse("it must have two operands");
  Activation& x = call.floats(index);
  const auto* constant = std::get_if<Constant>(&call.value(1 - index));
  const size_t layer = constant != nullptr && folds_into(x, *constant)
                           ? call.builder.continue_layer(x, call.node)
                           : call.builder.begin_layer(call.node);
  give_in_layer(call, layer,
                constant != nullptr ? operate(x, *constant) : operate(x, call.floats(1 - index)));
}

void add_or_subtract(Call& call) {
  if (call.has_only_constants() && call.node.op != "Sum") return fold_binary(call);
  const double sign = call.node.op == "Sub" ? -1 : 1;
  const bool swaps = call.is_constant(0);
  give_binary(call, swaps ? 1 : 0, [&](Activation& x, auto& other) {
    const Activation sum = add(call.builder, x, other, sign);
    return swaps ? linear(call.builder, sum, sign, 0) : sum;
  });
}

void mul(Call& call) {
  if (call.has_only_constants()) return fold_binary(call);
  give_binary(call, call.is_constant(0) ? 1 : 0,
              [&](Activation& x, auto& other) { return multiply(call.builder, x, other); });
}

void divide(Call& call) {
  if (call.has_only_constants()) return fold_binary(call);
  const Constant& divisor = call.constant(1, "divisor");
  const Constant factor = Constant::generate(DType::Float64, divisor.shape(),
                                             [&](int64_t i) { return 1 / divisor.real(i); });
  give_binary(call, 0, [&](Activation& x, auto&) { return multiply(call.builder, x, factor); });
}

void batch_normalization(Call& call) {
  if (call.node.integer("training_mode", 0) != 0) refuse("training is not supported");
  const double epsilon = call.node.real("epsilon", 1e-5);
  Activation& x = call.floats(0);
  if (x.shape().size() < 2) refuse("its input has no channels");
  const int64_t channels = x.shape()[1];
  const auto parameter = [&](size_t index) {
    const Constant& values = call.constant(index, "parameters");
    if (values.size() != channels) refuse("its parameters do not suit {} channels", channels);
    return values;
  };
  const Constant gain = parameter(1);
  const Constant bias = parameter(2);
  const Constant mean = parameter(3);
  const Constant variance = parameter(4);
  const Shape shape = with_extent(Shape(x.shape().size() - 1, 1), 0, channels);
  const Constant factor = Constant::generate(DType::Float64, shape, [&](int64_t i) {
    return gain.real(i) / std::sqrt(variance.real(i) + epsilon);
  });
  const Constant addend = Constant::generate(DType::Float64, shape, [&](int64_t i) {
    return bias.real(i) - mean.real(i) * factor.real(i);
  });
  const size_t layer = call.builder.continue_layer(x, call.node);
  Activation scaled = multiply(call.builder, x, factor);
  scaled.layer = layer;
  give_in_layer(call, layer, add(call.builder, scaled, addend));
}

// ---- Activation functions ----

void give_clipped(Call& call, const Clip& clip) {
  const Activation& x = call.activation(0);
  const size_t layer = call.builder.continue_layer(x, call.node);
  give_in_layer(call, layer, clipped(call.builder, x, clip));
}

void relu(Call& call) { give_clipped(call, {.least = 0}); }

void clip(Call& call) {
  Clip bounds;
  if (call.has(1)) bounds.least = call.number(1, "minimum");
  if (call.has(2)) bounds.most = call.number(2, "maximum");
  give_clipped(call, bounds);
}

// max(x, 0) + slope x min(x, 0)
void give_rectified(Call& call, const Constant& slope) {
  Builder& builder = call.builder;
  Activation& x = call.floats(0);
  if (broadcast(x.shape(), slope.shape()) != x.shape())
    refuse("its slope is larger than its input");
  const size_t layer = builder.continue_layer(x, call.node);
  const Quantised stored = builder.store(x);
  const auto side = [&](ops::Binary op) {
    Activation half = x.with(Sum{{stored.with(elementwise(op, stored.tensor, stored.zero_point))}});
    if (half.lanes == Lanes::Any) half.lanes = Lanes::Second;
    half.layer = layer;
    return half;
  };
  Activation above = side(ops::Binary::Max);
  if (slope.size() == 1) {  // Then it is also slope x x + (1 - slope) x max(x, 0), in fewer steps.
    Sum sum{{stored, builder.store(above)}};
    sum.terms[0].scale *= slope.real(0);
    sum.terms[1].scale *= 1 - slope.real(0);
    return give_in_layer(call, layer, above.with(sum));
  }
  Activation below = side(ops::Binary::Min);
  below = multiply(builder, below, slope);
  give_in_layer(call, layer, add(builder, above, below));
}

void leaky_relu(Call& call) {
  const double alpha = call.node.real("alpha", 0.01);
  give_rectified(call, Constant::generate(DType::Float64, {}, [&](int64_t) { return alpha; }));
}

void prelu(Call& call) { give_rectified(call, call.constant(1, "slope")); }

Activation hard_sigmoid_of(Builder& builder, const Activation& x, double alpha, double beta) {
  return clipped(builder, linear(builder, x, alpha, beta), {0, 1});
}

void hard_sigmoid(Call& call) {
  const double alpha = call.node.real("alpha", 0.2);
  const double beta = call.node.real("beta", 0.5);
  const Activation& x = call.floats(0);
  const size_t layer = call.builder.continue_layer(x, call.node);
  give_in_layer(call, layer, hard_sigmoid_of(call.builder, x, alpha, beta));
}

void hard_swish(Call& call) {
  Activation& x = call.floats(0);
  const size_t layer = call.builder.continue_layer(x, call.node);
  call.builder.store(x);
  Activation gate = hard_sigmoid_of(call.builder, x, 1.0 / 6, 0.5);
  gate.layer = layer;
  give_in_layer(call, layer, multiply(call.builder, x, gate));
}

// Sigmoid, Tanh or Erf.
Activation s_curve_of(Call& call, ops::Unary op, const Activation& operand, size_t layer) {
  // Past this, none changes in its 15 bits.
  constexpr double kFlat = 12;
  Builder& builder = call.builder;
  Activation x = clipped(builder, operand, {-kFlat, kFlat});
  x.layer = layer;
  if (x.lanes == Lanes::Any) x.lanes = Lanes::Second;
  // Even a small tensor takes the whole formula's instructions.
  constexpr double kLeastCounted = 1 << 14;
  call.allowances.functions.spend(std::max(x.lane_values(), kLeastCounted));

  // The argument gets 16 bits after the point, or more if it is small.
  const int whole_bits = std::ilogb(std::clamp(x.magnitude(), 0x1p-16, kFlat)) + 1;
  const int fraction = 16 - std::min(whole_bits, 0);
  const ops::Tensor argument =
      builder.compute(x, {DType::Int32, std::ldexp(1, -fraction)}).with_iwl(31 - fraction);
  // Near 0, a tanh is below its argument, and an erf below twice that.
  const int iwl =
      op == ops::Unary::Sigmoid ? 0 : std::min(whole_bits + (op == ops::Unary::Erf ? 1 : 0), 0);
  const ops::Tensor result = elementwise(op, argument, {DType::Int16, iwl});
  return x.with(Sum{{Quantised(result, std::ldexp(1, iwl - 15), 0)}});
}

template <ops::Unary op>
void s_curve(Call& call) {
  const Activation& x = call.floats(0);
  call.give(s_curve_of(call, op, x, call.builder.continue_layer(x, call.node)));
}

Activation power_of(Builder& builder, Activation& x, int exponent) {
  Activation result = x;
  for (int i = 1; i < exponent; ++i) result = multiply(builder, result, x);
  return result;
}

void power(Call& call) {
  const double exponent = call.number(1, "exponent");
  if (exponent != 1 && exponent != 2 && exponent != 3) refuse("its exponent must be 1, 2 or 3");
  Activation& x = call.floats(0);
  if (call.shape(1).size() > x.shape().size()) refuse("its exponent has more axes than its base");
  const size_t layer = call.builder.continue_layer(x, call.node);
  call.builder.store(x);
  give_in_layer(call, layer, power_of(call.builder, x, int(exponent)));
}

// x (1 + erf(x / sqrt 2)) / 2, or with tanh(sqrt(2 / pi) (x + 0.044715 x^3)) for that erf.
void gelu(Call& call) {
  using std::numbers::sqrt2;
  const std::string form = call.node.text("approximate", "none");
  if (form != "none" && form != "tanh") refuse("its approximation is '{}'", form);
  Builder& builder = call.builder;
  Activation& x = call.floats(0);
  const size_t layer = builder.continue_layer(x, call.node);
  builder.store(x);
  const Activation curve = [&] {
    if (form == "none") {
      return s_curve_of(call, ops::Unary::Erf, linear(builder, x, 1 / sqrt2, 0), layer);
    }
    constexpr double kFlat = 6;  // Only a bounded cube keeps its precision.
    Activation near = clipped(builder, x, {-kFlat, kFlat});
    builder.store(near);
    Activation cube = linear(builder, power_of(builder, near, 3), 0.044715, 0);
    const Activation argument =
        linear(builder, add(builder, near, cube), sqrt2 * std::numbers::inv_sqrtpi, 0);
    return s_curve_of(call, ops::Unary::Tanh, argument, layer);
  }();
  Activation gate = linear(builder, curve, 0.5, 0.5);
  give_in_layer(call, layer, multiply(builder, x, gate));
}

}  // namespace

OperatorTable elementwise_operators() {
  return {{"Add", add_or_subtract},
          {"Sum", add_or_subtract},
          {"Sub", add_or_subtract},
          {"Mul", mul},
          {"Div", divide},
          {"BatchNormalization", batch_normalization},
          {"Relu", relu},
          {"Clip", clip},
          {"LeakyRelu", leaky_relu},
          {"PRelu", prelu},
          {"HardSigmoid", hard_sigmoid},
          {"HardSwish", hard_swish},
          {"Sigmoid", s_curve<ops::Unary::Sigmoid>},
          {"Tanh", s_curve<ops::Unary::Tanh>},
          {"Erf", s_curve<ops::Unary::Erf>},
          {"Gelu", gelu},
          {"com.microsoft.Gelu", gelu},
          {"Pow", power}};
}

}  // namespace vtakit::onnx
