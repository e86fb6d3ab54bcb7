#include "vtakit/ops/chain.hpp"

#include "graph/graph.hpp"
#include "refuse.hpp"
#include "vtakit/sim/estimate.hpp"

namespace vtakit::ops {

Tensor Tensor::with_iwl(std::optional<int> iwl) const {
  if (iwl) require_within("the iwl", *iwl, -kMaxIwl, kMaxIwl);
  Tensor tensor = *this;
  tensor.iwl_ = iwl;
  return tensor;
}

Chain::Chain(Device& device, Tuning tuning)
    : graph_(std::make_shared<Graph>(&device, Hardware{device.design(), device.target()},
                                     std::move(tuning))) {}

Chain::Chain(const Design& design, Tuning tuning, Target target)
    : graph_(std::make_shared<Graph>(nullptr, Hardware{design, target}, std::move(tuning))) {}

Chain Chain::for_one_call(Device& device, Tuning tuning) {
  return Chain(std::make_shared<Graph>(&device, Hardware{device.design(), device.target()},
                                       std::move(tuning), true));
}

Tensor Chain::input(DType type, const Shape& shape, std::optional<Interval> bounds) {
  return graph_->input(type, shape, bounds);
}
Tensor Chain::constant(const View& values) {
  return graph_->is_for_one_call() ? graph_->borrow(values) : graph_->constant(values);
}
void Chain::write(const Tensor& input, const View& values) { graph_->write(input, values); }
void Chain::prepare() { graph_->prepare(); }
RunResult Chain::run() { return graph_->run(); }
Array Chain::read(const Tensor& tensor) const { return graph_->read(tensor); }
FixedArray Chain::read_fixed(const Tensor& tensor) const { return graph_->read_fixed(tensor); }
std::vector<Program> Chain::programs() { return graph_->programs(); }
const std::vector<Choice>& Chain::choices() const { return graph_->choices(); }
std::vector<const Buffer*> Chain::buffers() const { return graph_->buffers(nullptr); }
std::vector<const Buffer*> Chain::buffers(const Tensor& tensor) const {
  return graph_->buffers(&tensor);
}

Counters Chain::estimate() {
  Counters total;
  for (const Program& program : programs()) {
    total += sim::estimate(graph_->hardware().design, program);
  }
  return total;
}

}  // namespace vtakit::ops
