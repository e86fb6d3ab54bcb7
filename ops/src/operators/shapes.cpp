// Operators that only see values under another shape, or move them.

#include "graph/graph.hpp"
#include "refuse.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {
namespace {

void require_rank(const Tensor& x, size_t rank, std::string_view layout) {
  if (x.rank() != rank) {
    refuse("{} needs {} axes, not the shape {}", layout, rank, to_string(x.shape()));
  }
}

Tensor moved(const Tensor& x, const Rearrangement& how) {
  return Graph::of(x).rearranged(x, how.extents, how);
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  Shape known = shape;
  if (const auto open = std::ranges::find(known, -1); open != known.end()) {
    *open = 1;
    const int64_t rest = count_values(known);
    if (count_values(x.shape()) % rest != 0) {
      refuse("cannot reshape {} to {}", to_string(x.shape()), to_string(shape));
    }
    *open = count_values(x.shape()) / rest;
  }
  return Graph::reshaped(x, known);
}

Tensor squeeze(const Tensor& x, const Shape& axes) {
  AxisSet dropped = parse_axes(axes, x.shape());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (dropped[axis] && x.shape()[axis] != 1) {
      refuse("axis {} of {} is not of extent 1", axis, to_string(x.shape()));
    }
    if (axes.empty()) dropped[axis] = x.shape()[axis] == 1;
  }
  return Graph::reshaped(x, without_axes(x.shape(), dropped));
}

Tensor transpose(const Tensor& x, const Shape& axes) {
  if (parse_axes(axes, x.shape()).count() != x.rank()) {
    refuse("the axes {} leave out some of the shape {}", to_string(axes), to_string(x.shape()));
  }
  std::vector<size_t> order;
  for (const int64_t axis : axes) order.push_back(parse_axis(axis, x.shape()));
  const Rearrangement how = permuted(as_it_is(x.shape()), order);
  Graph& graph = Graph::of(x);
  if (graph.value_of(x).source != Source::Device) return moved(x, how);

  Tensor result = graph.result(x.type(), how.extents).with_iwl(x.iwl());
  graph.describe(result, graph.range(x));
  graph.add({RepackOp{order},
             {{graph.id_of(x), {.shape = x.shape()}}},
             {{graph.id_of(result), {.shape = how.extents}}}});
  return result;
}

Tensor to_nc1hwc0(const Tensor& x, ImageLayout from, int64_t c0) {
  require_rank(x, 4, kImageLayoutNames.at(size_t(from)));
  require_within("c0", c0, 1, INT16_MAX);
  const size_t channel_axis = from == ImageLayout::Nhwc ? 3 : 1;
  const int64_t c1 = ceil_div(x.shape()[channel_axis], c0);
  Shape spare(4);
  spare[channel_axis] = c1 * c0 - x.shape()[channel_axis];
  Shape split = x.shape();
  split[channel_axis] = c0;
  split.insert(split.begin() + ptrdiff_t(channel_axis), c1);
  const Rearrangement blocks = regrouped(in_frame(x.shape(), Shape(4), spare, 0), split);
  return moved(x, from == ImageLayout::Nhwc ? permuted(blocks, {0, 3, 1, 2, 4})
                                            : permuted(blocks, {0, 1, 3, 4, 2}));
}

Tensor from_nc1hwc0(const Tensor& x, int64_t channels, ImageLayout to) {
  require_rank(x, 5, "nc1hwc0");
  const Shape& shape = x.shape();
  require_within("the number of channels", channels, (shape[1] - 1) * shape[4] + 1,
                 shape[1] * shape[4]);
  Rearrangement used = as_it_is({shape[0], shape[1] * shape[4], shape[2], shape[3]});
  used.extents[1] = channels;
  return moved(transpose(x, {0, 1, 4, 2, 3}),
               to == ImageLayout::Nhwc ? permuted(used, {0, 2, 3, 1}) : used);
}

}  // namespace vtakit::ops
