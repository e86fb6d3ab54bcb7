#include "values/requantise.hpp"

#include "errors.hpp"

namespace vtakit::onnx {
namespace {

constexpr int kOffsetFractionBits = 16;
constexpr int kSharpeningBits = 10;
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

ops::Output output_in(const Format& format, Halves halves) {
  return {.type = format.type,
          .iwl = value_bits(format.type),
          .rounding = halves == Halves::Exact ? ops::Rounding::HalfEven : ops::Rounding::Nearest};
}

ops::Tensor add_up(const Sum& sum, const Clip& clip, const Format& format, Halves halves) {
  std::vector<ops::Scaled> terms;
  // Unless halves go to even, the zero point may as well join the offset, which saves a step.
  const auto added_last = int32_t(halves == Halves::Exact ? format.zero_point : 0);
  double offset = format.position(sum.offset) - added_last;
  for (const Quantised& term : sum.terms) {
    terms.push_back({term.tensor, tidied(term.scale / format.scale)});
    offset -= terms.back().scale * double(term.zero_point);
  }
  if (std::abs(offset) < 0x1p-40) offset = 0;
  return ops::scaled_add(terms, offset, output_in(format, halves), clip_in(format, clip),
                         added_last)
      .with_iwl({});
}

// Rounding to a finer step first puts blurred halves where they belong.
template <class Compute>
ops::Tensor through_finer_step(const Clip& clip, const Format& format, Compute compute) {
  const Format finer{DType::Int32, std::ldexp(format.scale, -kSharpeningBits)};
  const auto real_at = [&](int64_t q) { return double(q - format.zero_point) * format.scale; };
  const Clip whole_format{real_at(lowest(format.type)), real_at(highest(format.type))};
  return add_up(Sum{{{compute(whole_format, finer), finer}}}, clip, format, Halves::Exact);
}

// A product's channels round alike, in the way that most of them need.
Halves halves_of_most(const std::vector<double>& scales, const Format& format, EvenHalves wanted) {
  const auto of_channel = [&](double scale) { return halves_in({scale}, format, wanted); };
  for (const Halves kind : {Halves::Exact, Halves::Blurred}) {
    if (2 * std::ranges::count(scales, kind, of_channel) > std::ssize(scales)) return kind;
  }
  return Halves::Rare;
}

}  // namespace

ops::Tensor requantise(const Sum& sum, const Clip& clip, const Format& format, EvenHalves wanted) {
  const bool clips = clip_in(format, clip) != clip_in(format, {});
  if (sum.terms.size() == 1 && sum.offset == 0 && !clips && sum.terms[0].format() == format) {
    return sum.terms[0].tensor;
  }
  std::vector<double> factors{sum.offset / format.scale};
  for (const Quantised& term : sum.terms) factors.push_back(tidied(term.scale / format.scale));
  const Halves halves = halves_in(factors, format, wanted);
  if (halves != Halves::Blurred) return add_up(sum, clip, format, halves);
  return through_finer_step(clip, format, [&](const Clip& all, const Format& finer) {
    return add_up(sum, all, finer, Halves::Rare);
  });
}

ops::Tensor requantise(const SumOfProducts& product, const Clip& clip, const Format& format,
                       EvenHalves wanted, ops::Chain& chain) {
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
  const Halves halves = has_whole_offsets ? halves_of_most(scales, format, wanted) : Halves::Rare;
  if (halves == Halves::Blurred) {
    return through_finer_step(clip, format, [&](const Clip& all, const Format& finer) {
      return requantise(product, all, finer, wanted, chain);
    });
  }
  const ops::Epilogue epilogue{
      .output = output_in(format, halves),
      .bias = channel_constant(chain, biases, 0),
      .scale = scales,
      .offset = channel_constant(chain, offsets, has_whole_offsets ? 0 : kOffsetFractionBits),
      .clip = clip_in(format, clip),
      .zero_point = product.zero_point};
  return product.make(epilogue).with_iwl({});
}

}  // namespace vtakit::onnx
