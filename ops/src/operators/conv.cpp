#include "operators/conv.hpp"

#include "graph/graph.hpp"
#include "operators/product.hpp"
#include "refuse.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {
namespace {

// A Window along one axis.
struct Slide {
  Slide(const Window& window, size_t i, size_t axes)
      : stride(per_axis("the stride", window.stride, i, axes, 1)),
        pad(per_axis("the padding", window.pad, i, axes, 0)),
        pad_end(window.pad_end.empty()
                    ? pad
                    : per_axis("the end padding", window.pad_end, i, axes, -INT16_MAX)),
        dilation(per_axis("the dilation", window.dilation, i, axes, 1)),
        upscale(per_axis("the upscaling", window.upscale, i, axes, 1)) {}

  // The forward convolution's.
  Axis forward(int64_t inputs, int64_t taps) const {
    const int64_t padded = inputs * upscale + pad + pad_end;
    const int64_t kernel = (taps - 1) * dilation + 1;
    if (padded < kernel) {
      refuse("a kernel that spans {} does not fit {} padded positions", kernel, padded);
    }
    return {.outputs = (padded - kernel) / stride + 1,
            .taps = taps,
            .inputs = inputs,
            .output_step = stride,
            .tap_step = dilation,
            .offset = -pad,
            .input_step = upscale,
            .phases = upscale};
  }

  int64_t stride;
  int64_t pad;
  int64_t pad_end;
  int64_t dilation;
  int64_t upscale;
};

size_t spatial_axes(const Tensor& a, const Tensor& b) {
  if (a.rank() < 3 || a.rank() > 5 || b.rank() != a.rank()) {
    refuse(
        "a convolution takes two tensors with the same one to three spatial axes after the first "
        "two, not {} and {}",
        to_string(a.shape()), to_string(b.shape()));
  }
  return a.rank() - 2;
}

int64_t per_group(int64_t channels, int64_t groups) {
  if (groups < 1 || channels % groups != 0) {
    refuse("{} channels do not split into {} groups", channels, groups);
  }
  return channels / groups;
}

// The shape with one axis as [groups, the rest].
Shape grouped(Shape shape, size_t axis, int64_t groups) {
  shape[axis] /= groups;
  shape.insert(shape.begin() + ptrdiff_t(axis), groups);
  return shape;
}

// How many groups to run as one, with block-diagonal weights. Narrow groups, as in a depthwise
// layer, would each waste most of a block; and a tensor whose groups end on blocks can pass between
// operators as it is.
int64_t groups_to_merge(int64_t groups, int64_t inputs, int64_t outputs, int64_t block) {
  const auto cost = [&](int64_t merged) {
    const bool aligned =
        merged == groups || (merged * inputs % block == 0 && merged * outputs % block == 0);
    return groups / merged * ceil_div(merged * inputs, block) * ceil_div(merged * outputs, block) *
           (aligned ? 1 : 3);
  };
  int64_t best = groups;
  for (int64_t merged = std::min(groups, block); merged > 0; --merged) {
    if (groups % merged == 0 && cost(merged) <= cost(best)) best = merged;
  }
  return best;
}

// A depthwise layer of 72 channels has no groups that end on blocks. It runs as five blocks all the
// same, with weights for 80 channels.
void group_by_blocks(Product& product, int64_t block) {
  const Shape shape = product.weights.shape();
  const int64_t blocks = ceil_div(shape[0], block);
  Shape spare(shape.size());
  spare[0] = blocks * block - shape[0];
  const Rearrangement filled = in_frame(shape, Shape(shape.size()), spare, 0);
  product.weights = Graph::of(product.input).rearranged(product.weights, filled.extents, filled);
  product.weight_form.shape = grouped(grouped(filled.extents, 0, blocks), 1, block / shape[1]);
  product.input_form = {
      .roles = {Role::Row, Role::Depth}, .shape = product.input.shape(), .blocks_are_groups = true};
  product.result_form = {
      .roles = {Role::Row, Role::Column}, .shape = product.result, .blocks_are_groups = true};
}

// x [N, channels, ...] with w [O, C / groups, ...], over w's inputs or else its outputs.
Product filtering(const Tensor& x, const Tensor& w, bool over_inputs, int64_t groups,
                  const std::vector<Axis>& axes) {
  const int64_t outputs = per_group(w.shape()[0], groups);
  const int64_t inputs = w.shape()[1];
  const int64_t depth = over_inputs ? inputs : outputs;
  if (x.shape()[1] != groups * depth) {
    refuse("the data {} has {} channels, but the weights {} in {} groups take {}",
           to_string(x.shape()), x.shape()[1], to_string(w.shape()), groups, groups * depth);
  }
  Shape result{x.shape()[0], groups * (over_inputs ? outputs : inputs)};
  int64_t terms = depth;
  for (const Axis& axis : axes) {
    result.push_back(axis.outputs);
    terms = std::min(terms * axis.taps * ceil_div(axis.phases, axis.input_step), kMaxValues);
  }
  using enum Role;
  const int64_t block = Graph::of(x).config().block();
  const int64_t sets = groups / groups_to_merge(groups, inputs, outputs, block);
  Product product{
      .input = x,
      .input_form = {{Row, Group, Depth}, grouped(x.shape(), 1, sets)},
      .weights = w,
      .weight_form = {{Group, Diagonal, over_inputs ? Column : Depth, over_inputs ? Depth : Column},
                      grouped(grouped(w.shape(), 0, groups), 0, sets)},
      .result = result,
      .result_form = {{Row, Group, Column}, grouped(result, 1, sets)},
      .axes = axes,
      .terms = terms};
  if (inputs == outputs && block % inputs == 0 && result[1] > block && result[1] % block != 0) {
    group_by_blocks(product, block);
  }
  return product;
}

Tensor filter(const Tensor& x, const Tensor& w, bool over_inputs, int64_t groups,
              const std::vector<Axis>& axes, const Epilogue& epilogue) {
  const Graph::Attempt attempt(x);
  return add_product(filtering(x, w, over_inputs, groups, axes), epilogue);
}

// A pool is a depthwise layer whose taps all share one weight of 1.
Product pooling(const Tensor& x, const std::vector<Axis>& axes) {
  const int64_t channels = x.shape()[1];
  const std::vector<int8_t> ones(size_t(channels), 1);
  Shape shape(x.rank(), 1);
  shape[0] = channels;
  return filtering(x.with_iwl({}), Graph::of(x).constant(Array({ones, shape})), true, channels,
                   axes);
}

// An image of three channels fills 3 lanes of 16. Where the host packs it anyway, it can lay the
// taps side by side as channels instead, which leaves a kernel of 1.
bool is_worth_unfolding(const Tensor& x, const Tensor& w, const Window& window,
                        const std::vector<Axis>& axes) {
  const Graph& graph = Graph::of(x);
  const auto is_plain = [](const Axis& axis) { return axis.phases == 1; };
  if (graph.value_of(x).source == Source::Device || window.groups != 1) return false;
  if (x.shape()[1] != w.shape()[1] || !std::ranges::all_of(axes, is_plain)) return false;
  const int64_t block = graph.config().block();
  const int64_t depth = count_values(w.shape()) / w.shape()[0];
  const int64_t steps = depth / w.shape()[1] * ceil_div(w.shape()[1], block);
  double values = double(x.shape()[0]) * double(depth);
  for (const Axis& axis : axes) values *= double(axis.outputs);
  constexpr double kMostValues = 1 << 28;
  return 2 * ceil_div(depth, block) <= steps && values <= kMostValues;
}

// [N, C x taps, outputs...], with `fill` where a tap meets padding.
Tensor unfolded(const Tensor& x, const std::vector<Axis>& axes, int64_t fill) {
  Shape pad(2);
  Shape pad_end(2);
  for (const Axis& axis : axes) {
    const int64_t last = (axis.outputs - 1) * axis.output_step + (axis.taps - 1) * axis.tap_step;
    pad.push_back(-axis.offset);
    pad_end.push_back(std::max<int64_t>(last + axis.offset + 1 - axis.inputs, 0));
  }
  Rearrangement how = in_frame(x.shape(), pad, pad_end, fill);
  Shape shape{x.shape()[0], x.shape()[1]};
  for (size_t i = 0; i < axes.size(); ++i) {
    how.extents.push_back(axes[i].outputs);
    how.strides.push_back(how.strides[2 + i] * axes[i].output_step);
    how.extents[2 + i] = axes[i].taps;
    how.strides[2 + i] *= axes[i].tap_step;
    shape[1] *= axes[i].taps;
    shape.push_back(axes[i].outputs);
  }
  return Graph::of(x).rearranged(x, shape, how);
}

std::vector<Axis> axes_of_conv(const Tensor& x, const Tensor& w, const Window& window) {
  std::vector<Axis> axes(spatial_axes(x, w));
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i] = Slide(window, i, axes.size()).forward(x.shape()[2 + i], w.shape()[2 + i]);
  }
  return axes;
}

// The forward axes of a gradient, which must end in the error's extents.
std::vector<Axis> forward_axes(const Shape& size, const Shape& kernel, const Window& window,
                               const Tensor& error) {
  const size_t count = error.rank() - 2;
  if (size.size() != count || kernel.size() != count) {
    refuse("the size {} and the kernel {} need {} extents each", to_string(size), to_string(kernel),
           count);
  }
  count_values(size);
  count_values(kernel);
  std::vector<Axis> axes;
  for (size_t i = 0; i < count; ++i) {
    axes.push_back(Slide(window, i, count).forward(size[i], kernel[i]));
    if (axes[i].outputs != error.shape()[2 + i]) {
      refuse("the error is {}, but the convolution gives {} positions along its axis {}",
             to_string(error.shape()), axes[i].outputs, 2 + i);
    }
  }
  return axes;
}

Shape spatial_extents(const Tensor& tensor) {
  return {tensor.shape().begin() + 2, tensor.shape().end()};
}

}  // namespace

Tensor conv(const Tensor& x, const Tensor& w, const Window& window, const Epilogue& epilogue) {
  const std::vector<Axis> axes = axes_of_conv(x, w, window);
  if (!is_worth_unfolding(x, w, window, axes)) return conv_as_it_lies(x, w, window, epilogue);
  const Graph::Attempt attempt(x);
  const Tensor columns = unfolded(x, axes, epilogue.zero_point);
  Shape flat(w.rank(), 1);
  flat[0] = w.shape()[0];
  flat[1] = columns.shape()[1];
  return conv_as_it_lies(columns, Graph::reshaped(w, flat), {}, epilogue);
}

Tensor conv_as_it_lies(const Tensor& x, const Tensor& w, const Window& window,
                       const Epilogue& epilogue) {
  return filter(x, w, true, window.groups, axes_of_conv(x, w, window), epilogue);
}

bool pools_by_gemm(const Tensor& x) {
  return size_of(x.type()) == 1 && Graph::of(x).hardware().has_extension();
}

std::optional<Tensor> max_pool_by_gemm(const Tensor& x, const std::vector<Axis>& axes) {
  return add_maximum(pooling(x, axes));
}

// A uint8 is multiplied as it lies, less 128, and the bias puts that back.
Tensor sum_pool_by_gemm(const Tensor& x, const std::vector<Axis>& axes, DType type) {
  const Product product = pooling(x, axes);
  Epilogue epilogue{.output = {type}, .zero_point = plane_offset(x.type(), 0)};
  if (epilogue.zero_point != 0) {
    const std::vector<int64_t> bias{epilogue.zero_point * product.terms};
    epilogue.bias = Graph::of(x).constant(Array({bias, {1}}));
  }
  return add_product(product, epilogue);
}

// Spreading x and correlating does the same, with w turned round along every spatial axis and its
// channels swapped.
Tensor conv_transpose(const Tensor& x, const Tensor& w, const Window& window,
                      const Epilogue& epilogue) {
  spatial_axes(x, w);
  if (x.shape()[1] != w.shape()[0]) {
    refuse(
        "the data {} has {} channels, but the weights {} take {}: their first axis is the input's",
        to_string(x.shape()), x.shape()[1], to_string(w.shape()), w.shape()[0]);
  }
  const int64_t groups = window.groups;
  Shape swapped = w.shape();
  swapped[1] = per_group(w.shape()[0], groups);
  swapped[0] = groups * w.shape()[1];
  Rearrangement turn = as_it_is(grouped(w.shape(), 0, groups));
  std::swap(turn.extents[1], turn.extents[2]);
  std::swap(turn.strides[1], turn.strides[2]);
  for (size_t axis = 3; axis < turn.extents.size(); ++axis) {
    turn.first += (turn.extents[axis] - 1) * turn.strides[axis];
    turn.strides[axis] = -turn.strides[axis];
  }
  const Graph::Attempt attempt(x);
  return conv_spread(x, Graph::of(x).rearranged(w, swapped, turn), window, epilogue);
}

Tensor conv_spread(const Tensor& x, const Tensor& w, const Window& window,
                   const Epilogue& epilogue) {
  std::vector<Axis> axes(spatial_axes(x, w));
  for (size_t i = 0; i < axes.size(); ++i) {
    const Slide slide(window, i, axes.size());
    if (slide.upscale != 1) refuse("a transposed convolution takes no upscaling");
    const int64_t inputs = x.shape()[2 + i];
    const int64_t taps = w.shape()[2 + i];
    const int64_t reach = (taps - 1) * slide.dilation;
    const int64_t outputs = (inputs - 1) * slide.stride + reach + 1 - slide.pad - slide.pad_end;
    if (outputs < 1) refuse("the padding leaves no output along axis {}", 2 + i);
    axes[i] = {.outputs = outputs,
               .taps = taps,
               .inputs = inputs,
               .tap_step = slide.dilation,
               .offset = slide.pad - reach,
               .input_step = slide.stride};
  }
  return filter(x, w, true, window.groups, axes, epilogue);
}

Tensor conv_backward_data(const Tensor& error, const Tensor& w, const Shape& size,
                          const Window& window, const Epilogue& epilogue) {
  spatial_axes(error, w);
  std::vector<Axis> axes = forward_axes(size, spatial_extents(w), window, error);
  for (Axis& axis : axes) {  // Inputs and outputs change places.
    std::swap(axis.inputs, axis.outputs);
    std::swap(axis.input_step, axis.output_step);
    axis.tap_step = -axis.tap_step;
    axis.offset = axis.phases - 1 - axis.offset;
  }
  return filter(error, w, false, window.groups, axes, epilogue);
}

// The error serves as the weights, and the images as the depth.
Tensor conv_backward_weights(const Tensor& x, const Tensor& error, const Shape& kernel,
                             const Window& window, const Epilogue& epilogue) {
  spatial_axes(x, error);
  if (x.shape()[0] != error.shape()[0]) {
    refuse("the data {} and the error {} have different batches", to_string(x.shape()),
           to_string(error.shape()));
  }
  const int64_t groups = window.groups;
  Shape result{groups * per_group(error.shape()[1], groups), per_group(x.shape()[1], groups)};
  result.insert(result.end(), kernel.begin(), kernel.end());
  std::vector<Axis> axes = forward_axes(spatial_extents(x), kernel, window, error);
  for (Axis& axis : axes) {
    std::swap(axis.outputs, axis.taps);
    std::swap(axis.output_step, axis.tap_step);
  }
  using enum Role;
  return add_product({.input = x,
                      .input_form = {{Depth, Group, Row}, grouped(x.shape(), 1, groups)},
                      .weights = error,
                      .weight_form = {{Depth, Group, Column}, grouped(error.shape(), 1, groups)},
                      .result = result,
                      .result_form = {{Group, Column, Row}, grouped(result, 0, groups)},
                      .channel_axis = 0,
                      .axes = axes,
                      .terms = count_values(error.shape()) / error.shape()[1]},
                     epilogue);
}

}  // namespace vtakit::ops
