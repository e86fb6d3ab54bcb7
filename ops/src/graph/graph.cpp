#include "graph/graph.hpp"

#include <exception>

#include "refuse.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {

struct Tensor::Handle {
  std::shared_ptr<Graph> graph;
  ValueId id;
};

Graph::Attempt::Attempt(const Tensor& tensor)
    : graph_(of(tensor)),
      values_(graph_.values.size()),
      nodes_(graph_.nodes.size()),
      revisions_(graph_.revised_.size()),
      exceptions_(std::uncaught_exceptions()) {
  ++graph_.attempts_;
}

Graph::Attempt::~Attempt() {
  if (std::uncaught_exceptions() > exceptions_) {
    for (auto& revised = graph_.revised_; revised.size() > revisions_; revised.pop_back()) {
      graph_.values[revised.back().first].known = revised.back().second;
    }
    while (graph_.nodes.size() > nodes_) graph_.nodes.pop_back();
    graph_.values.resize(values_);
    graph_.handles_.resize(values_);
  }
  if (--graph_.attempts_ == 0) graph_.revised_.clear();
}

Graph::Graph(const Hardware& hardware, bool is_for_one_call)
    : hardware_(hardware), is_for_one_call_(is_for_one_call) {
  hardware.design.validate();
}

Graph& Graph::of(const Tensor& tensor) { return *tensor.handle_->graph; }

Tensor Graph::reshaped(Tensor tensor, Shape shape) {
  if (count_values(shape) != count_values(tensor.shape_)) {
    refuse("cannot reshape {} to {}", to_string(tensor.shape_), to_string(shape));
  }
  tensor.shape_ = std::move(shape);
  return tensor;
}

ValueId Graph::id_of(const Tensor& tensor) const {
  if (&of(tensor) != this) refuse("the tensor belongs to another chain");
  return tensor.handle_->id;
}

Tensor Graph::tensor_of(ValueId id) {
  handles_.resize(values.size());
  Tensor tensor;
  tensor.handle_ = handles_[id].lock();
  if (!tensor.handle_) {
    tensor.handle_ = std::make_shared<Tensor::Handle>(Tensor::Handle{shared_from_this(), id});
    handles_[id] = tensor.handle_;
  }
  tensor.type_ = values[id].type;
  tensor.shape_ = values[id].shape;
  return tensor;
}

std::shared_ptr<Graph> Graph::snapshot() const {
  auto copy = std::make_shared<Graph>(hardware_, is_for_one_call_);
  copy->values = values;
  copy->nodes = nodes;
  for (const Node& node : nodes) {
    for (const Port& input : node.inputs) {
      Value& value = copy->values[input.value];
      value.is_kept = value.source != Source::Device || !handles_[input.value].expired();
    }
  }
  return copy;
}

Tensor Graph::add_value(Source source, DType type, const Shape& shape) {
  count_values(shape);
  if (!is_integer(type)) refuse("the device has no {}; quantize the values first", name(type));
  values.push_back({source, type, shape});
  return tensor_of(values.size() - 1);
}

Tensor Graph::input(DType type, const Shape& shape, std::optional<Interval> bounds) {
  if (bounds && is_integer(type)) {
    require_within("the lower of the bounds", bounds->lo, lowest(type), highest(type));
    require_within("the upper of the bounds", bounds->hi, bounds->lo, highest(type));
  }
  Tensor tensor = add_value(Source::User, type, shape);
  values.back().known.bounds = bounds;
  return tensor;
}

// A node's result comes after its operands, so no node reads what lies past the last result.
void Graph::forget_unused_constants() {
  constexpr size_t kMostOfOneCall = 16;
  ValueId id = values.size() - std::min(values.size(), kMostOfOneCall);
  if (!nodes.empty())
    id = std::max(id,
                  nodes.back().outputs.empty() ? values.size() : nodes.back().outputs.back().value);
  for (; id < values.size(); ++id) {
    if (values[id].constant && handles_[id].expired()) values[id] = {.source = Source::Host};
  }
}

Tensor Graph::constant(Array array) {
  const auto owner = std::make_shared<const Array>(std::move(array));
  Tensor tensor = input(owner->type(), owner->shape());
  values.back().constant = {*owner, owner};
  return tensor;
}

Tensor Graph::borrow(const View& view) {
  Tensor tensor = input(view.type, view.shape);
  values.back().constant = {view};
  return tensor;
}

Tensor Graph::result(DType type, const Shape& shape) {
  return add_value(Source::Device, type, shape);
}

void Graph::add(Node node) {
  if (layer_) node.layers = {*layer_};
  nodes.push_back(std::move(node));
}

Tensor Graph::add_host_value(const Tensor& from, DType type, const Shape& shape,
                             Rearrangement how) {
  const ValueId origin = origin_of(from);
  const Tensor tensor = add_value(Source::Host, type, shape);
  // What is known of the origin allows for a frame of zeros, but of nothing else.
  if (how.fill == 0) values.back().known.moved_from = origin;
  add({std::move(how), {{id_of(from)}}, {{id_of(tensor)}}});
  return from.iwl() ? tensor.with_iwl(value_bits(type) - from.fraction_bits()) : tensor;
}

Tensor Graph::rearranged(const Tensor& from, const Shape& shape, Rearrangement how) {
  return add_host_value(from, from.type(), shape, std::move(how));
}

Tensor Graph::converted_on_host(const Tensor& from, DType type) {
  return add_host_value(from, type, from.shape(), as_it_is(from.shape()));
}

void Graph::check_after_run(const Tensor& tensor, DomainCheck check) {
  add({std::move(check), {{id_of(tensor)}}});
}

}  // namespace vtakit::ops
