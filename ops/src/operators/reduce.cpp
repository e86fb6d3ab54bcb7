#include <bit>

#include "graph/folds.hpp"
#include "operators/shapes.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// One level of a tree, which leaves `window.outputs` values along an axis.
Tensor shorten(AluOp op, const Tensor& x, Blocking& blocking, size_t axis, const Axis& window) {
  Graph& graph = Graph::of(x);
  Shape shape = x.shape();
  shape[axis] = window.outputs;
  const Blocking before = blocking;
  if (axis == blocking.column) blocking.column.reset();
  LanePass pass(graph, shape, blocking);
  std::optional<Tensor> result;
  if (op == AluOp::Add) {
    const Wide sum = add_up(pass, x, before, {{axis, window}});
    result = pass.write(sum, sum.fits_lane() ? DType::Int32 : DType::Int64);
    graph.describe(*result, sum.range());
  } else {
    result = write_like(x, pass, find_extreme(pass, op, x, before, {{axis, window}}));
  }
  pass.finish();
  return *result;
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

// Finds the extreme, gives every other value an index past the end, and takes the least index.
Tensor first_extreme(AluOp op, const Tensor& x, Blocking blocking, AxisSet axes) {
  Shape along = x.shape();
  for (size_t axis = 0; axis < along.size(); ++axis) along[axis] = axes[axis] ? along[axis] : 1;
  const auto bits = int(std::bit_width(uint64_t(count_values(along))));
  if (bits > 30) refuse("cannot index {} values; the limit is 2^30", count_values(along));

  const Tensor extreme = fold_axes(op, x, blocking, axes);
  LanePass pass(Graph::of(x), x.shape(), blocking);
  const Wide value = pass.read(x).value;
  const Lane misses = 1 - are_equal(value, pass.read(extreme).value);
  const Lane index = pass.read_lane(counting(Graph::of(x), along, 0, 1));
  const Tensor candidates = pass.write(index + (misses << bits), DType::Int32);
  pass.finish();
  Tensor first = fold_axes(AluOp::Min, candidates, blocking, axes);
  Graph::of(x).describe(first, Range::of({0, count_values(along) - 1}));
  return first;
}

// Adds the mantissas exactly, and then brings their sum into its format if it is not in it.
Tensor sum(const Tensor& x, Blocking blocking, AxisSet axes) {
  Graph& graph = Graph::of(x);
  if (x.iwl() || size_of(x.type()) > 2) graph.look_at(x);
  const int64_t count = count_values(x.shape()) / count_values(without_axes(x.shape(), axes));
  const Range range = graph.range(x).summed(count);
  const Range mantissas = range.scaled(x.fraction_bits());
  if (!mantissas.fits(DType::Int64))
    refuse("the sum may reach {:.3g}, which takes more than 64 bits; cast its operand",
           range.magnitude());

  const bool is_narrow = mantissas.fits(DType::Int32) && x.type() != DType::Int64;
  const DType type = is_narrow ? DType::Int32 : DType::Int64;
  Tensor total = fold_axes(AluOp::Add, x.with_iwl({}), blocking, axes);
  if (total.type() != type || count == 1)
    total = elementwise(Unary::Cast, total, {.type = type, .overflow = Overflow::Wrap});
  if (x.iwl()) total = total.with_iwl(value_bits(type) - x.fraction_bits());
  std::optional<Narrowing> on_read;
  if (x.iwl() && graph.is_for_one_call()) on_read = {DType::Int32, Rounding::Nearest};
  graph.describe(total, range, on_read);
  return total;
}

}  // namespace

Tensor reduce(Reduction op, const Tensor& x, const Shape& axes, bool keep_axes) {
  const AxisSet set = axes.empty() ? AxisSet().set() : parse_axes(axes, x.shape());
  const Blocking blocking = choose_blocking(x.shape(), {x}, set);
  const Graph::Attempt attempt(x);
  const AluOp step = op == Reduction::Min || op == Reduction::ArgMin ? AluOp::Min : AluOp::Max;
  const Tensor result = op == Reduction::Sum      ? sum(x, blocking, set)
                        : op >= Reduction::ArgMin ? first_extreme(step, x, blocking, set)
                                                  : fold_axes(step, x, blocking, set);
  return keep_axes ? result : Graph::reshaped(result, without_axes(x.shape(), set));
}

Tensor equal_count(const Tensor& a, const Tensor& b) {
  if (a.shape() != b.shape()) {
    refuse("equal_count takes one shape, not {} and {}", to_string(a.shape()),
           to_string(b.shape()));
  }
  const Graph::Attempt attempt(a);
  return reshape(reduce(Reduction::Sum, elementwise(Binary::Equal, a, b)), {1});
}

}  // namespace vtakit::ops
