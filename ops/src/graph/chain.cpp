#include "vtakit/ops/chain.hpp"

#include "graph/passes.hpp"
#include "refuse.hpp"
#include "vtakit/ops/executor.hpp"
#include "vtakit/sim/estimate.hpp"

namespace vtakit::ops {

// A graph, and what has been made of it. That is made again when it is next needed after the graph
// has grown, and the values on the device move over.
struct Chain::State {
  State(Device* own_device, const Hardware& hardware, Tuning tuning, bool is_for_one_call)
      : device(own_device),
        graph(std::make_shared<Graph>(hardware, is_for_one_call)),
        scheduler(std::move(tuning), own_device) {}

  // Every operator adds a value.
  bool is_compiled() const { return compiled && compiled_values == graph->values.size(); }

  const Graph& compile() {
    if (is_compiled()) return *compiled;
    graph->forget_unused_constants();
    std::shared_ptr<Graph> fresh = ops::compile(*graph, scheduler);
    choices.clear();
    for (const Node& node : fresh->nodes) {
      if (const auto* product = std::get_if<ProductOp>(&node.op))
        choices.push_back(product->choice);
    }
    unload();
    executable.reset();
    compiled = std::move(fresh);
    compiled_values = graph->values.size();
    has_newer_constants = false;
    return *compiled;
  }

  const std::shared_ptr<const Executable>& lower() {
    const Graph& planned = compile();
    if (!executable) executable = std::make_shared<const Executable>(ops::lower(planned));
    return executable;
  }

  Executor& load() {
    if (device == nullptr) refuse("a chain without a device can only estimate");
    if (executor && is_compiled()) return *executor;
    executor.emplace(*device, lower());
    std::erase_if(waiting, [&](const auto& entry) {
      if (graph->values[entry.first].source != Source::User) return false;
      executor->write(entry.first, entry.second);
      return true;
    });
    return *executor;
  }

  bool is_spoilt(const Value& value) const {
    return value.source != Source::User && executor && executor->has_failed();
  }

  void unload() {
    for (ValueId id = 0; executor && id < compiled_values; ++id) {
      const Value& value = graph->values[id];
      if (is_spoilt(value)) {
        waiting.erase(id);
      } else if (!value.constant && executor->has_values(id) && graph->is_held(id)) {
        waiting.try_emplace(id, executor->read(id, value.shape));
      }
    }
    executor.reset();
  }

  Device* device;
  std::shared_ptr<Graph> graph;
  Scheduler scheduler;

  std::shared_ptr<Graph> compiled;
  size_t compiled_values = 0;  // How many the graph had then.
  std::vector<Choice> choices;
  std::shared_ptr<const Executable> executable;
  std::optional<Executor> executor;
  /// Inputs that the executor has yet to get, and the results of an earlier executor.
  std::map<ValueId, Array> waiting;
  bool has_newer_constants = false;  // Than those of `compiled`, or of what is lowered from it.
};

Tensor Tensor::with_iwl(std::optional<int> iwl) const {
  if (iwl) require_within("the iwl", *iwl, -kMaxIwl, kMaxIwl);
  Tensor tensor = *this;
  tensor.iwl_ = iwl;
  return tensor;
}

Chain::Chain(Device& device, Tuning tuning)
    : state_(std::make_shared<State>(&device, Hardware{device.design(), device.target()},
                                     std::move(tuning), false)) {}

Chain::Chain(const Design& design, Tuning tuning, Target target)
    : state_(std::make_shared<State>(nullptr, Hardware{design, target}, std::move(tuning), false)) {
}

Chain Chain::for_one_call(Device& device, Tuning tuning) {
  return Chain(std::make_shared<State>(&device, Hardware{device.design(), device.target()},
                                       std::move(tuning), true));
}

Tensor Chain::input(DType type, const Shape& shape, std::optional<Interval> bounds) {
  return state_->graph->input(type, shape, bounds);
}

Tensor Chain::constant(const View& values) {
  Graph& graph = *state_->graph;
  graph.forget_unused_constants();
  return graph.is_for_one_call() ? graph.borrow(values) : graph.constant(Array(values));
}

void Chain::begin_layer(size_t layer) { state_->graph->begin_layer(layer); }

void Chain::write(const Tensor& input, const View& values) {
  State& state = *state_;
  const ValueId id = state.graph->id_of(input);
  if (state.device == nullptr) refuse("a chain without a device holds no values");
  state.graph->accept(input, values);
  if (state.graph->values[id].constant) state.has_newer_constants = true;
  if (state.executor && state.is_compiled()) return state.executor->write(id, values);
  state.waiting.insert_or_assign(id, Array(values));
}

void Chain::prepare() { state_->load(); }

RunResult Chain::run() {
  RunResult result = state_->load().run();
  state_->waiting.clear();
  return result;
}

Array Chain::read(const Tensor& tensor) const {
  const State& state = *state_;
  const ValueId id = state.graph->id_of(tensor);
  const Value& value = state.graph->values[id];
  if (state.device == nullptr) refuse("a chain without a device holds no values");
  if (state.is_spoilt(value)) refuse("the tensor has no values: the last run failed");
  if (const auto waiting = state.waiting.find(id); waiting != state.waiting.end()) {
    return Array(waiting->second).reshaped(tensor.shape());
  }
  if (state.executor && id < state.compiled_values && state.executor->has_values(id)) {
    return state.executor->read(id, tensor.shape());
  }
  if (value.constant) return Array(value.constant->view).reshaped(tensor.shape());
  refuse("the tensor has no values yet: {}",
         value.source == Source::User ? "write it first" : "run its chain first");
}

FixedArray Chain::read_fixed(const Tensor& tensor) const {
  const std::optional<Narrowing>& how = state_->graph->value_of(tensor).known.on_read;
  if (!how) return {read(tensor), tensor.iwl()};
  return narrowed(read(tensor), tensor.fraction_bits(), *how);
}

std::shared_ptr<const Executable> Chain::executable() {
  State& state = *state_;
  state.lower();
  if (state.has_newer_constants) {  // Others may hold the present one, so it must not change.
    auto renewed = std::make_shared<Executable>(*state.executable);
    for (ValueId id = 0; id < state.compiled_values; ++id) {
      renewed->values[id].constant = state.graph->values[id].constant;
    }
    state.executable = std::move(renewed);
    state.has_newer_constants = false;
  }
  return state.executable;
}

ValueId Chain::id_of(const Tensor& tensor) const { return state_->graph->id_of(tensor); }

std::string Chain::listing() const { return to_string(state_->compile()); }

std::vector<Program> Chain::programs() {
  if (state_->device != nullptr) return state_->load().programs();
  std::vector<Program> all;
  for (const Executable::Stage& stage : state_->lower()->stages) {
    if (stage.program) all.push_back(*stage.program);
  }
  return all;
}

Counters Chain::estimate() {
  Counters total;
  for (const Executable::Stage& stage : state_->lower()->stages) {
    if (stage.program) total += sim::estimate(state_->graph->hardware().design, *stage.program);
  }
  return total;
}

const std::vector<Choice>& Chain::choices() const {
  state_->compile();
  return state_->choices;
}

std::vector<const Buffer*> Chain::buffers() const {
  std::vector<const Buffer*> all;
  if (state_->device == nullptr) return all;
  for (const Buffer& buffer : state_->load().buffers()) all.push_back(&buffer);
  return all;
}

std::vector<const Buffer*> Chain::buffers(const Tensor& tensor) const {
  const ValueId id = id_of(tensor);
  std::vector<const Buffer*> own;
  if (state_->device == nullptr) return own;
  const std::vector<Buffer>& all = state_->load().buffers();
  for (const Executable::Copy& copy : state_->executable->values[id].copies) {
    own.push_back(&all[copy.region]);
  }
  return own;
}

}  // namespace vtakit::ops
