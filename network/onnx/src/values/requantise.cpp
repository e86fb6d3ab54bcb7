#include "values/requantise.hpp"

#include "errors.hpp"

namespace vtakit::onnx {
namespace {

// An error of so many steps is accepted where it saves the device some work.
constexpr double kNegligible = 0x1p-9;
constexpr int kOffsetFractionBits = 8;
constexpr double kLargestBias = 0x1p30;

// Fewer bits make a shorter multiplication. And a ratio of float32 scales that is meant as a power
// of two becomes one, which takes only a shift.
double with_bits(double factor, int bits) {
  if (!(std::abs(factor) < 0x1p40)) refuse("its scales are a factor of {:g} apart", factor);
  if (std::abs(factor) < 0x1p-60) return 0;
  const int shift = bits - 1 - std::ilogb(factor);
  return std::ldexp(std::round(std::ldexp(factor, shift)), -shift);
}

std::pair<double, double> clip_in(const Format& format, const Clip& clip) {
  const auto integer_at = [&](double real) {
    return std::clamp(std::nearbyint(real / format.scale) + double(format.zero_point),
                      double(lowest(format.type)), double(highest(format.type)));
  };
  return {integer_at(clip.least), integer_at(clip.most)};
}

bool is_nearly_whole(double steps) { return std::abs(steps - std::round(steps)) <= kNegligible; }

// The numbers of an epilogue, (sum + bias) x scale + offset, for each channel.
struct EpilogueTerms {
  EpilogueTerms(const Product& product, const Format& format) {
    const int bits = size_of(format.type) == 1 ? 15 : 24;
    for (const Product::Channel& channel : product.channels) {
      scales.push_back(with_bits(channel.scale / format.scale, bits));
      // A channel with next to no weights has a bias that no sum could hold.
      const double in_sum = std::round(channel.bias / channel.scale);
      biases.push_back(std::abs(in_sum) < kLargestBias ? in_sum : 0);
      offsets.push_back(format.position(channel.bias - biases.back() * channel.scale));
    }
    move_offsets_into_biases();
  }

  // That saves an addition for each result, if the biases are fine enough to stand for them.
  void move_offsets_into_biases() {
    std::vector<double> moved = biases;
    for (size_t i = 0; i < moved.size(); ++i) {
      const double more = scales[i] == 0 ? 0 : std::round(offsets[i] / scales[i]);
      moved[i] += more;
      const double error = std::abs(more * scales[i] - offsets[i]);
      if (!(error <= kNegligible && std::abs(moved[i]) < kLargestBias)) return;
    }
    biases = std::move(moved);
    offsets.clear();
  }

  std::vector<double> scales;
  std::vector<double> biases;
  std::vector<double> offsets;
};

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
  const int bits = size_of(format.type) == 1 ? 20 : 24;
  std::vector<ops::Scaled> terms;
  double offset = format.position(sum.offset);
  for (const Stored& term : sum.terms) {
    terms.push_back({term.tensor, with_bits(term.scale / format.scale, bits)});
    offset -= terms.back().scale * double(term.zero_point);
  }
  if (std::abs(offset) < 0x1p-40) offset = 0;
  return ops::scaled_add(terms, offset, format.output(), {{least, most}}).with_iwl({});
}

ops::Tensor requantise(const Product& product, const Clip& clip, const Format& format,
                       ops::Chain& chain) {
  const EpilogueTerms terms(product, format);
  const bool has_whole_offsets = std::ranges::all_of(terms.offsets, is_nearly_whole);
  const ops::Epilogue epilogue{
      .output = format.output(),
      .bias = channel_constant(chain, terms.biases, 0),
      .scale = terms.scales,
      .offset = channel_constant(chain, terms.offsets, has_whole_offsets ? 0 : kOffsetFractionBits),
      .clip = clip_in(format, clip),
      .zero_point = product.zero_point};
  return product.make(epilogue).with_iwl({});
}

}  // namespace vtakit::onnx
