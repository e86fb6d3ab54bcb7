// Softmax and LayerNormalization.

#include "operators/arithmetic.hpp"
#include "operators/products.hpp"

namespace vtakit::onnx {
namespace {

// A result gets so many bits, which the STORE of the extension can still requantise.
constexpr int kResultBits = 20;

// The stored values of x, in which the model's axes from `first` to `last` are one.
struct Rows {
  Rows(Call& call, Activation x, size_t first, size_t last)
      : like(std::move(x)), values(call.builder.store(like)) {
    constexpr double kLeastCounted = 1 << 14;  // Even a few values take all the instructions.
    call.allowances.functions.spend(std::max(like.lane_values(), kLeastCounted));
    const Arrangement& how = like.arrangement;
    if (first == last && how.is_permutation()) {
      values.tensor = ops::reshape(values.tensor, how.stored);
      axis = int64_t(how.order[first]);
      return;
    }
    Shape shape(like.shape().begin(), like.shape().begin() + ptrdiff_t(first));
    shape.push_back(-1);
    shape.insert(shape.end(), like.shape().begin() + ptrdiff_t(last) + 1, like.shape().end());
    like = Activation(call.builder.store_as_in_model(like), Lanes::Last);
    values.tensor = ops::reshape(call.builder.store(like).tensor, shape);
    axis = int64_t(first);
  }

  // `compute` takes the format for real values within `limits`.
  template <class Compute>
  Activation result(const Clip& limits, size_t layer, Compute compute) const {
    const int whole_bits = std::ilogb(std::max({-limits.least, limits.most, 0x1p-40})) + 1;
    const int fraction = kResultBits - whole_bits;
    const ops::Tensor tensor = compute(ops::Output{DType::Int32, 31 - fraction});
    Quantised stored(ops::reshape(tensor, like.device_shape), std::ldexp(1, -fraction), 0);
    stored.reach = 1 << kResultBits;
    Activation activation = like.with(Sum{{stored}});
    activation.clip = limits;
    activation.layer = layer;
    if (activation.lanes == Lanes::Any) activation.lanes = Lanes::Last;
    return activation;
  }

  Activation like;
  Quantised values;
  int64_t axis = 0;  // Of those.
};

// ---- Softmax ----

size_t softmax_axis(const Node& node, size_t rank) {
  const size_t axis = axis_within(node.integer("axis", -1), rank);
  if (node.integer("opset", kOldestOpset) < kOldestOpset && axis + 1 != rank) {
    refuse("before opset {}, only the last axis is supported", kOldestOpset);
  }
  return axis;
}

void last_softmax(Call& call) {
  Activation& x = call.floats(0);
  const size_t axis = softmax_axis(call.node, x.shape().size());
  call.builder.store(x);
  call.builder.add_host_layer(call.node.name, call.node.written_op);
  call.give(Probabilities{x, axis});
}

// A mask may hold the lowest float, beside which every other value would round to 0.
Activation within_reason(Builder& builder, const Activation& x) {
  constexpr double kLargestLogit = 1 << 14;
  if (x.magnitude() <= kLargestLogit) return x;
  return clipped(builder, x, {-kLargestLogit, kLargestLogit});
}

// A mask that has the same effect, and no value much below what would hide any of the logits.
Constant shallow_mask(const Constant& mask, size_t axis, double logits) {
  constexpr double kHidden = 16;  // e^-16 is lost in every format.
  const int64_t length = mask.shape()[axis];
  const int64_t stride = stride_of(mask.shape(), axis);
  const auto row_of = [&](int64_t i) { return size_t(i / stride / length * stride + i % stride); };
  std::vector<double> tops(size_t(mask.size() / length), -HUGE_VAL);
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (!(mask.real(i) < HUGE_VAL)) refuse("its mask has the value {}", mask.real(i));
    tops[row_of(i)] = std::max(tops[row_of(i)], mask.real(i));
  }
  return Constant::generate(DType::Float64, mask.shape(), [&](int64_t i) {
    const double top = tops[row_of(i)];
    return top == -HUGE_VAL ? 0 : std::max(mask.real(i) - top, -2 * logits - kHidden);
  });
}

// Its operand, or the sum of its two.
Activation logits_of(Call& call, size_t axis, size_t rank) {
  Builder& builder = call.builder;
  if (call.count() == 1) {
    const Activation& x = call.floats(0);
    return x.stored() != nullptr ? x : within_reason(builder, x);
  }
  const size_t mask = call.is_constant(0) ? 0 : 1;
  Activation x = within_reason(builder, call.floats(1 - mask));
  if (!call.is_constant(mask)) {
    Activation other = within_reason(builder, call.floats(mask));
    return add(builder, x, other);
  }
  const Constant& given = call.constant(mask, "mask");
  require_within_limits(given.shape());
  return add(builder, x,
             shallow_mask(given.reshaped(with_rank(given.shape(), rank)), axis, x.magnitude()));
}

void inner_softmax(Call& call) {
  Builder& builder = call.builder;
  const size_t rank = std::max(call.shape(0).size(), call.shape(call.count() - 1).size());
  const size_t axis = softmax_axis(call.node, rank);
  const size_t layer = builder.begin_layer(call.node);
  Activation x = logits_of(call, axis, rank);
  if (x.stored() == nullptr) {
    // It is the step that counts, however large the logits are.
    const Format format =
        x.magnitude() < 128 ? Format{DType::Int16, 0x1p-8} : Format{DType::Int32, 0x1p-12};
    x = x.with(Sum{{Quantised(builder.compute(x, format), format)}});
  }
  const Rows rows(call, x, axis, axis);
  call.give(rows.result({0, 1}, layer, [&](const ops::Output& output) {
    return ops::softmax(rows.values.tensor, rows.axis, rows.values.scale, output);
  }));
}

// ---- LayerNormalization ----

void layer_normalization(Call& call) {
  const double epsilon = call.node.real("epsilon", 1e-5);
  const Constant& gain = call.constant(1, "scale");
  Activation& x = call.floats(0);
  const Shape shape = x.shape();
  const size_t first = axis_within(call.node.integer("axis", -1), shape.size());
  const Shape row(shape.begin() + ptrdiff_t(first), shape.end());
  const auto along_row = [&](const Constant& values) {
    const Shape whole = with_rank(row, values.shape().size());
    if (broadcast(whole, values.shape()) != whole) {
      refuse("its parameters {} do not suit rows of {}", ops::to_string(values.shape()),
             ops::to_string(row));
    }
    return values.expanded(whole).reals();
  };
  ops::LayerNorm norm{.gain = along_row(gain)};
  if (call.has(2)) norm.bias = along_row(call.constant(2, "bias"));

  const size_t layer = call.builder.begin_layer(call.node);
  store_for_product(call.builder, x);
  const Rows rows(call, x, first, shape.size() - 1);
  norm.axis = rows.axis;
  norm.epsilon = epsilon / (rows.values.scale * rows.values.scale);
  const auto largest = [](const std::vector<double>& values) {
    return ops::greatest_magnitude({values, {std::ssize(values)}});
  };
  const double most =
      std::sqrt(double(volume(row))) * largest(norm.gain.values) + largest(norm.bias.values);
  if (!(most < 0x1p40)) refuse("its parameters are too large, or not finite");
  call.give(rows.result({-most, most}, layer, [&](const ops::Output& output) {
    return ops::layer_norm(rows.values.tensor, norm, output);
  }));
}

}  // namespace

OperatorTable normalising_operators() {
  return {{"Softmax", last_softmax},
          {kInnerSoftmax, inner_softmax},
          {"LayerNormalization", layer_normalization}};
}

}  // namespace vtakit::onnx
