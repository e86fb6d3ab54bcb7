#include "operators/selection.hpp"

#include <numeric>

namespace vtakit::onnx {
namespace {

std::optional<Format> common_format(const std::vector<Activation>& parts, double fill) {
  if (parts[0].stored() == nullptr) return std::nullopt;
  const Format format = parts[0].stored()->format();
  const auto has_it = [&](const Activation& part) {
    return part.stored() != nullptr && part.stored()->format() == format;
  };
  const double position = format.position(fill);
  const bool has_fill = position == double(converted<int32_t>(position)) &&
                        position >= double(lowest(format.type)) &&
                        position <= double(highest(format.type));
  return has_fill && std::ranges::all_of(parts, has_it) ? std::optional(format) : std::nullopt;
}

}  // namespace

Activation select_from(Call& call, std::vector<Activation> parts, const Selector& selector) {
  require_within_limits(selector.result);
  call.allowances.indices.spend(std::reduce(selector.result.begin(), selector.result.end(), 0.0));
  Builder& builder = call.builder;
  const size_t layer = builder.begin_layer(call.node);
  Selection selection{.magnitude = std::abs(selector.fill)};
  Lanes lanes = Lanes::Second;
  for (Activation& part : parts) {
    // Selections do not nest, so computing one never recurses deeply.
    const bool can_wait = std::holds_alternative<Sum>(part.formula) ||
                          std::holds_alternative<SumOfProducts>(part.formula);
    if (!can_wait) builder.store(part);
    part = builder.transposed(part, selector.order);
    selection.magnitude = std::max(selection.magnitude, part.magnitude());
    selection.is_wide = selection.is_wide || part.is_wide();
    if (part.lanes == Lanes::Last) lanes = Lanes::Last;
  }
  selection.make = [&builder, parts, selector](const Format& format) {
    std::vector<ops::Tensor> tensors;
    tensors.reserve(parts.size());
    for (const Activation& part : parts) {
      tensors.push_back(part.arrangement.apply(builder.compute(part, format)));
    }
    const double fill = std::nearbyint(selector.fill / format.scale) + double(format.zero_point);
    return selector.select(
        tensors, std::clamp(converted<int64_t>(fill), lowest(format.type), highest(format.type)));
  };

  Activation result(selection, permuted(selector.result, selector.order), lanes);
  result.arrangement = Arrangement::of(result.device_shape, selector.order);
  result.type = parts[0].type;
  result.layer = layer;
  if (const std::optional<Format> format = common_format(parts, selector.fill)) {
    Quantised stored(selection.make(*format), *format);
    stored.reach = std::min(stored.reach, std::ceil(selection.magnitude / format->scale));
    result.formula = Sum{{stored}};
  }
  return result;
}

}  // namespace vtakit::onnx
