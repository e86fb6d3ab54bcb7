#include "graph/lane_node.hpp"

namespace vtakit::ops {

LaneNode::LaneNode(Graph& graph, Shape shape, std::optional<Blocking> blocking)
    : graph_(graph),
      layout_{Memory::Inp, std::move(shape), blocking.value_or(Blocking{})},
      op_{.formula = Formula(graph.hardware().target), .has_blocking = blocking.has_value()} {
  count_values(layout_.shape);
}

int LaneNode::add_operand(const Tensor& tensor) {
  const Shape shape = with_rank(tensor.shape(), layout_.shape.size());
  inputs_.push_back({graph_.id_of(tensor), {Memory::Inp, shape, layout_.blocking}});
  return int(inputs_.size()) - 1;
}

Real LaneNode::read(const Tensor& tensor) {
  return {load(op_.formula, add_operand(tensor), tensor.type(), graph_.bounds(tensor)),
          tensor.fraction_bits()};
}

Lane LaneNode::read_lane(const Tensor& tensor) {
  return op_.formula.load(add_operand(tensor), tensor.type());
}

Lane LaneNode::read_byte(const Tensor& tensor) {
  return op_.formula.load_byte(add_operand(tensor), tensor.type());
}

std::vector<Lane> LaneNode::fold(const Tensor& x, Blocking blocking, std::map<size_t, Axis> windows,
                                 const Fold& how) {
  inputs_.push_back({graph_.id_of(x), {Memory::Inp, x.shape(), blocking}});
  const auto count = int(how.initial.size());
  Formula start(graph_.hardware().target);
  Formula step(graph_.hardware().target);
  std::vector<Lane> states;
  std::vector<Lane> results;
  for (int i = 0; i < count; ++i) {
    start.keep(i, start.state(i) + how.initial[size_t(i)]);
    states.push_back(step.state(i));
    results.push_back(op_.formula.state(i, how.ranges[size_t(i)]));
  }
  const Wide value = load(step, 0, x.type(), graph_.bounds(x));
  states = how.step(states, value, step.tap(count_taps(windows)));
  for (int i = 0; i < count; ++i) step.keep(i, states[size_t(i)]);
  op_.fold = {std::move(windows), count, {start, count}, {step, count}};
  return results;
}

Tensor LaneNode::add_result(DType type) {
  Tensor tensor = graph_.result(type, layout_.shape);
  outputs_.push_back({graph_.id_of(tensor), layout_});
  return tensor;
}

Tensor LaneNode::write(const Wide& value, DType type) {
  store(op_.formula, int(outputs_.size()), type, value);
  return add_result(type);
}

Tensor LaneNode::write_requantised(Requantisation how, DType type, const Lane& value,
                                   const std::optional<Lane>& addend) {
  op_.formula.store_unrounded(value, addend);
  op_.requantisation = std::move(how);
  return add_result(type);
}

void LaneNode::finish() {
  const Hardware& hardware = graph_.hardware();
  op_.body = {op_.formula, op_.fold ? op_.fold->states : 0};
  hardware.require_room(Memory::Acc,
                        accumulators_needed(hardware, op_.body, op_.fold ? &*op_.fold : nullptr));
  graph_.add({std::move(op_), std::move(inputs_), std::move(outputs_)});
}

}  // namespace vtakit::ops
