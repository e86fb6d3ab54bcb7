#include <bit>
#include <numeric>

#include "functions.hpp"
#include "refuse.hpp"
#include "shapes.hpp"

namespace vtakit::ops {
namespace {

// Folds the windows of x with ADD, MIN or MAX.
Lane fold(LanePass& pass, AluOp op, const Tensor& x, Blocking blocking,
          const std::map<size_t, Axis>& windows) {
  Interval range = Interval::of(x.type());
  const int64_t initial = op == AluOp::Add ? 0 : op == AluOp::Min ? range.hi : range.lo;
  for (const auto& [at, axis] : windows) {
    if (op == AluOp::Add && Interval{}.contains(range)) {
      range = {range.lo * axis.taps, range.hi * axis.taps};
    }
  }
  const auto step = [op](const Lane& state, const Lane& value, const Lane& /*taps_left*/) {
    return Formula::apply(op, state, value);
  };
  return pass.fold(x, blocking, windows, int32_t(initial), step, range);
}

// One level of a tree, which leaves `window.outputs` values along an axis.
Tensor shorten(AluOp op, const Tensor& x, Blocking& blocking, size_t axis, const Axis& window) {
  Shape shape = x.shape();
  shape[axis] = window.outputs;
  const Blocking before = blocking;
  if (axis == blocking.column) blocking.column.reset();
  LanePass pass(Graph::of(x), shape, blocking);
  Tensor result = pass.write(fold(pass, op, x, before, {{axis, window}}),
                             op == AluOp::Add ? DType::Int32 : x.type());
  pass.finish();
  return result;
}

// Keeps the axes, with extent 1. The columns go last, when the least is left, as their lanes are
// taken one at a time.
Tensor fold_axes(AluOp op, Tensor x, Blocking blocking, AxisSet axes) {
  constexpr int64_t kFanIn = 32;
  const Config& config = Graph::of(x).config();
  const auto fold_axis = [&](size_t axis) {
    while (x.shape()[axis] > 1) {
      // Where there is little beside the axis, parts of it make the tiles long.
      const int64_t length = x.shape()[axis];
      const int64_t beside =
          volume(Layout{Memory::Inp, x.shape(), blocking}.extents(config)) / length;
      const int64_t outputs = beside >= kFanIn ? 1 : ceil_div(length, kFanIn);
      x = shorten(op, x, blocking, axis, {outputs, ceil_div(length, outputs), length, 1, outputs});
    }
  };
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (axes[axis] && axis != blocking.column) fold_axis(axis);
  }
  if (const auto axis = blocking.column; axis && axes[*axis] && x.shape()[*axis] > 1) {
    const int64_t length = x.shape()[*axis];
    const int64_t block = config.block();
    x = shorten(op, x, blocking, *axis,
                {ceil_div(length, block), std::min(length, block), length, block});
    fold_axis(*axis);
  }
  return x;
}

// The numbers from `first` on, row-major over `shape`.
Tensor counting(Graph& graph, const Shape& shape, int32_t first, int32_t step) {
  std::vector<int32_t> numbers(size_t(count_values(shape)));
  std::ranges::generate(numbers, [&] { return std::exchange(first, first + step); });
  const DType type = numbers.size() <= INT16_MAX ? DType::Int16 : DType::Int32;
  return graph.constant(quantize({numbers, shape}, type, 1));
}

// Finds the extreme, gives every other value an index past the end, and takes the least index.
Tensor first_extreme(AluOp op, const Tensor& x, Blocking blocking, AxisSet axes) {
  Shape along = x.shape();
  for (size_t axis = 0; axis < along.size(); ++axis) along[axis] = axes[axis] ? along[axis] : 1;
  const auto bits = int(std::bit_width(uint64_t(count_values(along))));
  if (bits > 30) refuse("cannot index {} values; the limit is 2^30", count_values(along));

  const Tensor extreme = fold_axes(op, x, blocking, axes);
  LanePass pass(Graph::of(x), x.shape(), blocking);
  const Lane value = pass.read(x);
  const Lane misses = 1 - is_zero(value - pass.read(extreme));
  const Lane index = pass.read(counting(Graph::of(x), along, 0, 1));
  const Tensor candidates = pass.write(index + (misses << bits), DType::Int32);
  pass.finish();
  return fold_axes(AluOp::Min, candidates, blocking, axes);
}

// The windows over an image's spatial axes.
struct Windows {
  Windows(const Tensor& x, const Pool& pool) : result(x.shape()) {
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
      axes[2 + i] = {result[2 + i], taps, size, stride, 1, -pad};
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
Lane window_sizes(LanePass& pass, Graph& graph, const Windows& windows) {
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
  return pass.read(graph.constant({sizes, positions})).within({least, most});
}

}  // namespace

Tensor reduce(Reduction op, const Tensor& x, const Shape& axes, bool keep_axes) {
  const AxisSet set = axes.empty() ? AxisSet().set() : parse_axes(axes, x.shape());
  const Blocking blocking = choose_blocking(x.shape(), {x}, set);
  const AluOp step = op == Reduction::Sum                              ? AluOp::Add
                     : op == Reduction::Min || op == Reduction::ArgMin ? AluOp::Min
                                                                       : AluOp::Max;
  Tensor result = op >= Reduction::ArgMin ? first_extreme(step, x, blocking, set)
                                          : fold_axes(step, x, blocking, set);
  if (op == Reduction::Sum && result.type() != DType::Int32) {  // Every axis had extent 1.
    result = elementwise(Unary::Cast, x.with_iwl({}), {DType::Int32});
  }
  if (op < Reduction::ArgMin && x.iwl()) {
    result = result.with_iwl(value_bits(result.type()) - x.fraction_bits());
  }
  return keep_axes ? result : Graph::reshaped(result, without_axes(x.shape(), set));
}

Tensor equal_count(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) {
    refuse("equal_count takes one shape, not {} and {}", to_string(a.shape()),
           to_string(b.shape()));
  }
  return reshape(reduce(Reduction::Sum, elementwise(Binary::Equal, a, b)), {1});
}

Tensor max_pool(const Tensor& x, const Pool& pool) {
  const Windows windows(x, pool);
  LanePass pass(Graph::of(x), windows.result, Windows::kBlocking);
  const Tensor result =
      pass.write(fold(pass, AluOp::Max, x, Windows::kBlocking, windows.axes), x.type());
  pass.finish();
  return result.with_iwl(x.iwl());
}

// Each value carries, in its low bits, the number of taps after it: the first maximum is greatest.
std::pair<Tensor, Tensor> max_pool_with_argmax(const Tensor& x, const Pool& pool) {
  constexpr int kTapBits = 15;
  if (x.type() == DType::Int32) {
    refuse("max_pool_with_argmax takes at most 16 bits; cast the int32");
  }
  Graph& graph = Graph::of(x);
  const Windows windows(x, pool);
  LanePass pass(graph, windows.result, Windows::kBlocking);
  const auto step = [](const Lane& state, const Lane& value, const Lane& taps_left) {
    return max(state, (value << kTapBits) + taps_left);
  };
  const Lane best = pass.fold(x, Windows::kBlocking, windows.axes, INT32_MIN, step, {});
  const Tensor greatest = pass.write(best >> kTapBits, x.type());
  const Tensor winners = pass.write(low_bits(best, kTapBits), DType::Int16);
  pass.finish();

  Shape winner_shape = windows.result;
  winner_shape.insert(winner_shape.begin() + 2, windows.kernel.size(), 1);
  Shape tap_shape = windows.kernel;
  tap_shape.resize(2 * tap_shape.size(), 1);
  const Tensor taps = counting(graph, tap_shape, int32_t(count_values(tap_shape)) - 1, -1);
  return {greatest.with_iwl(x.iwl()),
          elementwise(Binary::Equal, reshape(winners, winner_shape), taps)};
}

Tensor average_pool(const Tensor& x, const Pool& pool, const Output& output) {
  if (x.type() == DType::Int32) refuse("average_pool takes at most 16 bits; cast the int32");
  const Windows windows(x, pool);
  const NumberFormat format(output, x.type(), x.iwl());
  LanePass pass(Graph::of(x), windows.result, Windows::kBlocking);
  const Lane sum = fold(pass, AluOp::Add, x, Windows::kBlocking, windows.axes);
  const Lane sizes = window_sizes(pass, Graph::of(x), windows);
  const Tensor result = pass.write(divide({sum, x.fraction_bits()}, {sizes}, format), format.type);
  pass.finish();
  return result.with_iwl(format.iwl);
}

}  // namespace vtakit::ops
