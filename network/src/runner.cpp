#include "vtakit/network/runner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/isa/codec.hpp"
#include "vtakit/network/quantisation.hpp"
#include "vtakit/network/samples.hpp"

namespace vtakit::network {
namespace {

using ops::Array;
using ops::DType;
using ops::View;

void require_same(std::string_view what, std::string_view compiled_for, std::string_view found) {
  if (compiled_for == found) return;
  throw Error(fmt::format(
      "the network was compiled for {0} {1}, and the device has {0} {2}; compile it again for this "
      "device",
      what, compiled_for, found));
}

// vtakit's cores differ only in the extension.
bool suits_target(const ops::Executable& executable, Target target) {
  if (is_upstream(executable.target) || is_upstream(target)) return executable.target == target;
  return target == Target::Vtakit ||
         std::ranges::none_of(executable.stages, [](const ops::Executable::Stage& stage) {
           return stage.program &&
                  std::ranges::any_of(stage.program->instructions, needs_extension);
         });
}

std::shared_ptr<const ops::Executable> executable_for(const Device& device,
                                                      const CompiledNetwork& network) {
  validate(network);
  const ops::Executable& executable = *network.executable;
  if (!suits_target(executable, device.target())) {
    require_same("the target", name(executable.target), name(device.target()));
  }
  require_same("the core", name(executable.design.core), name(device.design().core));
  for (const ConfigKey& key : kConfigKeys) {
    require_same(key.name, std::to_string(executable.design.config.*key.value),
                 std::to_string(device.config().*key.value));
  }
  return network.executable;
}

// Axis i of the result is axes[i] of the view.
View with_axes(const View& view, const std::vector<size_t>& axes) {
  View moved = view;
  for (size_t i = 0; i < axes.size(); ++i) {
    moved.shape[i] = view.shape[axes[i]];
    moved.strides[i] = view.strides[axes[i]];
  }
  return moved;
}

std::vector<size_t> inverse_of(const std::vector<size_t>& axes) {
  std::vector<size_t> inverse(axes.size());
  for (size_t i = 0; i < axes.size(); ++i) inverse[axes[i]] = i;
  return inverse;
}

bool passes_as_it_is(const Terminal& terminal, DType on_device) {
  return !terminal.on_device && !terminal.softmax_axis && terminal.type == on_device;
}

Array to_device(const Terminal& input, Array values, DType type) {
  if (passes_as_it_is(input, type)) return values;
  if (values.type() != DType::Float32) {
    values = dequantise(values, input.in_model.value_or(Quantisation{}));
  }
  if (const double greatest = input.limit ? ops::greatest_magnitude(values) : 0;
      greatest > input.limit.value_or(0)) {
    throw Error(
        fmt::format("its values reach {:g}, and the limit for unquantised ones is {:g}; "
                    "quantise the model with python -m vtakit.calibrate",
                    greatest, input.limit.value_or(0)));
  }
  return quantise(values, type, input.on_device.value_or(Quantisation{}));
}

Array from_device(const Terminal& output, Array values) {
  if (passes_as_it_is(output, values.type())) return values;
  values = dequantise(values, output.on_device.value_or(Quantisation{}));
  if (output.softmax_axis) values = softmax(std::move(values), *output.softmax_axis);
  if (output.type == DType::Float32) return values;
  return quantise(values, output.type, output.in_model.value_or(Quantisation{}));
}

}  // namespace

Runner::Runner(Device& device, CompiledNetwork network)
    : network_(std::move(network)), executor_(device, executable_for(device, network_)) {}

Inference Runner::run(const std::vector<View>& inputs) {
  const int64_t count = count_samples(network_, inputs);
  Inference all{room_for_outputs(network_, count)};
  for (int64_t sample = 0; sample < count; ++sample) {
    Inference one = run_sample(inputs, sample);
    put_sample(all.outputs, sample, one.outputs);
    all.run.counters += one.run.counters;
    if (sample == 0) all.run.warnings = std::move(one.run.warnings);  // They depend on no value.
  }
  return all;
}

Inference Runner::run_sample(const std::vector<View>& inputs, int64_t sample) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Terminal& input = network_.inputs[i];
    const DType type = network_.executable->values[input.value].type;
    try {
      const Array integers = to_device(input, Array(sample_of(input, inputs[i], sample)), type);
      executor_.write(input.value, with_axes(integers, input.axes));
    } catch (const Error& error) {
      throw Error(fmt::format("the input \"{}\": {}", input.name, error.what()));
    }
  }
  Inference result{.run = executor_.run()};
  for (const Terminal& output : network_.outputs) {
    const ops::Shape shape = with_axes(View(nullptr, output.type, output.shape), output.axes).shape;
    const Array integers = executor_.read(output.value, shape);
    result.outputs.push_back(
        from_device(output, Array(with_axes(integers, inverse_of(output.axes)))));
  }
  return result;
}

}  // namespace vtakit::network
