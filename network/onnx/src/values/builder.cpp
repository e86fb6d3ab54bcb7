#include "values/builder.hpp"

#include "errors.hpp"
#include "values/requantise.hpp"

namespace vtakit::onnx {
namespace {

// How many steps the greatest magnitude gets, where the model names no format.
constexpr double kNarrowReach = INT16_MAX;
constexpr double kWideReach = 1 << 23;
constexpr double kFactorReach = 1 << 22;  // Its product with a byte fits a lane.

network::Quantisation meaning_of(const Format& format) {
  return {format.scale, int32_t(format.zero_point)};
}

double step_for(double magnitude, double reach) {
  if (!std::isfinite(magnitude)) refuse("its values are not finite");
  return magnitude < 0x1p-200 ? 1 : magnitude / reach;
}

// Stored values that are only clipped, and at values that their format has, lose nothing in it.
std::optional<Format> exact_format(const Activation& x) {
  const Activation unclipped = x.with(x.formula);
  if (unclipped.stored() == nullptr) return std::nullopt;
  const Format format = unclipped.stored()->format();
  if (unclipped.is_wide() && !x.is_wide()) return std::nullopt;  // The clip lets it be narrower.
  const auto has = [&](double bound) {
    const double position = format.position(bound);
    return position == std::round(position);
  };
  const bool overlaps = format.position(x.clip.least) <= double(highest(format.type)) &&
                        format.position(x.clip.most) >= double(lowest(format.type));
  return overlaps && has(x.clip.least) && has(x.clip.most) ? std::optional(format) : std::nullopt;
}

}  // namespace

// ---- Layers ----

void Builder::enter(std::optional<size_t> layer) {
  if (!layer) return;
  layer_ = layer;
  chain_.begin_layer(*layer);
}

size_t Builder::begin_layer(const Node& node, uint64_t macs) {
  network_.layers.push_back({.name = node.name, .operators = {node.written_op}, .macs = macs});
  enter(network_.layers.size() - 1);
  return network_.layers.size() - 1;
}

size_t Builder::continue_layer(const Activation& x, const Node& node) {
  if (!x.layer) return begin_layer(node);
  network_.layers[*x.layer].operators.push_back(node.written_op);
  enter(x.layer);
  return *x.layer;
}

void Builder::add_host_layer(const std::string& name, const std::string& op) {
  network_.layers.push_back({.name = name, .operators = {op}, .is_on_host = true});
}

// ---- Values ----

ops::Tensor Builder::compute(const Activation& x, const Format& format) {
  const std::optional<size_t> readers_layer = layer_;
  enter(x.layer);
  const ops::Tensor tensor = [&] {
    if (const auto* sum = std::get_if<Sum>(&x.formula))
      return requantise(*sum, x.clip, format, even_halves_);
    if (const auto* product = std::get_if<SumOfProducts>(&x.formula)) {
      return requantise(*product, x.clip, format, even_halves_, chain_);
    }
    if (const auto* selection = std::get_if<Selection>(&x.formula)) return selection->make(format);
    return quantise_input(std::get<FloatInput>(x.formula).index, format);
  }();
  enter(readers_layer);
  return ops::reshape(tensor, x.device_shape);
}

Quantised Builder::store(Activation& x) {
  if (const Quantised* stored = x.stored()) return *stored;
  if (const auto* input = std::get_if<FloatInput>(&x.formula)) {
    refuse<NotQuantised>("the input '{}' reaches it without being quantised",
                         network_.inputs[input->index].name);
  }
  const std::optional<Format> exact = exact_format(x);
  const double reach = x.is_wide() ? kWideReach : kNarrowReach;
  const Format format = exact.value_or(
      Format{x.is_wide() ? DType::Int32 : DType::Int16, step_for(x.magnitude(), reach)});
  Quantised stored(compute(x, format), format);
  stored.reach = std::min(stored.reach, std::ceil(x.magnitude() / format.scale));
  x = x.with(Sum{{stored}});
  if (x.lanes == Lanes::Any) x.lanes = Lanes::Second;
  return stored;
}

Quantised Builder::store_as_in_model(Activation& x) {
  const Quantised stored = store(x);
  return stored.with(x.arrangement.apply(stored.tensor));
}

Activation Builder::from_constant(const Constant& constant, DType for_floats) {
  if (constant.size() == 0) refuse("one of its operands is empty");
  const auto& scales = constant.scales();
  const Quantised stored = [&]() -> Quantised {
    if (is_integer(constant.type())) return {chain_.constant(constant.view()), 1, 0};
    if (scales && !scales->is_per_axis() && size_of(constant.view().type) <= 2) {
      return {chain_.constant(constant.view()), scales->scales[0], scales->zero_points[0]};
    }
    const std::vector<double> reals = constant.reals();
    const ops::View view(reals, constant.shape());
    const double reach = for_floats == DType::Int16 ? kNarrowReach : kFactorReach;
    const double step = step_for(ops::greatest_magnitude(view), reach);
    Quantised rounded(chain_.constant(ops::quantize(view, for_floats, 1 / step)), step, 0);
    rounded.reach = reach;
    return rounded;
  }();
  Activation result(stored, Lanes::Any);
  result.type = constant.type();
  return result;
}

Activation Builder::transposed(Activation x, const Axes& order) {
  x.arrangement = x.arrangement.reshaped(with_rank(x.shape(), order.size()));
  if (order == in_sequence(order.size())) return x;
  if (!x.arrangement.is_permutation()) {
    const DType type = x.type;
    x = Activation(store_as_in_model(x), Lanes::Any);
    x.type = type;
  }
  x.arrangement = x.arrangement.transposed(order);
  return x;
}

// ---- Terminals ----

Activation Builder::add_input(const ModelInput& input) {
  has_symbolic_axis_ |= input.has_symbolic_axis;
  network_.inputs.push_back({.name = input.name,
                             .type = input.type,
                             .shape = input.shape,
                             .axes = in_sequence(input.shape.size())});
  std::optional<Quantised>& stored = inputs_.emplace_back();
  Activation x(FloatInput{inputs_.size() - 1}, input.shape, Lanes::Any);
  x.type = input.type;
  if (is_integer(input.type)) {
    x.formula = Sum{{stored.emplace(chain_.input(input.type, input.shape), 1, 0)}};
  }
  return x;
}

ops::Tensor Builder::quantise_input(size_t index, const Format& format) {
  network::Terminal& terminal = network_.inputs[index];
  std::optional<Quantised>& stored = inputs_[index];
  if (!stored) {
    stored.emplace(chain_.input(format.type, terminal.shape), format);
    terminal.on_device = meaning_of(format);
    add_host_layer(terminal.name, "QuantizeLinear");
  }
  if (stored->format() != format) {
    refuse("the input '{}' is quantised in two different ways", terminal.name);
  }
  return stored->tensor;
}

network::Terminal& Builder::add_terminal(const std::string& name, const Activation& x,
                                         ops::Tensor tensor) {
  if (!x.arrangement.is_permutation()) tensor = x.arrangement.apply(tensor);
  outputs_.push_back(tensor);
  return network_.outputs.emplace_back(network::Terminal{.name = name,
                                                         .type = x.type,
                                                         .shape = x.shape(),
                                                         .value = chain_.id_of(tensor),
                                                         .axes = x.arrangement.device_order()});
}

void Builder::add_output(const std::string& name, Activation x) {
  if (is_integer(x.type)) {
    add_terminal(name, x, compute(x, {x.type}));
    return;
  }
  const Quantised stored = store(x);
  add_terminal(name, x, stored.tensor).on_device = meaning_of(stored.format());
  add_host_layer(name, "DequantizeLinear");
}

void Builder::add_output(const std::string& name, Probabilities probabilities) {
  const Quantised logits = store(probabilities.logits);
  network::Terminal& terminal = add_terminal(name, probabilities.logits, logits.tensor);
  terminal.on_device = meaning_of(logits.format());
  terminal.softmax_axis = probabilities.axis;
  if (const std::optional<Format>& format = probabilities.format) {
    terminal.type = format->type;
    terminal.in_model = meaning_of(*format);
  }
}

network::CompiledNetwork Builder::finish() {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const std::optional<Quantised>& used = inputs_[i];
    network_.inputs[i].value = chain_.id_of(used ? used->tensor : quantise_input(i, {}));
  }
  network_.executable = chain_.executable();
  return std::move(network_);
}

}  // namespace vtakit::onnx
