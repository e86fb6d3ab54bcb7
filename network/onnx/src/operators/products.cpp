// Conv, ConvTranspose, Gemm and MatMul.

#include "operators/products.hpp"

#include "operators/arithmetic.hpp"
#include "operators/windows.hpp"

namespace vtakit::onnx {
namespace {

const Constant& quantised_weights(const Call& call) {
  const Constant& weights = call.constant(1, "weights");
  if (!weights.scales()) refuse<NotQuantised>("its weights are not quantised");
  if (weights.size() == 0) refuse("its weights are empty");
  return weights;
}

// Weights on the chain. Their first axis counts the output channels.
struct Weights {
  // `layout` gives the integers as the operator takes them.
  template <class Layout>
  Weights(Builder& builder, const Constant& constant, Layout layout)
      : Weights(builder, constant, constant.centred(), layout) {}

  // A product of these with `data`, which is still to be given its operator.
  SumOfProducts times(const Quantised& data) const {
    SumOfProducts product{.zero_point = int32_t(data.zero_point), .channels = channels};
    for (SumOfProducts::Channel& channel : product.channels) {
      channel.scale *= data.scale;
      channel.reach *= data.reach;
    }
    return product;
  }

  ops::Tensor tensor;
  std::vector<SumOfProducts::Channel> channels;

 private:
  template <class Layout>
  Weights(Builder& builder, const Constant& constant, const ops::Array& integers, Layout layout)
      : tensor(builder.chain().constant(layout(integers))) {
    if (size_of(integers.type()) > 2) refuse("its weights take more than 16 bits");
    const ConstantScales scales = constant.scales().value_or(ConstantScales{{1}});
    if (scales.is_per_axis() && scales.axis != 0) {
      refuse("its weights must have one scale, or one for each output channel");
    }
    const auto length = size_t(stride_of(constant.shape(), 0));
    with_type(integers.type(), [&]<class T>(T) {
      for (std::span rest = integers.values<T>(); !rest.empty(); rest = rest.subspan(length)) {
        int64_t reach = 0;
        for (const T weight : rest.first(length)) reach += std::abs(int64_t(weight));
        channels.push_back(
            {scales.scales[channels.size() % scales.scales.size()], 0, double(reach)});
      }
    });
  }
};

ops::View as_they_are(const ops::Array& integers) { return integers; }

// The channels are those of the result, and those that each of them is made from.
size_t begin_product(Call& call, const Shape& result, double macs, int64_t outputs,
                     int64_t inputs) {
  require_within_limits(result);
  call.allowances.multiplies.spend(macs * spare_lane_factor(outputs) * spare_lane_factor(inputs));
  return call.builder.begin_layer(call.node, uint64_t(macs));
}

// ---- Convolutions ----

int64_t groups_of(const Call& call, const Shape& weights) {
  const int64_t groups = call.node.integer("group", 1);
  if (weights.size() < 3 || groups < 1 || weights[0] % groups != 0) {
    refuse("its weights {} are not those of {} groups", ops::to_string(weights), groups);
  }
  return groups;
}

void require_channels(const Shape& image, const Shape& weights, int64_t channels) {
  if (image.size() == weights.size() && image[1] == channels) return;
  refuse("its input {} does not suit its weights {}", ops::to_string(image),
         ops::to_string(weights));
}

void give_convolution(Call& call, SumOfProducts product, const Shape& shape, size_t layer) {
  Activation result(std::move(product), shape, Lanes::Second);
  result.layer = layer;
  if (call.has(2)) {
    const Constant& bias = call.constant(2, "bias");
    if (bias.size() != shape[1]) refuse("it has {} biases for {} channels", bias.size(), shape[1]);
    const Shape along_channels = with_extent(Shape(shape.size(), 1), 1, shape[1]);
    result = add(call.builder, result, bias.reshaped(along_channels));
  }
  call.give(std::move(result));
}

void conv(Call& call) {
  const Constant& constant = quantised_weights(call);
  const Shape& w = constant.shape();
  const int64_t groups = groups_of(call, w);
  Activation& x = call.floats(0);
  require_channels(x.shape(), w, groups * w[1]);
  const Windows windows = Windows::sliding(call.node, x.shape(), {w.begin() + 2, w.end()});
  const Shape shape = windows.result(x.shape()[0], w[0]);
  const size_t layer =
      begin_product(call, shape, double(volume(shape)) * double(stride_of(w, 0)), w[0], w[1]);

  store_for_product(call.builder, x);
  const Quantised data = call.builder.store_as_in_model(x);
  const Weights weights(call.builder, constant, as_they_are);
  SumOfProducts product = weights.times(data);
  product.make = [data, kernel = weights.tensor, windows](const ops::Epilogue& epilogue) {
    return ops::conv(data.tensor, kernel, windows.window, epilogue);
  };
  give_convolution(call, std::move(product), shape, layer);
}

// From [groups x inputs, outputs, kernel...] to [groups x outputs, inputs, kernel...].
Constant by_output_channel(const Constant& weights, int64_t groups) {
  const Shape& w = weights.shape();
  const Shape grouped{groups, w[0] / groups, w[1], stride_of(w, 1)};
  const Shape swapped = with_extent(with_extent(w, 0, groups * w[1]), 1, w[0] / groups);
  const ConstantScales given = weights.scales().value_or(ConstantScales{{1}, {0}});
  if (given.is_per_axis() && given.axis != 1 && (given.axis != 0 || w[0] != groups)) {
    refuse("its weights must have one scale, or one for each output channel");
  }
  ConstantScales scales;
  for (int64_t channel = 0; channel < swapped[0]; ++channel) {
    const size_t at = size_t(given.axis == 0 ? channel / w[1] : channel) % given.scales.size();
    scales.scales.push_back(given.scales[at]);
    scales.zero_points.push_back(given.zero_points[at]);
  }
  const Constant integers = weights.dequantised({{1}, {0}});
  return integers.reshaped(grouped).transposed({0, 2, 1, 3}).reshaped(swapped).dequantised(scales);
}

void conv_transpose(Call& call) {
  const Constant& constant = quantised_weights(call);
  const Shape& w = constant.shape();
  const int64_t groups = groups_of(call, w);
  Activation& x = call.floats(0);
  require_channels(x.shape(), w, w[0]);
  const Windows windows = Windows::spreading(call.node, x.shape(), {w.begin() + 2, w.end()});
  const Shape shape = windows.result(x.shape()[0], groups * w[1]);
  const size_t layer = begin_product(
      call, shape, double(volume(x.shape())) * double(stride_of(w, 0)), shape[1], w[0] / groups);

  store_for_product(call.builder, x);
  const Quantised data = call.builder.store_as_in_model(x);
  const auto by_input_channel = [&](const ops::Array& integers) {
    ops::View view(integers.bytes().data(), integers.type(),
                   {groups, w[1], w[0] / groups, stride_of(w, 1)});
    std::swap(view.shape[1], view.shape[2]);
    std::swap(view.strides[1], view.strides[2]);
    return ops::Array(view).reshaped(w);
  };
  const Weights weights(call.builder, by_output_channel(constant, groups), by_input_channel);
  SumOfProducts product = weights.times(data);
  product.make = [data, kernel = weights.tensor, windows](const ops::Epilogue& epilogue) {
    return ops::conv_transpose(data.tensor, kernel, windows.window, epilogue);
  };
  give_convolution(call, std::move(product), shape, layer);
}

// ---- Matrices ----

// x [..., K] times weights [O, K], as a convolution of an image that the device holds. That saves
// the host from moving the image, and a launch.
std::optional<Activation> times_as_convolution(Builder& builder, const Activation& x,
                                               const Quantised& image, const Constant& constant) {
  const Shape& held = x.device_shape;
  const Arrangement& how = x.arrangement;
  if (x.lanes != Lanes::Second || held.size() < 3 || held.size() > 5) return std::nullopt;
  const int64_t outputs = constant.shape()[0];
  const int64_t depth = constant.shape()[1];

  // Either the rows are the image's pixels, or each is a whole image in some order.
  const bool is_pointwise = how.is_permutation() && how.stored == held && how.order.back() == 1;
  const bool keeps_images =
      how.keeps_order() || held[0] == 1 || (how.order[0] == 0 && how.stored[0] == held[0]);
  const bool is_flattened = depth == stride_of(held, 0) && keeps_images;
  if (!is_pointwise && !is_flattened) return std::nullopt;

  const Shape pixel = with_extent(Shape(held.size(), 1), 1, held[1]);
  const Shape kernel = with_extent(is_pointwise ? pixel : held, 0, outputs);
  const auto in_device_order = [&](const ops::Array& integers) {
    if (is_pointwise || how.keeps_order()) return ops::Array(integers).reshaped(kernel);
    ops::Array moved(integers.type(), kernel);
    const Strides place = Strides::transposing(how.stored, how.order);
    with_type(integers.type(), [&]<class T>(T) {
      for (int64_t k = 0; k < depth; ++k) {
        for (int64_t row = 0, to = place(k); row < outputs * depth; row += depth) {
          moved.values<T>()[size_t(row + to)] = integers.values<T>()[size_t(row + k)];
        }
      }
    });
    return moved;
  };
  const Weights weights(builder, constant, in_device_order);
  SumOfProducts product = weights.times(image);
  product.make = [image, filter = weights.tensor](const ops::Epilogue& epilogue) {
    return ops::conv(image.tensor, filter, {}, epilogue);
  };
  const Shape shape = with_extent(is_pointwise ? held : with_extent(pixel, 0, held[0]), 1, outputs);
  Activation result(std::move(product), shape, Lanes::Second);
  result.arrangement =
      is_pointwise ? Arrangement::of(shape, how.device_order())
                   : Arrangement::plain(with_extent(x.shape(), x.shape().size() - 1, outputs));
  return result;
}

// x [..., K] times weights [O, K].
Activation times_weights(Call& call, Activation& x, const Constant& constant) {
  const Shape& w = constant.shape();
  if (x.shape().empty() || x.shape().back() != w[1]) {
    refuse("its input {} does not have {} columns", ops::to_string(x.shape()), w[1]);
  }
  const Shape shape = with_extent(x.shape(), x.shape().size() - 1, w[0]);
  const size_t layer = begin_product(call, shape, double(volume(shape)) * double(w[1]), w[0], w[1]);
  const Quantised held = store_for_product(call.builder, x);

  std::optional<Activation> result = times_as_convolution(call.builder, x, held, constant);
  if (!result) {
    const ops::Tensor rows =
        ops::reshape(call.builder.store_as_in_model(x).tensor, with_rank(x.shape(), 2));
    const Weights weights(call.builder, constant, as_they_are);
    SumOfProducts product = weights.times(held);
    product.channel_axis = shape.size() - 1;
    product.make = [rows, columns = weights.tensor](const ops::Epilogue& epilogue) {
      return ops::matmul(rows, columns, epilogue, ops::Transpose::B);
    };
    result.emplace(std::move(product), shape, Lanes::Last);
  }
  result->layer = layer;
  return *result;
}

Activation times_matrices(Call& call, Activation& a, Activation& b) {
  const Shape left = a.shape();
  const Shape right = b.shape();
  const bool have_matrices = left.size() >= 2 && right.size() >= 2;
  const auto leading = [](const Shape& shape) { return Shape(shape.begin(), shape.end() - 2); };
  if (!have_matrices || left.back() != right.end()[-2] ||
      (left.size() > 2 && right.size() > 2 && leading(left) != leading(right))) {
    refuse("it multiplies {} by {}; they must be matrices, or equal stacks of them",
           ops::to_string(left), ops::to_string(right));
  }
  Shape shape = leading(left.size() > 2 ? left : right);
  shape.insert(shape.end(), {left.end()[-2], right.back()});
  const size_t layer = begin_product(call, shape, double(volume(shape)) * double(left.back()),
                                     right.back(), left.back());

  store_for_product(call.builder, a);
  store_for_product(call.builder, b);
  const Quantised rows = call.builder.store_as_in_model(a);
  const Quantised columns = call.builder.store_as_in_model(b);
  const SumOfProducts::Channel channel{.scale = rows.scale * columns.scale,
                                       .reach = rows.reach * columns.reach * double(left.back())};
  const auto make = [rows, columns](const ops::Epilogue& epilogue) {
    return ops::matmul(rows.tensor, columns.tensor, epilogue, ops::Transpose::None,
                       int32_t(columns.zero_point));
  };
  Activation result(SumOfProducts{make, int32_t(rows.zero_point),
                                  std::vector(size_t(shape.back()), channel), shape.size() - 1},
                    shape, Lanes::Last);
  result.layer = layer;
  return result;
}

void matmul(Call& call) {
  if (!call.is_constant(1) || call.shape(1).size() > 2) {
    if (call.is_constant(1)) quantised_weights(call);
    return call.give(times_matrices(call, call.floats(0), call.floats(1)));
  }
  const Constant& weights = quantised_weights(call);
  if (weights.shape().size() != 2) refuse("its weights must be a matrix");
  call.give(times_weights(call, call.floats(0), weights.transposed({1, 0})));
}

void gemm(Call& call) {
  Builder& builder = call.builder;
  const double alpha = call.node.real("alpha", 1);
  const double beta = call.node.real("beta", 1);
  const bool flips_b = call.node.integer("transB", 0) != 0;
  const auto operand = [&](size_t index, bool flips) {
    return builder.transposed(call.floats(index), flips ? Axes{1, 0} : Axes{0, 1});
  };
  if (call.is_constant(1)) quantised_weights(call);
  if (call.shape(0).size() != 2 || call.shape(1).size() != 2) refuse("it takes two matrices");

  Activation a = operand(0, call.node.integer("transA", 0) != 0);
  Activation result = [&] {
    if (call.is_constant(1)) {
      const Constant& weights = quantised_weights(call);
      return times_weights(call, a, flips_b ? weights : weights.transposed({1, 0}));
    }
    Activation b = operand(1, flips_b);
    return times_matrices(call, a, b);
  }();
  const std::optional<size_t> layer = result.layer;
  result = linear(builder, result, alpha, 0);
  if (call.has(2)) {
    if (broadcast(result.shape(), call.shape(2)) != result.shape()) refuse("its C is too large");
    result = call.is_constant(2) ? add(builder, result, call.constant(2, "C"), beta)
                                 : add(builder, result, call.floats(2), beta);
  }
  result.layer = layer;
  call.give(std::move(result));
}

}  // namespace

Quantised store_for_product(Builder& builder, Activation& x) {
  Quantised stored = builder.store(x);
  if (size_of(stored.tensor.type()) > 2) {
    refuse<NotQuantised>("its input is not quantised to 16 bits or fewer");
  }
  return stored;
}

OperatorTable product_operators() {
  return {{"Conv", conv}, {"ConvTranspose", conv_transpose}, {"Gemm", gemm}, {"MatMul", matmul}};
}

}  // namespace vtakit::onnx
