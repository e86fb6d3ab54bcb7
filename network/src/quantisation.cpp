#include "vtakit/network/quantisation.hpp"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "vtakit/isa/error.hpp"

namespace vtakit::network {

using ops::Array;
using ops::DType;

Array quantise(const Array& reals, DType type, const Quantisation& quantisation) {
  if (type > DType::Int32) throw Error(fmt::format("cannot quantise to {}", name(type)));
  const std::span<const float> from = reals.values<float>();
  const auto not_a_number = std::ranges::find_if(from, [](float x) { return std::isnan(x); });
  if (not_a_number != from.end()) {
    throw Error(fmt::format("value {} is not a number", not_a_number - from.begin()));
  }
  const auto scale = float(quantisation.scale);
  const auto zero_point = double(quantisation.zero_point);
  const auto least = double(lowest(type));
  const auto most = double(highest(type));
  Array result(type, reals.shape());
  ops::with_type(type, [&]<class T>(T) {
    std::ranges::transform(from, result.values<T>().begin(), [=](float x) {
      return T(std::min(std::max(std::rint(x / scale) + zero_point, least), most));
    });
  });
  return result;
}

Array dequantise(const Array& values, const Quantisation& quantisation) {
  const auto scale = float(quantisation.scale);
  const auto zero_point = double(quantisation.zero_point);
  Array result(DType::Float32, values.shape());
  ops::with_type(values.type(), [&]<class T>(T) {
    std::ranges::transform(values.values<T>(), result.values<float>().begin(),
                           [=](T q) { return float(double(q) - zero_point) * scale; });
  });
  return result;
}

Array softmax(Array reals, size_t axis) {
  const ops::Shape& shape = reals.shape();
  const auto length = size_t(shape.at(axis));
  const auto step = size_t(std::accumulate(shape.begin() + ptrdiff_t(axis) + 1, shape.end(),
                                           int64_t{1}, std::multiplies()));
  const std::span<float> values = reals.values<float>();
  for (size_t line = 0; line < values.size() / length; ++line) {
    const size_t first = line / step * step * length + line % step;
    const auto at = [&](size_t i) -> float& { return values[first + i * step]; };
    float greatest = at(0);
    for (size_t i = 0; i < length; ++i) greatest = std::max(greatest, at(i));
    double sum = 0;
    for (size_t i = 0; i < length; ++i) sum += at(i) = std::exp(at(i) - greatest);
    for (size_t i = 0; i < length; ++i) at(i) = float(at(i) / sum);
  }
  return reals;
}

}  // namespace vtakit::network
