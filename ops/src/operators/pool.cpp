#include <bit>

#include "graph/folds.hpp"
#include "operators/conv.hpp"
#include "operators/division.hpp"
#include "operators/format.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// The windows over an image's spatial axes.
struct PoolAxes {
  PoolAxes(const Tensor& x, const Pool& pool) : result(x.shape()) {
    if (x.rank() < 3 || x.rank() > 5) {
      refuse("pooling takes one to three spatial axes after the first two, not the shape {}",
             to_string(x.shape()));
    }
    const size_t count = x.rank() - 2;
    for (size_t i = 0; i < count; ++i) {
      const int64_t size = x.shape()[2 + i];
      const int64_t taps = per_axis("the kernel", pool.kernel, i, count, 1);
      const int64_t stride =
          pool.stride.empty() ? taps : per_axis("the stride", pool.stride, i, count, 1);
      int64_t pad = per_axis("the padding", pool.pad, i, count, 0);
      int64_t pad_end =
          pool.pad_end.empty() ? pad : per_axis("the end padding", pool.pad_end, i, count, 0);
      if (pool.same) {
        if (pad + pad_end != 0) refuse("pooling takes either same or a padding, not both");
        const int64_t total =
            std::max<int64_t>((ceil_div(size, stride) - 1) * stride + taps - size, 0);
        pad = total / 2;
        pad_end = total - pad;
      }
      if (std::max(pad, pad_end) >= taps) {
        refuse("the padding must be less than the kernel, {}", taps);
      }
      if (size + pad + pad_end < taps) {
        refuse("a kernel of {} does not fit {} padded positions", taps, size + pad + pad_end);
      }
      result[2 + i] = (size + pad + pad_end - taps) / stride + 1;
      axes[2 + i] = {.outputs = result[2 + i],
                     .taps = taps,
                     .inputs = size,
                     .output_step = stride,
                     .offset = -pad};
      kernel.push_back(taps);
    }
    require_within("the size of the kernel", count_values(kernel), 1, INT16_MAX);
  }

  static constexpr Blocking kBlocking{0, 1};
  Shape result;
  Shape kernel;
  std::map<size_t, Axis> axes;
};

// How many taps of each window are no padding.
Lane window_sizes(LaneNode& node, Graph& graph, const PoolAxes& windows) {
  std::vector<int16_t> sizes{1};
  for (const auto& [at, axis] : windows.axes) {
    std::vector<int16_t> more;
    for (const int16_t size : sizes) {
      for (int64_t start = axis.offset, i = 0; i < axis.outputs; ++i, start += axis.output_step) {
        more.push_back(int16_t(
            size * (std::min(start + axis.taps, axis.inputs) - std::max<int64_t>(start, 0))));
      }
    }
    sizes = std::move(more);
  }
  const auto [least, most] = std::ranges::minmax(sizes);
  if (least == most) return least;
  const Shape positions(windows.result.begin() + 2, windows.result.end());
  return node.read_lane(graph.constant(Array({sizes, positions}))).within({least, most});
}

}  // namespace

Tensor max_pool(const Tensor& x, const Pool& pool) {
  const PoolAxes windows(x, pool);
  const Graph::Attempt attempt(x);
  Graph& graph = Graph::of(x);
  std::vector<Axis> axes;
  for (const auto& [at, axis] : windows.axes) axes.push_back(axis);
  if (const auto greatest = pools_by_gemm(x) ? max_pool_by_gemm(x, axes) : std::nullopt) {
    Tensor result = greatest->with_iwl(x.iwl());
    graph.describe(result, graph.range(x));
    return result;
  }
  LaneNode node(graph, windows.result, PoolAxes::kBlocking);
  Tensor result =
      write_like(x, node, find_extreme(node, AluOp::Max, x, PoolAxes::kBlocking, windows.axes));
  node.finish();
  return result;
}

// Each value carries, in its low bits, the number of taps after it: the first maximum is greatest.
std::pair<Tensor, Tensor> max_pool_with_argmax(const Tensor& x, const Pool& pool) {
  constexpr int kTapBits = 15;
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);
  if (size_of(x.type()) > 2) graph.bound_by_values(x);
  if (!Interval{-(1 << 16), UINT16_MAX}.contains(graph.bounds(x))) {
    refuse("max_pool_with_argmax takes values of at most 16 bits; cast the {}", name(x.type()));
  }
  const PoolAxes windows(x, pool);
  LaneNode node(graph, windows.result, PoolAxes::kBlocking);
  const auto step = [](const std::vector<Lane>& best, const Wide& value, const Lane& taps_left) {
    return std::vector{max(best[0], (value.lane() << kTapBits) + taps_left)};
  };
  const Lane best =
      node.fold(x, PoolAxes::kBlocking, windows.axes, {{INT32_MIN}, {Interval{}}, step})[0];
  const Tensor greatest = write_like(x, node, best >> kTapBits);
  const Tensor winners = node.write(low_bits(best, kTapBits), DType::Int16);
  node.finish();

  Shape winner_shape = windows.result;
  winner_shape.insert(winner_shape.begin() + 2, windows.kernel.size(), 1);
  Shape tap_shape = windows.kernel;
  tap_shape.resize(2 * tap_shape.size(), 1);
  const Tensor taps = counting(graph, tap_shape, int32_t(count_values(tap_shape)) - 1, -1);
  return {greatest, elementwise(Binary::Equal, reshape(winners, winner_shape), taps)};
}

Tensor average_pool(const Tensor& x, const Pool& pool, const Output& output) {
  const PoolAxes windows(x, pool);
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);
  Outlook outlook{.usual_type = x.type(), .is_fixed = x.iwl().has_value(), .selects = true};
  if (outlook.picks_iwl(output)) graph.bound_by_values(x);
  outlook.range = graph.range(x);
  // With these, even the least average above 0 fills its type.
  outlook.exact_fraction = x.fraction_bits() + value_bits(output.type.value_or(x.type())) + 1 +
                           int(std::bit_width(uint64_t(count_taps(windows.axes))));
  const NumberFormat format(graph, output, outlook);

  LaneNode node(graph, windows.result, PoolAxes::kBlocking);
  const Wide total = add_up(node, x, PoolAxes::kBlocking, windows.axes);
  const Lane sizes = window_sizes(node, graph, windows);
  Tensor result = format.write(node, divide({total, x.fraction_bits()}, {sizes}, format));
  node.finish();
  return result;
}

}  // namespace vtakit::ops
