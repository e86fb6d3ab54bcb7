#include "graph/reductions.hpp"

#include <bit>

#include "graph/folds.hpp"
#include "operators/conv.hpp"

namespace vtakit::ops {
namespace {

// A tree of folds, which leaves some axes with an extent of 1.
class FoldTree {
 public:
  // A sum ends in `type`, if that is named, and otherwise takes whatever holds it.
  FoldTree(AluOp op, const Tensor& x, Blocking blocking, AxisSet axes, std::optional<DType> type)
      : op_(op), x_(x.with_iwl({})), blocking_(blocking), axes_(axes), type_(type) {}

  // The columns go last, when the least is left, as their lanes are taken one at a time.
  Tensor fold() && {
    for (size_t axis = 0; axis < x_.rank(); ++axis) {
      if (axes_[axis] && axis != blocking_.column) fold_axis(axis);
    }
    if (const auto axis = blocking_.column; axis && axes_[*axis] && x_.shape()[*axis] > 1) {
      const int64_t length = x_.shape()[*axis];
      const int64_t block = Graph::of(x_).config().block();
      if (block > 1 && length >= kFewestBlocks * block && x_.rank() < kMaxRank)
        return fold_by_blocks(*axis, block);
      shorten(*axis, {.outputs = ceil_div(length, block),
                      .taps = std::min(length, block),
                      .inputs = length,
                      .output_step = block});
      fold_axis(*axis);
    }
    return x_;
  }

 private:
  static constexpr int64_t kFanIn = 32;

  static constexpr int64_t kFewestBlocks = 4;

  // Whole blocks fold into one with all lanes at work, as if they had an axis of their own. That
  // leaves the lanes of that one, and those of a last block that is not whole.
  Tensor fold_by_blocks(size_t axis, int64_t block) {
    const int64_t length = x_.shape()[axis];
    const int64_t whole = length / block * block;
    Shape shape = x_.shape();
    shape[axis] = block;
    Shape in_blocks = shape;
    in_blocks.insert(in_blocks.begin() + ptrdiff_t(axis), whole / block);
    Blocking moved{blocking_.row, axis + 1};
    if (moved.row > axis) ++*moved.row;

    const Tensor head = whole == length ? x_ : slice(x_, int64_t(axis), 0, whole);
    Tensor left = Graph::reshaped(
        FoldTree(op_, Graph::reshaped(head, in_blocks), moved, AxisSet().set(axis), std::nullopt)
            .fold(),
        shape);
    if (whole != length) {
      const Tensor tail = slice(x_, int64_t(axis), whole, length);
      const Output as_left{.type = left.type(), .overflow = Overflow::Wrap};
      left = concat(
          {left, tail.type() == left.type() ? tail : elementwise(Unary::Cast, tail, as_left)},
          int64_t(axis));
    }
    return FoldTree(op_, left, blocking_, axes_, type_).fold();
  }

  void fold_axis(size_t axis) {
    while (x_.shape()[axis] > 1) {
      // Where there is little beside the axis, parts of it make the tiles long.
      const int64_t length = x_.shape()[axis];
      const Layout layout{Memory::Inp, x_.shape(), blocking_};
      const int64_t beside = volume(element_extents(layout, Graph::of(x_).config())) / length;
      const int64_t outputs = beside >= kFanIn ? 1 : ceil_div(length, kFanIn);
      shorten(axis, {.outputs = outputs,
                     .taps = ceil_div(length, outputs),
                     .inputs = length,
                     .tap_step = outputs});
    }
  }

  // One level of the tree.
  void shorten(size_t axis, const Axis& window) {
    Graph& graph = Graph::of(x_);
    Shape shape = x_.shape();
    shape[axis] = window.outputs;
    const Blocking before = blocking_;
    if (axis == blocking_.column) blocking_.column.reset();
    LaneNode node(graph, shape, blocking_);
    if (op_ == AluOp::Add) {
      const Wide sum = add_up(node, x_, before, {{axis, window}});
      const bool is_last = count_values(shape) == count_values(without_axes(shape, axes_));
      x_ = node.write(sum, is_last && type_  ? *type_
                           : sum.fits_lane() ? DType::Int32
                                             : DType::Int64);
      graph.describe(x_, sum.range());
    } else {
      x_ = write_like(x_, node, find_extreme(node, op_, x_, before, {{axis, window}}));
    }
    node.finish();
  }

  AluOp op_;
  Tensor x_;
  Blocking blocking_;
  AxisSet axes_;
  std::optional<DType> type_;
};

// Finds the extreme, gives every other value an index past the end, and takes the least index.
void find_first_extreme(AluOp op, const Tensor& x, Blocking blocking, AxisSet axes) {
  Shape along = x.shape();
  for (size_t axis = 0; axis < along.size(); ++axis) along[axis] = axes[axis] ? along[axis] : 1;
  const auto bits = int(std::bit_width(uint64_t(count_values(along))));

  const Tensor extreme = FoldTree(op, x, blocking, axes, x.type()).fold();
  LaneNode node(Graph::of(x), x.shape(), blocking);
  const Wide value = node.read(x).value;
  const Lane misses = 1 - are_equal(value, node.read(extreme).value);
  const Lane index = node.read_lane(counting(Graph::of(x), along, 0, 1));
  const Tensor candidates = node.write(index + (misses << bits), DType::Int32);
  node.finish();
  FoldTree(AluOp::Min, candidates, blocking, axes, DType::Int32).fold();
}

// The windows of a sum that is a pool: one over the positions of an image whose channels lie along
// the lanes. That loads whole rows, where a fold would load one tap at a time.
std::optional<std::vector<Axis>> as_pool(const Tensor& x, Blocking blocking, AxisSet axes) {
  constexpr int64_t kMostTaps = 1 << 16;
  const Shape& shape = x.shape();
  if (shape.size() < 3 || shape.size() > 5 || axes[0] || axes[1] || !pools_by_gemm(x))
    return std::nullopt;
  if (!are_alike({Memory::Inp, shape, blocking}, {Memory::Inp, shape, {0, 1}},
                 Graph::of(x).config()))
    return std::nullopt;
  if (count_values(shape) / count_values(without_axes(shape, axes)) > kMostTaps)
    return std::nullopt;
  std::vector<Axis> windows;
  for (size_t axis = 2; axis < shape.size(); ++axis) {
    const int64_t taps = axes[axis] ? shape[axis] : 1;
    windows.push_back({.outputs = shape[axis] / taps, .taps = taps, .inputs = shape[axis]});
  }
  return windows;
}

}  // namespace

std::vector<Node> spell_out_reduction(Graph& graph, const Node& node, Blocking blocking) {
  const auto [what, axes] = std::get<ReduceOp>(node.op);
  const Port& operand = node.inputs[0];
  const ValueId result = node.outputs[0].value;
  const Tensor x = Graph::reshaped(graph.tensor_of(operand.value), operand.layout.shape);
  const AluOp op = what == Reduction::Sum                                ? AluOp::Add
                   : what == Reduction::Min || what == Reduction::ArgMin ? AluOp::Min
                                                                         : AluOp::Max;
  if (what == Reduction::ArgMin || what == Reduction::ArgMax) {
    find_first_extreme(op, x, blocking, axes);
  } else if (const auto windows = op == AluOp::Add ? as_pool(x, blocking, axes) : std::nullopt) {
    sum_pool_by_gemm(x, *windows, graph.values[result].type);
  } else {
    FoldTree(op, x, blocking, axes, graph.values[result].type).fold();
  }

  std::vector<Node> steps = std::exchange(graph.nodes, {});
  for (Node& step : steps) {
    step.layers = node.layers;
    if (!step.is_on_host()) graph.values[step.outputs[0].value].is_kept = false;
  }
  steps.back().outputs[0].value = result;
  return steps;
}

}  // namespace vtakit::ops
