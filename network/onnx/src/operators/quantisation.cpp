// QuantizeLinear and DequantizeLinear, and Cast.

#include "operators/arithmetic.hpp"
#include "operators/call.hpp"

namespace vtakit::onnx {
namespace {

ConstantScales read_scales(const Call& call) {
  if (call.node.integer("block_size", 0) != 0) refuse("scales for blocks are not supported");
  ConstantScales result{.scales = call.constant(1, "scale").reals()};
  result.zero_points = call.has(2) ? call.constant(2, "zero point").integers() : Shape{0};
  for (const double scale : result.scales) {
    if (!(scale > 0 && std::isfinite(scale))) refuse("it has a scale of {:g}", scale);
  }
  const size_t count = std::max(result.scales.size(), result.zero_points.size());
  if (result.scales.size() == 1) result.scales.assign(count, double(result.scales[0]));
  if (result.zero_points.size() == 1) result.zero_points.assign(count, +result.zero_points[0]);
  if (result.scales.size() != result.zero_points.size() || count == 0) {
    refuse("it has {} scales and {} zero points", result.scales.size(), result.zero_points.size());
  }
  if (!result.is_per_axis()) return result;

  if (!call.is_constant(0)) refuse("an activation must have one scale, not one for each channel");
  const Shape& shape = call.shape(0);
  result.axis = axis_within(call.node.integer("axis", 1), shape.size());
  if (shape[result.axis] != int64_t(count)) {
    refuse("it has {} scales for axis {} of {}", count, result.axis, ops::to_string(shape));
  }
  return result;
}

DType named_type(const Node& node, std::string_view attribute) {
  const std::optional<DType> type = type_of_code(node.integer(attribute, 0));
  if (!type) refuse("the type number {} is not supported", node.integer(attribute, 0));
  return *type;
}

Format format_of(DType type, const ConstantScales& scales) {
  if (!is_integer(type) || type == DType::Int64) refuse("{} is no quantised type", name(type));
  for (const int64_t zero_point : scales.zero_points) {
    if (ops::Interval::of(type).contains({zero_point, zero_point})) continue;
    refuse("the zero point {} is no {}", zero_point, name(type));
  }
  return {type, scales.scales[0], scales.zero_points[0]};
}

Constant quantise_constant(const Constant& x, DType type, const ConstantScales& by) {
  const int64_t run = by.is_per_axis() ? stride_of(x.shape(), by.axis) : x.size();
  return Constant::generate(type, x.shape(), [&](int64_t i) {
    const size_t at = size_t(i / run) % by.scales.size();
    // The quotient is a float32 in ONNX, which decides where the halves are.
    return std::nearbyint(float(x.real(i) / by.scales[at])) + double(by.zero_points[at]);
  });
}

void quantize_linear(Call& call) {
  const ConstantScales scales = read_scales(call);
  const bool names_type = call.node.integer("output_dtype", 0) != 0;
  const Format format = format_of(call.has(2)  ? call.type(2)
                                  : names_type ? named_type(call.node, "output_dtype")
                                               : DType::UInt8,
                                  scales);
  if (call.is_constant(0)) {
    return call.give(quantise_constant(call.constant(0, "input"), format.type, scales));
  }
  if (const auto* probabilities = std::get_if<Probabilities>(&call.value(0))) {
    if (probabilities->format) refuse("it quantises integers");
    return call.give(Probabilities{probabilities->logits, probabilities->axis, format});
  }
  Activation x = call.activation(0);
  const bool is_device_work = !std::holds_alternative<FloatInput>(x.formula) &&
                              (x.stored() == nullptr || x.stored()->format() != format);
  if (is_device_work && !x.layer) x.layer = call.builder.begin_layer(call.node);
  if (is_device_work && x.lanes == Lanes::Any) x.lanes = Lanes::Second;
  Format wanted = format;
  if (is_device_work && call.node.rounds_after_zero_point && format.zero_point % 2 != 0) {
    x = linear(call.builder, x, 1, format.scale);
    --wanted.zero_point;
  }
  x = x.with(Sum{{Quantised(call.builder.compute(x, wanted), 1, 0)}});
  x.type = format.type;
  x.layer.reset();
  call.give(x);
}

void dequantize_linear(Call& call) {
  const ConstantScales scales = read_scales(call);
  if (const auto* probabilities = std::get_if<Probabilities>(&call.value(0))) {
    const std::optional<Format>& format = probabilities->format;
    if (!format || *format != format_of(format->type, scales)) {
      refuse("it must undo the quantisation of the Softmax before it");
    }
    return call.give(Probabilities{probabilities->logits, probabilities->axis});
  }
  const Format format = format_of(call.type(0), scales);
  if (call.is_constant(0)) return call.give(call.constant(0, "input").dequantised(scales));
  Activation x = call.activation(0);
  x = x.with(Sum{{Quantised(call.builder.compute(x, {x.type}), format)}});
  x.type = DType::Float32;
  x.layer.reset();
  call.give(x);
}

void cast(Call& call) {
  constexpr int64_t kBoolCode = 9;
  const DType type = named_type(call.node, "to");
  const bool to_bool = call.node.integer("to", 0) == kBoolCode;
  if (call.is_constant(0)) {
    const Constant& x = call.constant(0, "input");
    const auto as = [&](auto value_at) {
      call.give(Constant::generate(type, x.shape(), value_at));
    };
    if (to_bool) return as([&](int64_t i) { return x.real(i) != 0; });
    if (x.type() == type) return call.give(x);
    if (is_integer(x.type())) return as([&](int64_t i) { return x.integer(i); });
    return as([&](int64_t i) { return x.real(i); });
  }
  Activation x = call.activation(0);
  if (is_integer(type) && (type != x.type || to_bool)) {
    refuse("an activation can be cast only to floats, or to its own type");
  }
  x.type = type;
  call.give(x);
}

}  // namespace

OperatorTable quantisation_operators() {
  return {{"QuantizeLinear", quantize_linear},
          {"DequantizeLinear", dequantize_linear},
          {"com.microsoft.QuantizeLinear", quantize_linear},
          {"com.microsoft.DequantizeLinear", dequantize_linear},
          {"Cast", cast}};
}

}  // namespace vtakit::onnx
