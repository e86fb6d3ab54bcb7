#include "values/activation.hpp"

#include "limits.hpp"

namespace vtakit::onnx {

double Format::reach() const {
  return std::max(double(highest(type)) - double(zero_point),
                  double(zero_point) - double(lowest(type)));
}

Quantised::Quantised(const ops::Tensor& integers, double own_scale, int64_t own_zero_point)
    : tensor(integers.with_iwl({})),
      scale(own_scale),
      zero_point(own_zero_point),
      reach(format().reach()) {}

Quantised Quantised::with(const ops::Tensor& integers) const {
  Quantised other = *this;
  other.tensor = integers.with_iwl({});
  return other;
}

Activation::Activation(Formula own_formula, const Shape& own_shape, Lanes own_lanes)
    : formula(std::move(own_formula)),
      device_shape(own_shape),
      arrangement(Arrangement::plain(own_shape)),
      lanes(own_lanes) {}

const Quantised* Activation::stored() const {
  const auto* sum = std::get_if<Sum>(&formula);
  if (sum == nullptr || sum->terms.size() != 1 || sum->offset != 0 || clip != Clip{})
    return nullptr;
  return sum->terms[0].scale > 0 ? sum->terms.data() : nullptr;
}

double Activation::lane_values() const {
  const auto values = double(volume(device_shape));
  if (lanes == Lanes::Any || device_shape.size() < 2) return values;
  return values * spare_lane_factor(lanes == Lanes::Last ? device_shape.back() : device_shape[1]);
}

double Activation::magnitude() const {
  double most = HUGE_VAL;
  if (const auto* sum = std::get_if<Sum>(&formula)) {
    most = std::abs(sum->offset);
    for (const Quantised& term : sum->terms) most += term.magnitude();
  } else if (const auto* product = std::get_if<SumOfProducts>(&formula)) {
    most = 0;
    for (const auto& [scale, bias, reach] : product->channels) {
      most = std::max(most, reach * std::abs(scale) + std::abs(bias));
    }
  } else if (const auto* selection = std::get_if<Selection>(&formula)) {
    most = selection->magnitude;
  }
  const auto clipped = [&](double x) { return std::abs(std::clamp(x, clip.least, clip.most)); };
  return std::max(clipped(-most), clipped(most));
}

bool Activation::is_wide() const {
  if (std::isfinite(clip.most - clip.least)) return false;
  if (const auto* sum = std::get_if<Sum>(&formula)) {
    const auto has_many_bits = [](const Quantised& term) {
      return size_of(term.tensor.type()) > 2;
    };
    return std::ranges::any_of(sum->terms, has_many_bits);
  }
  const auto* selection = std::get_if<Selection>(&formula);
  return selection == nullptr || selection->is_wide;
}

Activation Activation::with(Formula other) const {
  Activation result = *this;
  result.formula = std::move(other);
  result.clip = {};
  return result;
}

}  // namespace vtakit::onnx
