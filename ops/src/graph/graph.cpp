#include "graph/graph.hpp"

#include <exception>

#include "refuse.hpp"
#include "tuning/search.hpp"

namespace vtakit::ops {

Graph::Attempt::Attempt(const Tensor& tensor)
    : graph_(of(tensor)),
      first_change_(graph_.undo_.size()),
      exceptions_(std::uncaught_exceptions()) {
  ++graph_.attempts_;
}

Graph::Attempt::~Attempt() {
  if (std::uncaught_exceptions() > exceptions_) {
    for (; graph_.undo_.size() > first_change_; graph_.undo_.pop_back()) graph_.undo_.back()();
  }
  if (--graph_.attempts_ == 0) graph_.undo_.clear();
}

void Graph::on_failure(std::function<void()> undo) {
  if (attempts_ != 0) undo_.push_back(std::move(undo));
}

Graph::Graph(Device* device, const Hardware& hardware, Tuning tuning, bool is_for_one_call)
    : device_(device),
      hardware_(hardware),
      tuning_(std::move(tuning)),
      is_for_one_call_(is_for_one_call) {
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
  on_failure([this] { values_.pop_back(); });
  Tensor tensor;
  tensor.graph_ = shared_from_this();
  tensor.value_ = values_.size() - 1;
  tensor.type_ = type;
  tensor.shape_ = shape;
  return tensor;
}

Tensor Graph::input(DType type, const Shape& shape, std::optional<Interval> bounds) {
  if (bounds && is_integer(type)) {
    require_within("the lower of the bounds", bounds->lo, lowest(type), highest(type));
    require_within("the upper of the bounds", bounds->hi, bounds->lo, highest(type));
  }
  Tensor tensor = add_value(Value::User, type, shape);
  values_.back().bounds = bounds;
  return tensor;
}

Tensor Graph::constant(const View& values) {
  Tensor tensor = input(values.type, values.shape);
  values_.back().is_constant = true;
  assign(values_.back(), values);
  return tensor;
}

Tensor Graph::borrow(const View& values) {
  Tensor tensor = input(values.type, values.shape);
  values_.back().is_constant = true;
  values_.back().borrowed = values;
  values_.back().version = 1;
  return tensor;
}

Grid Graph::selector(std::optional<int64_t> lane) {
  if (const auto found = selectors_.find(lane); found != selectors_.end()) return found->second;
  const int64_t block = config().block();
  std::vector<int8_t> tile(size_t(block * block));
  for (int64_t out = 0; out < block; ++out) tile[size_t(out * block + lane.value_or(out))] = 1;
  const Shape shape{block, block};
  const Grid grid = place(constant({tile, shape}), {Memory::Wgt, shape, {0, 1}}).grid;
  on_failure([this, lane] { selectors_.erase(lane); });
  return selectors_[lane] = grid;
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
    on_failure([this, before = imaginary_bytes_] { imaginary_bytes_ = before; });
    imaginary_bytes_ += uint64_t(ceil_div(bytes, alignment) * alignment);
    if (imaginary_bytes_ > UINT32_MAX) refuse("the tensors do not fit the device's 4 GiB");
  }
  value.copies.push_back(std::move(copy));
  on_failure([this, &value] {
    const bool is_only_copy = value.copies.size() == 1 && value.version != 0 && !value.borrowed;
    if (is_only_copy && !value.plain) value.plain = fetch(value, value.shape);
    value.copies.pop_back();
  });
  return value.copies.back();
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
  } else if (device_ != nullptr && value.version != 0) {
    fill(copy, value.borrowed ? *value.borrowed
               : value.plain  ? View(*value.plain)
                              : View(fetch(value, value.shape)));
    value.plain.reset();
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
  on_failure([&stage] { stage.device_steps.pop_back(); });
  stage.program.reset();
  stage.loaded.reset();
}

void Graph::contract(const Contraction& contraction) {
  choices_.push_back(choose(contraction, hardware_, tuning_, device_));
  contractions_.push_back(contraction);
  on_failure([this] {
    choices_.pop_back();
    contractions_.pop_back();
  });
  on_device([this, &kept = contractions_.back(), schedule = choices_.back().schedule](
                Emitter& emitter) { emit(emitter, hardware_, kept, schedule); });
}

void Graph::add_host_step(size_t from, std::function<void(const Array&)> use) {
  const Value& value = values_[from];
  if (value.source == Value::Device && value.stage + 1 == stages_.size()) {
    stages_.emplace_back();
    on_failure([this] { stages_.pop_back(); });
  }
  stages_.back().host_steps.push_back({from, std::move(use)});
  on_failure([this] { stages_.back().host_steps.pop_back(); });
}

Tensor Graph::add_host_value(const Tensor& from, DType type, const Shape& shape,
                             std::function<Array(const View&)> make) {
  const size_t origin = origin_of(from);
  const Tensor tensor = add_value(Value::Host, type, shape);
  values_.back().moved_from = origin;
  add_host_step(index_of(from), [this, &value = values_.back(), seen = from.shape(),
                                 make = std::move(make)](const Array& values) {
    assign(value, make({values.bytes().data(), values.type(), seen}));
  });
  return from.iwl() ? tensor.with_iwl(value_bits(type) - from.fraction_bits()) : tensor;
}

Tensor Graph::on_host(const Tensor& from, const Shape& shape,
                      std::function<Array(const View&)> make) {
  return add_host_value(from, from.type(), shape, std::move(make));
}

Tensor Graph::converted(const Tensor& from, DType type) {
  if (from.type() == type) return from;
  if (values_[index_of(from)].source != Value::Device) {
    return add_host_value(from, type, from.shape(),
                          [type](const View& values) { return quantize(values, type, 1); });
  }
  const auto iwl =
      from.iwl() ? std::optional(value_bits(type) - from.fraction_bits()) : std::nullopt;
  Tensor tensor = elementwise(Unary::Cast, from, {.type = type, .iwl = iwl});
  describe(tensor, range(from));
  return tensor;
}

void Graph::fill(const Copy& copy, const View& values) const {
  pack(copy.layout, config(), values, copy.buffer.view());
  copy.buffer.flush();
}

void Graph::assign(Value& value, const View& values) {
  value.borrowed.reset();
  if (value.copies.empty()) value.plain.emplace(values);
  for (const Copy& copy : value.copies) fill(copy, values);
  ++value.version;
}

Array Graph::fetch(const Value& value, const Shape& shape) const {
  const auto reshaped = [&](const Array& all) {
    return Array(View(all.bytes().data(), value.type, shape));
  };
  if (value.borrowed) {
    return shape == value.shape ? Array(*value.borrowed) : reshaped(Array(*value.borrowed));
  }
  if (value.plain) return reshaped(*value.plain);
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
  if (value.bounds && !value.bounds->contains(extremes(values))) {
    const Interval seen = extremes(values);
    refuse(
        "the values run from {} to {}, but the chain was built for {} to {}; make this tensor with "
        "input(), and give it wider bounds",
        seen.lo, seen.hi, value.bounds->lo, value.bounds->hi);
  }
  assign(value, values);
}

Array Graph::read(const Tensor& tensor) const {
  const Value& value = values_[index_of(tensor)];
  if (device_ == nullptr) refuse("a chain without a device holds no values");
  if (value.source != Value::User && last_run_failed_)
    refuse("the tensor has no values: the last run failed");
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
  last_run_failed_ = true;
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
  for (const auto& [index, check] : checks_) check(fetch(values_[index], values_[index].shape));
  last_run_failed_ = false;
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

}  // namespace vtakit::ops
