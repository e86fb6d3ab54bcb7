// Pools and means.

#include <numeric>

#include "operators/arithmetic.hpp"
#include "operators/products.hpp"
#include "operators/selection.hpp"
#include "operators/windows.hpp"

namespace vtakit::onnx {
namespace {

// Keeps a sum of zero points within 32 bits.
constexpr int64_t kMostAveraged = 1 << 22;

// ONNX Runtime's pools on integers can take their channels last.
void require_channels_first(const Node& node) {
  if (node.integer("channels_last", 0) != 0) refuse("channels_last is not supported");
}

Axes spatial_axes_of(const Shape& image) {
  if (image.size() < 3) refuse("its input {} has no spatial axes", ops::to_string(image));
  const Axes all = in_sequence(image.size());
  return {all.begin() + 2, all.end()};
}

// The mean or the maximum over some axes.
void give_reduction(Call& call, bool is_mean, const Axes& axes, bool keeps_axes) {
  Builder& builder = call.builder;
  Activation& x = is_mean ? call.floats(0) : call.activation(0);
  builder.store(x);
  const size_t layer = builder.begin_layer(call.node);
  const Axes order = x.arrangement.device_order();
  Activation turned = builder.transposed(x, order);
  const Quantised data = builder.store_as_in_model(turned);

  Shape on_device;
  for (const size_t axis : axes) on_device.push_back(int64_t(inverse(order)[axis]));
  Quantised reduced = data.with(ops::reduce(is_mean ? ops::Reduction::Sum : ops::Reduction::Max,
                                            data.tensor, on_device, true));
  if (is_mean) {
    const int64_t count = volume(x.shape()) / volume(reduced.tensor.shape());
    if (count > kMostAveraged || std::abs(data.zero_point * count) > INT32_MAX) {
      refuse("it averages {} values; the limit is {} bytes", count, kMostAveraged);
    }
    reduced.scale /= double(count);
    reduced.zero_point *= count;
    reduced.reach *= double(count);
  }

  Activation result(reduced, x.lanes == Lanes::Last ? Lanes::Last : Lanes::Second);
  result.arrangement = Arrangement::of(result.device_shape, order);
  // This clips nothing, but tells that a mean needs no more bits than what it is the mean of.
  if (is_mean && !x.is_wide()) result.clip = {-x.magnitude(), x.magnitude()};
  if (!keeps_axes) {
    Shape rest;
    for (const size_t axis : in_sequence(x.shape().size())) {
      if (std::ranges::count(axes, axis) == 0) rest.push_back(x.shape()[axis]);
    }
    result.arrangement = result.arrangement.reshaped(rest);
  }
  result.type = x.type;
  result.layer = layer;
  call.give(std::move(result));
}

void global_pool(Call& call) {
  require_channels_first(call.node);
  give_reduction(call, call.node.op == "GlobalAveragePool", spatial_axes_of(call.shape(0)), true);
}

void reduce_mean_or_max(Call& call) {
  const Shape named =
      call.has(1) ? call.constant(1, "axes").integers() : call.node.integers("axes");
  const size_t rank = call.shape(0).size();
  if (rank == 0 || (named.empty() && call.node.integer("noop_with_empty_axes", 0) != 0)) {
    return call.give(call.value(0));
  }
  give_reduction(call, call.node.op == "ReduceMean",
                 named.empty() ? in_sequence(rank) : axes_within(named, rank),
                 call.node.integer("keepdims", 1) != 0);
}

Windows pool_windows(Call& call, const Shape& kernel) {
  const Shape& image = call.shape(0);
  Windows windows = Windows::sliding(call.node, image, kernel);
  const Shape result = windows.result(image[0], image[1]);
  require_within_limits(result);
  call.allowances.multiplies.spend(double(volume(result)) * spare_lane_factor(image[1]) *
                                   double(volume(kernel)) * spare_lane_factor(1));
  return windows;
}

// The taps of each window along one axis, side by side. One in the padding repeats its neighbour.
Shape taps_in_sequence(const Windows& windows, size_t axis, int64_t taps, int64_t size) {
  const ops::Window& window = windows.window;
  Shape indices;
  for (int64_t output = 0; output < windows.outputs[axis]; ++output) {
    Shape inside;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t at =
          output * window.stride[axis] - window.pad[axis] + tap * window.dilation[axis];
      if (at >= 0 && at < size) inside.push_back(at);
    }
    if (inside.empty()) refuse("one of its windows holds only padding");
    inside.resize(size_t(taps), +inside.back());
    indices.insert(indices.end(), inside.begin(), inside.end());
  }
  return indices;
}

void max_pool(Call& call) {
  if (call.wants(1)) refuse("its indices are not supported");
  const Shape kernel = call.node.integers("kernel_shape");
  const Windows windows = pool_windows(call, kernel);
  ops::Pool pool{kernel, windows.window.stride, windows.window.pad, windows.window.pad_end};
  const Activation& x = call.activation(0);

  // The device's windows have no gaps, so the taps along a dilated axis are gathered first.
  std::map<int64_t, Shape> gathers;
  Shape gathered = x.shape();
  for (size_t i = 0; i < kernel.size(); ++i) {
    if (windows.window.dilation[i] == 1) continue;
    gathered[2 + i] = windows.outputs[i] * kernel[i];
    require_within_limits(gathered);
    call.allowances.indices.spend(double(gathered[2 + i]));
    gathers[int64_t(2 + i)] = taps_in_sequence(windows, i, kernel[i], x.shape()[2 + i]);
    pool.stride[i] = kernel[i];
    pool.pad[i] = pool.pad_end[i] = 0;
  }
  const auto select = [pool, gathers](const std::vector<ops::Tensor>& parts, int64_t) {
    ops::Tensor image = parts[0];
    for (const auto& [axis, indices] : gathers) image = ops::take(image, indices, axis);
    return ops::max_pool(image, pool);
  };
  Activation result = select_from(call, {x},
                                  {.order = in_sequence(x.shape().size()),
                                   .result = windows.result(x.shape()[0], x.shape()[1]),
                                   .select = select});
  result.lanes = Lanes::Second;
  call.give(std::move(result));
}

// As bytes over one denominator where that is small, so that an average that is a half stays one.
Constant reciprocals(const Shape& shape, const Shape& counts) {
  int64_t denominator = 1;
  for (const int64_t count : counts) {
    if (denominator <= UINT8_MAX) denominator = std::lcm(denominator, count);
  }
  if (shape.empty() || denominator > UINT8_MAX) {
    return Constant::generate(DType::Float64, shape,
                              [&](int64_t i) { return 1 / double(counts[size_t(i)]); });
  }
  return Constant::generate(DType::UInt8, shape,
                            [&](int64_t i) { return denominator / counts[size_t(i)]; })
      .dequantised({.scales = {1 / double(denominator)}, .zero_points = {0}});
}

// 1 / the number of taps that count, for each window; or one number if that is the same for all.
Constant averaging_factors(const Windows& windows, const Shape& image, const Shape& kernel,
                           bool counts_padding) {
  const ops::Window& window = windows.window;
  Shape counts{1};
  for (size_t i = 0; i < kernel.size(); ++i) {
    const int64_t first = counts_padding ? -window.pad[i] : 0;
    const int64_t end =
        image[2 + i] + (counts_padding ? window.pad_end[i] - windows.overhang[i] : 0);
    Shape more;
    for (const int64_t count : counts) {
      for (int64_t output = 0; output < windows.outputs[i]; ++output) {
        const int64_t start = output * window.stride[i] - window.pad[i];
        const auto taps_before = [&](int64_t position) {
          const int64_t taps = (position - start + window.dilation[i] - 1) / window.dilation[i];
          return std::clamp<int64_t>(taps, 0, kernel[i]);
        };
        const int64_t taps = taps_before(end) - taps_before(first);
        if (taps == 0) refuse("one of its windows holds only padding");
        more.push_back(count * taps);
      }
    }
    counts = std::move(more);
  }
  const bool are_equal = std::ranges::count(counts, counts[0]) == std::ssize(counts);
  return reciprocals(are_equal ? Shape{} : windows.outputs, counts);
}

// A depthwise convolution with ones adds up the windows, and its epilogue divides.
void average_pool(Call& call) {
  require_channels_first(call.node);
  const Shape kernel = call.node.integers("kernel_shape");
  Windows windows = pool_windows(call, kernel);
  Builder& builder = call.builder;
  Activation& x = call.floats(0);
  const Shape image = x.shape();
  const Constant factors =
      averaging_factors(windows, image, kernel, call.node.integer("count_include_pad", 0) != 0);
  const Shape no_padding(kernel.size(), 0);
  if (kernel == Shape(image.begin() + 2, image.end()) && windows.window.pad == no_padding &&
      windows.window.pad_end == no_padding) {
    return give_reduction(call, true, spatial_axes_of(image), true);
  }

  store_for_product(builder, x);
  const size_t layer = builder.begin_layer(call.node);
  const Quantised data = builder.store_as_in_model(x);
  Shape filter = kernel;
  filter.insert(filter.begin(), {image[1], 1});
  call.allowances.constants.spend(double(volume(filter)));
  const int8_t one = 1;
  const ops::Tensor ones =
      builder.chain().constant({&one, DType::Int8, filter, Shape(filter.size(), 0)});
  windows.window.groups = image[1];
  const auto make = [data, ones, window = windows.window](const ops::Epilogue& epilogue) {
    return ops::conv(data.tensor, ones, window, epilogue);
  };
  const SumOfProducts::Channel channel{.scale = data.scale,
                                       .reach = data.reach * double(volume(kernel))};
  Activation sums(
      SumOfProducts{make, int32_t(data.zero_point), std::vector(size_t(image[1]), channel)},
      windows.result(image[0], image[1]), Lanes::Second);
  sums.layer = layer;
  if (factors.size() > 1) {  // The sums are exact in the data's own step.
    const Format exact{DType::Int32, data.scale};
    Quantised stored(builder.compute(sums, exact), exact);
    stored.reach = channel.reach;
    sums = sums.with(Sum{{stored}});
  }
  call.give(clipped(builder, multiply(builder, sums, factors), {-x.magnitude(), x.magnitude()}));
}

}  // namespace

OperatorTable pooling_operators() {
  return {{"MaxPool", max_pool},
          {"AveragePool", average_pool},
          {"GlobalAveragePool", global_pool},
          {"GlobalMaxPool", global_pool},
          {"ReduceMean", reduce_mean_or_max},
          {"ReduceMax", reduce_mean_or_max}};
}

}  // namespace vtakit::onnx
