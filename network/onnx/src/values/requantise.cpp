#include "values/requantise.hpp"

#include "errors.hpp"

namespace vtakit::onnx {
namespace {

constexpr int kOffsetFractionBits = 16;
constexpr double kLargestBias = 0x1p30;

// A ratio of float32 scales that is meant as a power of two becomes one, which takes only a shift.
double tidied(double factor) {
  if (!(std::abs(factor) < 0x1p40)) refuse("its scales are a factor of {:g} apart", factor);
  if (std::abs(factor) < 0x1p-60) return 0;
  const double power = std::copysign(std::exp2(std::round(std::log2(std::abs(factor)))), factor);
  return std::abs(factor / power - 1) < 0x1p-20 ? power : double(float(factor));
}

std::pair<double, double> clip_in(const Format& format, const Clip& clip) {
  const auto integer_at = [&](double real) {
    return std::clamp(std::nearbyint(real / format.scale) + double(format.zero_point),
                      double(lowest(format.type)), double(highest(format.type)));
  };
  return {integer_at(clip.least), integer_at(clip.most)};
}

// What is left of a bias whose scale was rounded to float32.
bool is_nearly_whole(double steps) { return std::abs(steps - std::round(steps)) <= 0x1p-16; }

// None if all are 0.
std::optional<ops::Tensor> channel_constant(ops::Chain& chain, const std::vector<double>& values,
                                            int fraction_bits) {
  if (std::ranges::count(values, 0) == std::ssize(values)) return std::nullopt;
  const ops::View view(values, {std::ssize(values)});
  const double scale = std::ldexp(1, fraction_bits);
  const DType type = ops::greatest_magnitude(view) * scale < 0x1p31 ? DType::Int32 : DType::Int64;
  const ops::Tensor tensor = chain.constant(ops::quantize(view, type, scale));
  return fraction_bits == 0 ? tensor : tensor.with_iwl(value_bits(type) - fraction_bits);
}

}  // namespace

ops::Tensor requantise(const Sum& sum, const Clip& clip, const Format& format) {
  const auto [least, most] = clip_in(format, clip);
  const bool clips = least > double(lowest(format.type)) || most < double(highest(format.type));
  if (sum.terms.size() == 1 && sum.offset == 0 && !clips && sum.terms[0].format() == format) {
    return sum.terms[0].tensor;
  }
  std::vector<ops::Scaled> terms;
  double offset = format.position(sum.offset);
  for (const Quantised& term : sum.terms) {
    terms.push_back({term.tensor, tidied(term.scale / format.scale)});
    offset -= terms.back().scale * double(term.zero_point);
  }
  if (std::abs(offset) < 0x1p-40) offset = 0;
  return ops::scaled_add(terms, offset, format.output(), {{least, most}}).with_iwl({});
}

ops::Tensor requantise(const SumOfProducts& product, const Clip& clip, const Format& format,
                       ops::Chain& chain) {
  // The epilogue is (sum + bias) x scale + offset. The offset takes the zero point, and whatever of
  // the real bias is no whole number of the sum's steps or too large for it.
  std::vector<double> scales;
  std::vector<double> biases;
  std::vector<double> offsets;
  for (const SumOfProducts::Channel& channel : product.channels) {
    scales.push_back(tidied(channel.scale / format.scale));
    const double in_sum = std::round(channel.bias / channel.scale);
    biases.push_back(std::abs(in_sum) < kLargestBias ? in_sum : 0);
    offsets.push_back(format.position(channel.bias - biases.back() * channel.scale));
  }
  const bool has_whole_offsets = std::ranges::all_of(offsets, is_nearly_whole);
  const ops::Epilogue epilogue{
      .output = format.output(),
      .bias = channel_constant(chain, biases, 0),
      .scale = scales,
      .offset = channel_constant(chain, offsets, has_whole_offsets ? 0 : kOffsetFractionBits),
      .clip = clip_in(format, clip),
      .zero_point = product.zero_point};
  return product.make(epilogue).with_iwl({});
}

}  // namespace vtakit::onnx
