// Operators that copy slices on the device.

#include "graph/graph.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// The operands agree in everything but their extent along the axis.
Tensor add_gather(const std::vector<Tensor>& operands, size_t axis, std::vector<Picks> picks) {
  const Tensor& first = operands.front();
  Graph& graph = Graph::of(first);
  Range range = graph.range(first);
  std::vector<Port> inputs;
  for (const Tensor& operand : operands) {
    inputs.push_back({graph.id_of(operand), {.shape = operand.shape()}});
    range = either(range, graph.range(operand));
  }
  Shape shape = first.shape();
  std::erase_if(picks, [](const Picks& some) { return some.count == 0; });
  shape[axis] = 0;
  for (const Picks& some : picks) shape[axis] += some.count;
  Tensor result = graph.result(first.type(), shape).with_iwl(first.iwl());
  graph.describe(result, range);
  graph.add({GatherOp{axis, std::move(picks)}, inputs, {{graph.id_of(result), {.shape = shape}}}});
  return result;
}

Shape one_slice(Shape shape, size_t axis) {
  shape[axis] = 1;
  return shape;
}

}  // namespace

Tensor concat(const std::vector<Tensor>& parts, int64_t axis) {
  if (parts.empty()) refuse("concat needs at least one tensor");
  const Tensor& first = parts.front();
  const size_t along = parse_axis(axis, first.shape());
  std::vector<Picks> picks;
  for (const Tensor& part : parts) {
    if (part.rank() != first.rank() ||
        one_slice(part.shape(), along) != one_slice(first.shape(), along)) {
      refuse("cannot join {} and {} along axis {}", to_string(first.shape()),
             to_string(part.shape()), along);
    }
    if (part.type() != first.type() || part.iwl() != first.iwl()) {
      refuse("concat takes tensors of one type and word length; cast them first");
    }
    picks.push_back({.operand = picks.size(), .count = part.shape()[along]});
  }
  if (parts.size() == 1) return first;
  return add_gather(parts, along, std::move(picks));
}

Tensor take(const Tensor& x, const Shape& indices, int64_t axis) {
  const size_t along = parse_axis(axis, x.shape());
  const int64_t extent = x.shape()[along];
  std::vector<Picks> picks;
  for (const int64_t index : indices) {
    require_within("an index", index, -extent, extent - 1);
    picks.push_back({.first = index < 0 ? index + extent : index});
  }
  return add_gather({x}, along, std::move(picks));
}

Tensor slice(const Tensor& x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  const size_t along = parse_axis(axis, x.shape());
  const int64_t extent = x.shape()[along];
  require_within("the step", step, -kMaxValues, kMaxValues);
  if (step == 0) refuse("the step is 0");
  const auto within_axis = [&](int64_t index) {
    const int64_t least = step > 0 ? 0 : -1;
    return std::clamp(index < 0 ? index + extent : index, least, extent + least);
  };
  const int64_t first = within_axis(start);
  const int64_t distance = (within_axis(stop) - first) * (step > 0 ? 1 : -1);
  if (distance <= 0) refuse("the slice from {} to {} of {} is empty", start, stop, extent);
  const int64_t count = ceil_div(distance, std::abs(step));
  if (step == 1 && count == extent) return x;
  return add_gather({x}, along, {{.first = first, .count = count, .step = step}});
}

Tensor pad(const Tensor& x, const Shape& before, const Shape& after, int64_t fill) {
  if (before.size() != x.rank() || after.size() != x.rank()) {
    refuse("the paddings {} and {} need a value for each axis of {}", to_string(before),
           to_string(after), to_string(x.shape()));
  }
  require_within("the fill", fill, lowest(x.type()), highest(x.type()));
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);
  Tensor padded = x;
  for (size_t axis = x.rank(); axis-- > 0;) {
    require_within("a padding", before[axis], 0, kMaxValues);
    require_within("a padding", after[axis], 0, kMaxValues);
    if (before[axis] + after[axis] == 0) continue;
    // A mantissa's low bytes come first.
    const View slab(&fill, x.type(), one_slice(padded.shape(), axis), Shape(x.rank(), 0));
    const Tensor filling = graph.constant(Array(slab)).with_iwl(x.iwl());
    graph.bound_by_values(filling);

    padded = add_gather({padded, filling}, axis,
                        {{.operand = 1, .count = before[axis], .step = 0},
                         {.operand = 0, .count = x.shape()[axis]},
                         {.operand = 1, .count = after[axis], .step = 0}});
  }
  return padded;
}

}  // namespace vtakit::ops
