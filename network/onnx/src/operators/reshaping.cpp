// Operators that only see values another way, and so give the device nothing to do.

#include "operators/reshaping.hpp"

namespace vtakit::onnx {
namespace {

void identity(Call& call) { call.give(call.value(0)); }

void dropout(Call& call) {
  if (call.has(2) && call.number(2, "training mode") != 0) refuse("training is not supported");
  identity(call);
}

void reshape(Call& call) {
  const Shape wanted = call.constant(1, "shape").integers();
  const Shape& from = call.shape(0);
  Shape shape = wanted;
  for (size_t axis = 0; axis < std::min(shape.size(), from.size()); ++axis) {
    if (shape[axis] == 0 && call.node.integer("allowzero", 0) == 0) shape[axis] = from[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = volume(from) / std::max<int64_t>(volume(shape), 1);
  }
  if (volume(shape) != volume(from)) {
    refuse("it cannot reshape {} to {}", ops::to_string(from), ops::to_string(wanted));
  }
  call.give(reshaped(call.value(0), shape));
}

void flatten(Call& call) {
  const std::span<const int64_t> from = call.shape(0);
  const int64_t axis = call.node.integer("axis", 1);
  const size_t split = axis == std::ssize(from) ? from.size() : axis_within(axis, from.size());
  call.give(reshaped(call.value(0), {volume(from.first(split)), volume(from.subspan(split))}));
}

void squeeze(Call& call) {
  const Shape& from = call.shape(0);
  if (!call.has(1)) return call.give(reshaped(call.value(0), squeezed(from)));
  const Axes dropped = axes_within(call.constant(1, "axes").integers(), from.size());
  Shape shape;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (std::ranges::count(dropped, axis) == 0) {
      shape.push_back(from[axis]);
    } else if (from[axis] != 1) {
      refuse("axis {} of {} is not of extent 1", axis, ops::to_string(from));
    }
  }
  call.give(reshaped(call.value(0), shape));
}

void unsqueeze(Call& call) {
  const Shape named = call.constant(1, "axes").integers();
  if (named.size() > ops::kMaxRank) refuse("it adds {} axes", named.size());
  Shape shape = call.shape(0);
  Axes added = axes_within(named, shape.size() + named.size());
  std::ranges::sort(added);
  for (const size_t axis : added) shape.insert(shape.begin() + ptrdiff_t(axis), 1);
  call.give(reshaped(call.value(0), shape));
}

void transpose(Call& call) {
  const size_t rank = call.shape(0).size();
  Axes order = in_sequence(rank);
  std::ranges::reverse(order);
  if (call.node.has("perm")) order = axes_within(call.node.integers("perm"), rank);
  if (order.size() != rank) refuse("its perm does not name all {} axes", rank);
  if (call.is_constant(0)) return call.give(call.constant(0, "input").transposed(order));
  call.give(call.builder.transposed(call.activation(0), order));
}

}  // namespace

Value reshaped(const Value& x, const Shape& shape) {
  volume(shape);
  if (const auto* constant = std::get_if<Constant>(&x)) return constant->reshaped(shape);
  if (const auto* probabilities = std::get_if<Probabilities>(&x)) {
    const Activation& logits = probabilities->logits;
    const auto axis = axis_after_reshape(logits.shape(), probabilities->axis, shape);
    if (!axis) refuse("it changes the axis of a Softmax, which runs on the host");
    return Probabilities{std::get<Activation>(reshaped(logits, shape)), *axis,
                         probabilities->format};
  }
  Activation result = std::get<Activation>(x);
  result.arrangement = result.arrangement.reshaped(shape);
  return result;
}

OperatorTable reshaping_operators() {
  return {{"Identity", identity},  {"Dropout", dropout}, {"Reshape", reshape},
          {"Flatten", flatten},    {"Squeeze", squeeze}, {"Unsqueeze", unsqueeze},
          {"Transpose", transpose}};
}

}  // namespace vtakit::onnx
