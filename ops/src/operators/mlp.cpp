#include "vtakit/ops/mlp.hpp"

#include <algorithm>
#include <cmath>

#include "refuse.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {
namespace {

// The scale at which the greatest value just fits.
double scale_for(const View& values, DType type) {
  const double greatest = greatest_magnitude(values);
  return double(highest(type)) / (greatest > 0 ? greatest : 1);
}

// The float layer on the host, for calibration.
Array evaluate(const DenseLayer& layer, const Array& x) {
  const Array weights = dequantize(layer.weights, 1);
  const Array bias = dequantize(layer.bias, 1);
  const auto inputs = size_t(weights.shape()[0]);
  const auto outputs = size_t(weights.shape()[1]);
  Array y(DType::Float32, {x.shape()[0], weights.shape()[1]});
  for (size_t row = 0; row < size_t(x.shape()[0]); ++row) {
    const std::span<float> sums = y.values<float>().subspan(row * outputs, outputs);
    std::ranges::copy(bias.values<float>(), sums.begin());
    for (size_t i = 0; i < inputs; ++i) {
      const float input = x.values<float>()[row * inputs + i];
      const float* weight = &weights.values<float>()[i * outputs];
      for (float& sum : sums) sum += input * *weight++;
    }
    for (float& sum : sums) sum = layer.relu ? std::max(sum, 0.0F) : sum;
  }
  return y;
}

}  // namespace

Mlp::Mlp(Device& device, const std::vector<DenseLayer>& layers, const View& samples, DType type,
         int64_t batch, const Tuning& tuning)
    : chain_(device, tuning) {
  if (type != DType::Int8 && type != DType::Int16) {
    refuse("an MLP is int8 or int16, not {}", name(type));
  }
  if (layers.empty()) refuse("an MLP needs at least one layer");
  if (samples.shape.size() != 2) {
    refuse("the samples are {}, not a matrix", to_string(samples.shape));
  }
  Array x = dequantize(samples, 1);
  activations_.push_back(chain_.input(type, {batch, x.shape()[1]}));
  scales_.push_back(scale_for(x, type));

  for (const DenseLayer& layer : layers) {
    const Shape& shape = layer.weights.shape;
    if (shape.size() != 2 || shape[0] != x.shape()[1] || layer.bias.shape != Shape{shape[1]}) {
      refuse("layer {} has {} inputs, but weights {} and a bias {}", activations_.size() - 1,
             x.shape()[1], to_string(shape), to_string(layer.bias.shape));
    }
    x = evaluate(layer, x);
    // The last output feeds no product, so it can be wider and leave room for unseen inputs.
    const bool is_last = &layer == &layers.back();
    const DType output = is_last ? DType::Int16 : type;
    const double output_scale = scale_for(x, output) / (is_last ? 2 : 1);
    double sum_scale = scales_.back() * scale_for(layer.weights, type);
    if (greatest_magnitude(layer.bias) > 0) {
      sum_scale = std::min(sum_scale, scale_for(layer.bias, DType::Int32) / 2);
    }

    // The nearest 15-bit scale and shift; the next layer works with what they really give.
    const int shift = std::clamp(14 - std::ilogb(output_scale / sum_scale), 0, 255);
    const auto scale =
        int32_t(std::clamp(std::round(std::ldexp(output_scale / sum_scale, shift)), 1.0, 65535.0));
    const Epilogue epilogue{.output = {.type = output, .rounding = Rounding::Nearest},
                            .bias = chain_.constant(quantize(layer.bias, DType::Int32, sum_scale)),
                            .scale = scale,
                            .shift = shift,
                            .relu = layer.relu};
    const Tensor weights =
        chain_.constant(quantize(layer.weights, type, sum_scale / scales_.back()));
    activations_.push_back(matmul(activations_.back(), weights, epilogue));
    scales_.push_back(sum_scale * std::ldexp(scale, -shift));
  }
}

Array Mlp::operator()(const View& x) {
  chain_.write(activations_.front(), quantize(x, activations_.front().type(), scales_.front()));
  result_ = chain_.run();
  return dequantize(chain_.read(activations_.back()), scales_.back());
}

}  // namespace vtakit::ops
