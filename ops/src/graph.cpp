#include "graph.hpp"

#include "refuse.hpp"
#include "search.hpp"
#include "vtakit/sim/estimate.hpp"

namespace vtakit::ops {

Graph::Graph(Device* device, const Hardware& hardware, Tuning tuning)
    : device_(device), hardware_(hardware), tuning_(std::move(tuning)) {
  hardware.design.validate();
}

Tensor Graph::reshaped(Tensor tensor, Shape shape) {
  if (count_values(shape) != count_values(tensor.shape_)) {
    refuse("cannot reshape {} to {}", to_string(tensor.shape_), to_string(shape));
  }
  tensor.shape_ = std::move(shape);
  return tensor;
}

size_t Graph::index_of(const Tensor& tensor) const {
  if (tensor.graph_.get() != this) refuse("the tensor belongs to another chain");
  return tensor.value_;
}

Tensor Graph::add_value(Value::Source source, DType type, const Shape& shape) {
  count_values(shape);
  if (!is_integer(type)) refuse("the device has no {}; quantize the values first", name(type));
  values_.push_back({source, type, shape, stages_.size() - 1});
  Tensor tensor;
  tensor.graph_ = shared_from_this();
  tensor.value_ = values_.size() - 1;
  tensor.type_ = type;
  tensor.shape_ = shape;
  return tensor;
}

Tensor Graph::input(DType type, const Shape& shape) { return add_value(Value::User, type, shape); }

Tensor Graph::constant(const View& values) {
  Tensor tensor = input(values.type, values.shape);
  if (device_ != nullptr) write(tensor, values);
  return tensor;
}

Grid Graph::selector(std::optional<int64_t> lane) {
  if (const auto found = selectors_.find(lane); found != selectors_.end()) return found->second;
  const int64_t block = config().block();
  std::vector<int8_t> tile(size_t(block * block));
  for (int64_t out = 0; out < block; ++out) tile[size_t(out * block + lane.value_or(out))] = 1;
  const Shape shape{block, block};
  return selectors_[lane] = place(constant({tile, shape}), {Memory::Wgt, shape, {0, 1}}).grid;
}

Graph::Copy& Graph::add_copy(Value& value, const Layout& layout) {
  const int64_t bytes = Stored(layout, value.type, config()).bytes(config());
  Copy copy{layout};
  if (device_ != nullptr) {
    copy.buffer = device_->allocate(size_t(bytes));
    copy.address = copy.buffer.address();
    if (value.source != Value::Device || !value.copies.empty()) {
      clear(layout, value.type, copy.buffer.view());
    }
  } else {
    const int64_t alignment = std::max(kPageBytes, config().largest_element_bytes());
    copy.address = uint32_t(imaginary_bytes_);
    imaginary_bytes_ += uint64_t(ceil_div(bytes, alignment) * alignment);
    if (imaginary_bytes_ > UINT32_MAX) refuse("the tensors do not fit the device's 4 GiB");
  }
  return value.copies.emplace_back(std::move(copy));
}

std::optional<Blocking> Graph::blocking_of(const Tensor& tensor) const {
  const Value& value = values_[index_of(tensor)];
  if (value.source != Value::Device) return std::nullopt;
  // The index past the last axis stands for none.
  const auto axis = [&](size_t i) { return i < tensor.rank() ? std::optional(i) : std::nullopt; };
  for (size_t row = tensor.rank() + 1; row-- > 0;) {
    for (size_t column = tensor.rank() + 1; column-- > 0;) {
      const Layout layout{Memory::Inp, tensor.shape(), {axis(row), axis(column)}};
      if (axis(row) && row == column) continue;
      if (layout.same_as(value.copies[0].layout, config())) return layout.blocking;
    }
  }
  return std::nullopt;
}

Stored Graph::place(const Tensor& tensor, const Layout& layout) {
  Value& value = values_[index_of(tensor)];
  for (const Copy& copy : value.copies) {
    if (copy.layout.same_as(layout, config())) return {layout, value.type, config(), copy.address};
  }
  const Copy& copy = add_copy(value, layout);
  if (value.source == Value::Device) {
    add_host_step(tensor.value_, [this, &copy](const Array& values) { fill(copy, values); });
  } else if (value.plain) {
    fill(copy, *value.plain);
    value.plain.reset();
  } else if (value.version != 0) {
    fill(copy, fetch(value, value.shape));
  }
  return {layout, value.type, config(), copy.address};
}

std::pair<Tensor, Stored> Graph::result(DType type, const Shape& shape, const Layout& layout) {
  const Tensor tensor = add_value(Value::Device, type, shape);
  return {tensor, {layout, type, config(), add_copy(values_.back(), layout).address}};
}

void Graph::on_device(std::function<void(Emitter&)> emit) {
  Stage& stage = stages_.back();
  stage.device_steps.push_back(std::move(emit));
  stage.program.reset();
  stage.loaded.reset();
}

void Graph::contract(const Contraction& contraction) {
  choices_.push_back(choose(contraction, hardware_, tuning_, device_));
  on_device([this, &kept = contractions_.emplace_back(contraction),
             schedule = choices_.back().schedule](Emitter& emitter) {
    emit(emitter, hardware_, kept, schedule);
  });
}

void Graph::add_host_step(size_t from, std::function<void(const Array&)> use) {
  const Value& value = values_[from];
  if (value.source == Value::Device && value.stage + 1 == stages_.size()) stages_.emplace_back();
  stages_.back().host_steps.push_back({from, std::move(use)});
}

Tensor Graph::on_host(const Tensor& from, const Shape& shape,
                      std::function<Array(const View&)> make) {
  Tensor tensor = add_value(Value::Host, from.type(), shape);
  add_host_step(index_of(from), [this, &value = values_.back(), seen = from.shape(),
                                 make = std::move(make)](const Array& values) {
    assign(value, make({values.bytes().data(), value.type, seen}));
  });
  return tensor.with_iwl(from.iwl());
}

void Graph::fill(const Copy& copy, const View& values) const {
  pack(copy.layout, config(), values, copy.buffer.view());
  copy.buffer.flush();
}

void Graph::assign(Value& value, const View& values) {
  if (value.copies.empty()) value.plain.emplace(values);
  for (const Copy& copy : value.copies) fill(copy, values);
  ++value.version;
}

Array Graph::fetch(const Value& value, const Shape& shape) const {
  if (value.plain) return Array(View(value.plain->bytes().data(), value.type, shape));
  Array values(value.type, shape);
  const Copy& copy = value.copies[0];
  copy.buffer.invalidate();
  unpack(copy.layout, config(), copy.buffer.view(), values);
  return values;
}

void Graph::write(const Tensor& input, const View& values) {
  Value& value = values_[index_of(input)];
  if (device_ == nullptr) refuse("a chain without a device holds no values");
  if (value.source != Value::User) refuse("only an input can be written, not an operator's result");
  if (values.type != input.type() || values.shape != input.shape()) {
    refuse("the input is {} {}, but the values are {} {}", name(input.type()),
           to_string(input.shape()), name(values.type), to_string(values.shape));
  }
  assign(value, values);
}

Array Graph::read(const Tensor& tensor) const {
  const Value& value = values_[index_of(tensor)];
  if (value.version == 0) {
    refuse("the tensor has no values yet: {}",
           value.source == Value::User ? "write it first" : "run its chain first");
  }
  return fetch(value, tensor.shape());
}

const Program& Graph::program(Stage& stage) const {
  if (!stage.program) {
    Emitter emitter(hardware_);
    for (const auto& emit : stage.device_steps) emit(emitter);
    stage.program = emitter.finish();
  }
  return *stage.program;
}

std::vector<Program> Graph::programs() {
  std::vector<Program> all;
  for (Stage& stage : stages_) {
    if (!stage.device_steps.empty()) all.push_back(program(stage));
  }
  return all;
}

void Graph::prepare() {
  if (device_ == nullptr) refuse("a chain without a device can only estimate");
  for (Stage& stage : stages_) {
    if (!stage.loaded && !stage.device_steps.empty()) stage.loaded = device_->load(program(stage));
  }
}

RunResult Graph::run() {
  prepare();
  for (const Value& value : values_) {
    if (value.source == Value::User && value.version == 0) {
      refuse("the {} input of shape {} was never written", name(value.type),
             to_string(value.shape));
    }
  }
  RunResult total;
  for (size_t i = 0; i < stages_.size(); ++i) {
    Stage& stage = stages_[i];
    for (HostStep& step : stage.host_steps) {
      const Value& from = values_[step.from];
      if (step.version != from.version) step.use(fetch(from, from.shape));
      step.version = from.version;
    }
    if (!stage.loaded) continue;
    const RunResult result = device_->run(*stage.loaded);
    total.counters += result.counters;
    total.warnings.insert(total.warnings.end(), result.warnings.begin(), result.warnings.end());
    for (Value& value : values_) value.version += value.source == Value::Device && value.stage == i;
  }
  return total;
}

std::vector<const Buffer*> Graph::buffers(const Tensor* tensor) const {
  std::vector<const Buffer*> found;
  for (size_t i = 0; i < values_.size() && device_ != nullptr; ++i) {
    if (tensor != nullptr && i != index_of(*tensor)) continue;
    for (const Copy& copy : values_[i].copies) found.push_back(&copy.buffer);
  }
  return found;
}

Tensor Tensor::with_iwl(std::optional<int> iwl) const {
  if (iwl) require_within("the integer word length", *iwl, -32, 64);
  Tensor tensor = *this;
  tensor.iwl_ = iwl;
  return tensor;
}

Chain::Chain(Device& device, Tuning tuning)
    : graph_(std::make_shared<Graph>(&device, Hardware{device.design(), device.target()},
                                     std::move(tuning))) {}

Chain::Chain(const Design& design, Tuning tuning, Target target)
    : graph_(std::make_shared<Graph>(nullptr, Hardware{design, target}, std::move(tuning))) {}

Tensor Chain::input(DType type, const Shape& shape) { return graph_->input(type, shape); }
Tensor Chain::constant(const View& values) { return graph_->constant(values); }
void Chain::write(const Tensor& input, const View& values) { graph_->write(input, values); }
void Chain::prepare() { graph_->prepare(); }
RunResult Chain::run() { return graph_->run(); }
Array Chain::read(const Tensor& tensor) const { return graph_->read(tensor); }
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
