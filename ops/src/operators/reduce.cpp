#include "graph/graph.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// The result keeps the axes, with an extent of 1.
Tensor add_reduction(Reduction what, const Tensor& x, AxisSet axes, DType type) {
  Graph& graph = Graph::of(x);
  Shape shape = x.shape();
  for (size_t axis = 0; axis < shape.size(); ++axis) shape[axis] = axes[axis] ? 1 : shape[axis];
  Tensor result = graph.result(type, shape);
  graph.add(
      {ReduceOp{what, axes}, {{graph.id_of(x), {.shape = x.shape()}}}, {{graph.id_of(result)}}});
  return result;
}

Tensor sum(const Tensor& x, AxisSet axes, int64_t count) {
  Graph& graph = Graph::of(x);
  if (x.iwl() || size_of(x.type()) > 2) graph.bound_by_values(x);
  const Range range = graph.range(x).summed(count);
  const Range mantissas = range.scaled(x.fraction_bits());
  if (!mantissas.fits(DType::Int64)) {
    refuse("the sum may reach {:.3g}, which takes more than 64 bits; cast its operand",
           range.magnitude());
  }
  const bool is_narrow = mantissas.fits(DType::Int32) && x.type() != DType::Int64;
  const DType type = is_narrow ? DType::Int32 : DType::Int64;
  Tensor total = count == 1 ? elementwise(Unary::Cast, x.with_iwl({}),
                                          {.type = type, .overflow = Overflow::Wrap})
                            : add_reduction(Reduction::Sum, x, axes, type);
  if (x.iwl()) total = total.with_iwl(value_bits(type) - x.fraction_bits());
  std::optional<Narrowing> on_read;
  if (x.iwl() && graph.is_for_one_call()) on_read = {DType::Int32, Rounding::Nearest};
  graph.describe(total, range, on_read);
  return total;
}

Tensor extreme(Reduction what, const Tensor& x, AxisSet axes, int64_t count) {
  if (count == 1) return x;
  Tensor result = add_reduction(what, x, axes, x.type()).with_iwl(x.iwl());
  Graph::of(x).describe(result, Graph::of(x).range(x));
  return result;
}

Tensor index_of_extreme(Reduction what, const Tensor& x, AxisSet axes, int64_t count) {
  if (count >= 1 << 30) refuse("cannot index {} values; the limit is 2^30", count);
  Tensor result = add_reduction(what, x, axes, DType::Int32);
  Graph::of(x).describe(result, Range::of({0, count - 1}));
  return result;
}

}  // namespace

Tensor reduce(Reduction op, const Tensor& x, const Shape& axes, bool keep_axes) {
  const AxisSet set = axes.empty() ? AxisSet().set() : parse_axes(axes, x.shape());
  const Shape rest = without_axes(x.shape(), set);
  const int64_t count = count_values(x.shape()) / count_values(rest);
  const Graph::Attempt attempt(x);
  const Tensor result = op == Reduction::Sum      ? sum(x, set, count)
                        : op >= Reduction::ArgMin ? index_of_extreme(op, x, set, count)
                                                  : extreme(op, x, set, count);
  return keep_axes ? result : Graph::reshaped(result, rest);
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
