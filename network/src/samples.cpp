#include "vtakit/network/samples.hpp"

#include <fmt/ranges.h>

#include "vtakit/isa/error.hpp"

namespace vtakit::network {
namespace {

using ops::Shape;

// A scalar's samples make a vector.
Shape shape_with_first_axis(const Terminal& terminal) {
  return terminal.shape.empty() ? Shape{1} : terminal.shape;
}

// Gives a lone sample the first axis that it came without.
ops::View with_first_axis(const Terminal& terminal, ops::View samples) {
  if (samples.shape.size() + 1 == shape_with_first_axis(terminal).size()) {
    samples.shape.insert(samples.shape.begin(), 1);
    samples.strides.insert(samples.strides.begin(), 0);
  }
  return samples;
}

}  // namespace

int64_t count_samples(const Terminal& input, const ops::View& samples) {
  if (samples.type != input.type && (is_integer(samples.type) || is_integer(input.type))) {
    throw Error(fmt::format("the input \"{}\" takes {}, not {}", input.name, name(input.type),
                            name(samples.type)));
  }
  const Shape one = shape_with_first_axis(input);
  const Shape all = with_first_axis(input, samples).shape;
  if (all.size() != one.size() || all[0] % one[0] != 0 ||
      !std::equal(one.begin() + 1, one.end(), all.begin() + 1)) {
    throw Error(fmt::format(
        "the input \"{}\" takes the shape {}, or several of those along the first axis, not {}",
        input.name, ops::to_string(one), ops::to_string(samples.shape)));
  }
  return all[0] / one[0];
}

int64_t count_samples(const CompiledNetwork& network, const std::vector<ops::View>& inputs) {
  if (inputs.size() != network.inputs.size()) {
    std::vector<std::string_view> names;
    for (const Terminal& input : network.inputs) names.emplace_back(input.name);
    throw Error(fmt::format("the network takes an array for each of its inputs ({}), and got {}",
                            fmt::join(names, ", "), inputs.size()));
  }
  int64_t first_count = 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t count = count_samples(network.inputs[i], inputs[i]);
    if (i == 0) first_count = count;
    if (count != first_count) {
      throw Error(fmt::format(R"(the inputs differ in their samples: "{}" has {}, and "{}" {})",
                              network.inputs[0].name, first_count, network.inputs[i].name, count));
    }
  }
  return first_count;
}

ops::View sample_of(const Terminal& terminal, const ops::View& samples, int64_t index) {
  ops::View one = with_first_axis(terminal, samples);
  one.data += index * shape_with_first_axis(terminal)[0] * one.strides[0];
  one.shape = terminal.shape;
  one.strides.resize(one.shape.size());
  return one;
}

std::vector<ops::Array> room_for_outputs(const CompiledNetwork& network, int64_t count) {
  std::vector<ops::Array> all;
  for (const Terminal& output : network.outputs) {
    Shape shape = shape_with_first_axis(output);
    shape[0] *= count;
    all.emplace_back(output.type, std::move(shape));
  }
  return all;
}

void put_sample(std::vector<ops::Array>& all, int64_t index, const std::vector<ops::Array>& one) {
  for (size_t i = 0; i < all.size(); ++i) {
    const std::span<const std::byte> bytes = one[i].bytes();
    std::ranges::copy(bytes, all[i].bytes().subspan(size_t(index) * bytes.size()).begin());
  }
}

}  // namespace vtakit::network
