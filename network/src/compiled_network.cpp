#include "vtakit/network/compiled_network.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "vtakit/ops/executor.hpp"

namespace vtakit::network {
namespace {

void validate_terminal(const Terminal& terminal, const ops::Executable& executable, bool is_input) {
  const auto require = [&](bool holds, std::string_view otherwise) {
    if (holds) return;
    throw Error(
        fmt::format("the {} \"{}\" {}", is_input ? "input" : "output", terminal.name, otherwise));
  };
  require(terminal.value < executable.values.size(), "names no value");
  const ops::Executable::Value& value = executable.values[terminal.value];
  require(!is_input || (value.source == ops::Source::User && !value.constant),
          "names a value that cannot be written");
  require(ops::count_values(terminal.shape) == ops::count_values(value.shape),
          "has another size than its value");

  std::vector<size_t> axes(terminal.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  require(terminal.axes.empty() || std::ranges::is_permutation(terminal.axes, axes),
          "does not name each of its axes once");
  require(!terminal.softmax_axis || (!is_input && *terminal.softmax_axis < axes.size()),
          "has a softmax along no axis");
  for (const auto& quantisation : {terminal.on_device, terminal.in_model}) {
    require(!quantisation ||
                (std::isfinite(float(quantisation->scale)) && float(quantisation->scale) > 0),
            "has a scale that is not a positive number");
  }
}

}  // namespace

void validate(const CompiledNetwork& network) {
  if (!network.executable || network.outputs.empty()) throw Error("the network is empty");
  const ops::Executable& executable = *network.executable;
  std::vector<ops::ValueId> results;
  for (const Terminal& output : network.outputs) results.push_back(output.value);
  ops::validate(executable, results);

  for (const Terminal& input : network.inputs) validate_terminal(input, executable, true);
  for (const Terminal& output : network.outputs) validate_terminal(output, executable, false);
  for (const ops::Executable::Stage& stage : executable.stages) {
    for (const ops::Executable::Mark& mark : stage.marks) {
      for (const size_t layer : mark.layers) {
        if (layer >= network.layers.size()) throw Error(fmt::format("there is no layer {}", layer));
      }
    }
  }
}

size_t count_launches(const CompiledNetwork& network) {
  size_t launches = 0;
  for (const ops::Executable::Stage& stage : network.executable->stages) {
    if (stage.program) launches += stage.program->parts().size();
  }
  return launches;
}

uint64_t device_bytes(const CompiledNetwork& network) {
  uint64_t bytes = 0;
  for (const ops::Executable::Region& region : network.executable->regions) {
    bytes += page_above(region.bytes);
  }
  for (const ops::Executable::Stage& stage : network.executable->stages) {
    if (!stage.program) continue;
    bytes += page_above(std::span(stage.program->instructions).size_bytes()) +
             page_above(std::span(stage.program->uops).size_bytes());
  }
  return bytes;
}

}  // namespace vtakit::network
