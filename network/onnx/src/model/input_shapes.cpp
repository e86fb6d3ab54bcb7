#include <fmt/ranges.h>

#include "errors.hpp"
#include "model/model.hpp"

namespace vtakit::onnx {
namespace {

// "1,3,?,?"
std::string as_declared(const Shape& shape) {
  std::vector<std::string> extents;
  for (const int64_t extent : shape)
    extents.push_back(extent == kSymbolic ? "?" : std::to_string(extent));
  return fmt::to_string(fmt::join(extents, ","));
}

void give_shape(ModelInput& input, const Shape& given) {
  const auto agree = [](int64_t declared, int64_t extent) {
    return extent >= 1 && (declared == kSymbolic || declared == extent);
  };
  if (!std::ranges::equal(input.shape, given, agree)) {
    refuse("the input '{}' has the shape [{}], which {} does not fit", input.name,
           as_declared(input.shape), ops::to_string(given));
  }
  input.shape = given;
}

ModelInput& input_named(Model& model, const std::string& name) {
  if (name.empty() && model.inputs.size() == 1) return model.inputs[0];
  const auto found = std::ranges::find(model.inputs, name, &ModelInput::name);
  if (found != model.inputs.end()) return *found;
  std::vector<std::string_view> names;
  for (const ModelInput& input : model.inputs) names.emplace_back(input.name);
  refuse("a shape is given for '{}', and the inputs are named {}", name, fmt::join(names, ", "));
}

}  // namespace

void fix_input_shapes(Model& model, const network::InputShapes& shapes) {
  for (const auto& [name, shape] : shapes.named) give_shape(input_named(model, name), shape);
  for (size_t i = 0; i < model.inputs.size(); ++i) {
    ModelInput& input = model.inputs[i];
    input.has_symbolic_axis = !input.shape.empty() && input.shape[0] == kSymbolic;
    if (input.has_symbolic_axis) input.shape[0] = 1;
    if (std::ranges::count(input.shape, kSymbolic) == 0) continue;

    if (i >= shapes.of_arrays.size() || shapes.of_arrays[i].empty()) {
      refuse(
          "the input '{0}' has symbolic axes; give their extents, as in --shape {0}={1}, or in "
          "Python with load's shapes",
          input.name, as_declared(input.shape));
    }
    Shape one_sample = with_rank(shapes.of_arrays[i], input.shape.size());
    one_sample[0] = input.shape[0];
    give_shape(input, one_sample);
  }
}

}  // namespace vtakit::onnx
