// Operators that copy slices on the device.

#include "graph/graph.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// The operands agree in everything but their extent along the axis.
Tensor add_gather(const std::vector<Tensor>& operands, size_t axis, std::vector<Pick> picks) {
  const Tensor& first = operands.front();
  Graph& graph = Graph::of(first);
  Range range = graph.range(first);
  std::vector<Port> inputs;
  for (const Tensor& operand : operands) {
    inputs.push_back({graph.id_of(operand), {.shape = operand.shape()}});
    range = either(range, graph.range(operand));
  }
  Shape shape = first.shape();
  shape[axis] = std::ssize(picks);
  Tensor result = graph.result(first.type(), shape).with_iwl(first.iwl());
  graph.describe(result, range);
  graph.add({GatherOp{axis, std::move(picks)}, inputs, {{graph.id_of(result), {.shape = shape}}}});
  return result;
}

// The shape with another extent along an axis. Throws Error if that is past the limits.
Shape resized(Shape shape, size_t axis, int64_t extent) {
  shape[axis] = extent;
  count_values(shape);
  return shape;
}

void pick_all(std::vector<Pick>& picks, size_t operand, int64_t extent) {
  for (int64_t index = 0; index < extent; ++index) picks.push_back({operand, index});
}

}  // namespace

Tensor concat(const std::vector<Tensor>& parts, int64_t axis) {
  if (parts.empty()) refuse("concat needs at least one tensor");
  const Tensor& first = parts.front();
  const size_t along = parse_axis(axis, first.shape());
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (part.rank() != first.rank() ||
        resized(part.shape(), along, 1) != resized(first.shape(), along, 1)) {
      refuse("cannot join {} and {} along axis {}", to_string(first.shape()),
             to_string(part.shape()), along);
    }
    if (part.type() != first.type() || part.iwl() != first.iwl()) {
      refuse("concat takes tensors of one type and word length; cast them first");
    }
    total += part.shape()[along];
  }
  if (parts.size() == 1) return first;
  resized(first.shape(), along, total);
  std::vector<Pick> picks;
  for (size_t i = 0; i < parts.size(); ++i) pick_all(picks, i, parts[i].shape()[along]);
  return add_gather(parts, along, std::move(picks));
}

Tensor take(const Tensor& x, const Shape& indices, int64_t axis) {
  const size_t along = parse_axis(axis, x.shape());
  const int64_t extent = x.shape()[along];
  std::vector<Pick> picks;
  for (const int64_t index : indices) {
    require_within("an index", index, -extent, extent - 1);
    picks.push_back({0, index < 0 ? index + extent : index});
  }
  return add_gather({x}, along, std::move(picks));
}

Tensor slice(const Tensor& x, int64_t axis, int64_t start, int64_t stop, int64_t step) {
  const int64_t extent = x.shape()[parse_axis(axis, x.shape())];
  require_within("the step", step, -kMaxValues, kMaxValues);
  if (step == 0) refuse("the step is 0");
  const auto within_axis = [&](int64_t index) {
    const int64_t least = step > 0 ? 0 : -1;
    return std::clamp(index < 0 ? index + extent : index, least, extent + least);
  };
  Shape indices;
  const int64_t end = within_axis(stop);
  for (int64_t i = within_axis(start); step > 0 ? i < end : i > end; i += step)
    indices.push_back(i);
  if (indices.empty()) refuse("the slice from {} to {} of {} is empty", start, stop, extent);
  return step == 1 && std::ssize(indices) == extent ? x : take(x, indices, axis);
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
    const int64_t extent = x.shape()[axis];
    resized(padded.shape(), axis, before[axis] + extent + after[axis]);
    // A mantissa's low bytes come first.
    const View slab(&fill, x.type(), resized(padded.shape(), axis, 1), Shape(x.rank(), 0));
    const Tensor filling = graph.constant(Array(slab)).with_iwl(x.iwl());
    graph.look_at(filling);

    std::vector<Pick> picks(size_t(before[axis]), {1, 0});
    pick_all(picks, 0, extent);
    picks.resize(picks.size() + size_t(after[axis]), {1, 0});
    padded = add_gather({padded, filling}, axis, std::move(picks));
  }
  return padded;
}

}  // namespace vtakit::ops
