#include "operators/arithmetic.hpp"

#include "operators/call.hpp"

namespace vtakit::onnx {
namespace {

// Only sums and products can take on more work.
void make_extensible(Builder& builder, Activation& x) {
  if (!std::holds_alternative<Sum>(x.formula) &&
      !std::holds_alternative<SumOfProducts>(x.formula)) {
    builder.store(x);
  }
}

// Whether one number would do as well, as it would for a bias of zeros.
bool is_scalar_for(const Activation& x, const Constant& constant) {
  if (constant.size() == 0 || broadcast(x.shape(), constant.shape()) != x.shape()) return false;
  for (int64_t i = 1; i < constant.size(); ++i) {
    if (constant.real(i) != constant.real(0)) return false;
  }
  return true;
}

// Whether x is an unclipped product, and the constant has just a value for each of its channels.
bool lies_along_channels(const Activation& x, const Constant& constant) {
  const auto* product = std::get_if<SumOfProducts>(&x.formula);
  if (product == nullptr || x.clip != Clip{} || !x.arrangement.is_permutation()) return false;
  if (constant.shape().size() > x.shape().size()) return false;
  if (squeezed(constant.shape()) != Shape{std::ssize(product->channels)}) return false;
  const Shape shape = with_rank(constant.shape(), x.shape().size());
  const auto axis = size_t(std::ranges::max_element(shape) - shape.begin());
  return x.shape()[axis] == shape[axis] &&
         stride_of(x.arrangement.stored, x.arrangement.order[axis]) ==
             stride_of(x.device_shape, product->channel_axis);
}

// Whether x is an image of stored bytes, and the constant has just a value for each channel.
bool scales_channels_of_bytes(const Activation& x, const Constant& constant) {
  const Shape& image = x.shape();
  if (x.stored() == nullptr || size_of(x.stored()->tensor.type()) != 1) return false;
  if (image.size() < 3 || image.size() > 5 || x.lanes == Lanes::Last) return false;
  return x.device_shape == image && x.arrangement.keeps_order() &&
         with_rank(constant.shape(), image.size()) ==
             with_extent(Shape(image.size(), 1), 1, image[1]);
}

double finite(double number) {
  if (!std::isfinite(number)) refuse("it computes with {}", number);
  return number;
}

// Two operands whose axes are in one order on the device, and a result for them to fill.
struct Aligned {
  Quantised a;
  Quantised b;
  Activation result;
};

Aligned align(Builder& builder, Activation& a, Activation& b) {
  const Shape shape = broadcast(a.shape(), b.shape());
  require_within_limits(shape);
  const Quantised left = builder.store(a);
  const Quantised right = builder.store(b);
  // The operand that would be dearer to move keeps its order.
  const auto weight = [](const Activation& x) {
    return std::pair(x.lanes != Lanes::Any, volume(x.shape()));
  };
  const Activation& leader = weight(a) >= weight(b) ? a : b;
  Activation result = leader;
  if (result.lanes == Lanes::Any) result.lanes = Lanes::Second;
  if (a.arrangement == b.arrangement && a.device_shape == b.device_shape) {
    return {left, right, result};
  }

  const Axes order =
      leader.arrangement.reshaped(with_rank(leader.shape(), shape.size())).device_order();
  const auto in_order = [&](const Activation& x) {
    Activation turned = builder.transposed(x, order);
    return builder.store_as_in_model(turned);
  };
  result.device_shape = permuted(shape, order);
  result.arrangement = Arrangement::of(result.device_shape, order);
  return {in_order(a), in_order(b), result};
}

// As a depthwise convolution, whose epilogue takes a tenth of the steps of a wide multiplication.
// The weights carry the signs, and are large so that the scales are small, as its short way needs.
Activation times_channels(Builder& builder, const Activation& x, const Constant& factor) {
  constexpr int8_t kWeight = 64;
  const Quantised data = *x.stored();
  SumOfProducts product{.zero_point = int32_t(data.zero_point)};
  std::vector<int8_t> weights;
  for (const double by : factor.reals()) {
    weights.push_back(int8_t(by > 0 ? kWeight : by < 0 ? -kWeight : 0));
    product.channels.push_back(
        {.scale = finite(data.scale * (by == 0 ? 1 : std::abs(by)) / kWeight),
         .reach = data.reach * std::abs(weights.back())});
  }
  const ops::Tensor kernel = builder.chain().constant(
      {weights, with_extent(Shape(x.shape().size(), 1), 0, factor.size())});
  product.make = [data, kernel, groups = factor.size()](const ops::Epilogue& epilogue) {
    return ops::conv(data.tensor, kernel, {.groups = groups}, epilogue);
  };
  Activation result = x.with(std::move(product));
  result.lanes = Lanes::Second;
  return result;
}

}  // namespace

Activation linear(Builder& builder, Activation x, double factor, double addend) {
  make_extensible(builder, x);
  const auto map = [&](double value) { return finite(value * factor + addend); };
  if (auto* sum = std::get_if<Sum>(&x.formula)) {
    for (Quantised& term : sum->terms) term.scale = finite(term.scale * factor);
    sum->offset = map(sum->offset);
  } else {
    for (SumOfProducts::Channel& channel : std::get<SumOfProducts>(x.formula).channels) {
      channel.scale = finite(channel.scale * factor);
      channel.bias = map(channel.bias);
    }
  }
  if (factor < 0) std::swap(x.clip.least, x.clip.most);
  x.clip =
      factor == 0 ? Clip{} : Clip{x.clip.least * factor + addend, x.clip.most * factor + addend};
  return x;
}

Activation clipped(Builder& builder, Activation x, const Clip& clip) {
  make_extensible(builder, x);
  // As in ONNX, the upper bound wins if they cross.
  const auto limit = [&](double value) { return std::min(std::max(value, clip.least), clip.most); };
  x.clip = {limit(x.clip.least), limit(x.clip.most)};
  return x;
}

ops::Tensor centred(const Quantised& x) {
  if (x.zero_point == 0) return x.tensor;
  return ops::elementwise(ops::Binary::Sub, x.tensor, x.zero_point);
}

Activation add(Builder& builder, Activation& a, Activation& b, double sign) {
  Aligned both = align(builder, a, b);
  both.b.scale *= sign;
  return both.result.with(Sum{{both.a, both.b}});
}

Activation multiply(Builder& builder, Activation& a, Activation& b) {
  const Aligned both = align(builder, a, b);
  // The product of two bytes is exact. A longer one keeps its leading bits.
  constexpr int kKeptBits = 30;
  const double reach = std::max(both.a.reach * both.b.reach, 1.0);
  const int dropped = std::max(std::ilogb(reach) + 1 - kKeptBits, 0);
  const ops::Output output{DType::Int32, 31 + dropped, ops::Rounding::Nearest};
  const ops::Tensor left = centred(both.a);
  Quantised product(ops::elementwise(ops::Binary::Mul, left, centred(both.b), output),
                    finite(std::ldexp(both.a.scale * both.b.scale, dropped)), 0);
  product.reach = std::ceil(std::ldexp(reach, -dropped));
  return both.result.with(Sum{{product}});
}

bool folds_into(const Activation& x, const Constant& constant) {
  return is_scalar_for(x, constant) || lies_along_channels(x, constant);
}

Activation add(Builder& builder, Activation& x, const Constant& addend, double sign) {
  if (is_scalar_for(x, addend)) return linear(builder, x, 1, sign * addend.real(0));
  if (!lies_along_channels(x, addend)) {
    Activation other = builder.from_constant(addend, DType::Int32);
    return add(builder, x, other, sign);
  }
  Activation result = x;
  int64_t index = 0;
  for (SumOfProducts::Channel& channel : std::get<SumOfProducts>(result.formula).channels) {
    channel.bias = finite(channel.bias + sign * addend.real(index++));
  }
  return result;
}

Activation multiply(Builder& builder, Activation& x, const Constant& factor) {
  if (is_scalar_for(x, factor)) return linear(builder, x, factor.real(0), 0);
  if (scales_channels_of_bytes(x, factor)) return times_channels(builder, x, factor);
  if (!lies_along_channels(x, factor)) {
    // All channels share one step, and a dead one may have a factor 10,000 times the others'.
    Activation other = builder.from_constant(factor, DType::Int32);
    return multiply(builder, x, other);
  }
  Activation result = x;
  int64_t index = 0;
  for (SumOfProducts::Channel& channel : std::get<SumOfProducts>(result.formula).channels) {
    const double by = factor.real(index++);
    channel.scale = finite(channel.scale * by);
    channel.bias = finite(channel.bias * by);
  }
  return result;
}

}  // namespace vtakit::onnx
