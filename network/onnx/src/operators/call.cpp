#include "operators/call.hpp"

namespace vtakit::onnx {
namespace {

const Activation& activation_in(const Value& value) {
  if (std::holds_alternative<Probabilities>(value)) {
    refuse("it reads a Softmax, which runs on the host and so must come last");
  }
  return std::get<Activation>(value);
}

}  // namespace

Value& Call::value(size_t index) const {
  if (!has(index)) refuse("it lacks its input {}", index);
  if (std::holds_alternative<Unknown>(*operands_[index])) throw Unknown{};
  return *operands_[index];
}

const Shape& Call::shape(size_t index) const {
  if (const auto* last = std::get_if<Probabilities>(&value(index))) return last->logits.shape();
  const auto* constant = std::get_if<Constant>(&value(index));
  return constant != nullptr ? constant->shape() : activation_in(value(index)).shape();
}

DType Call::type(size_t index) const {
  const auto* constant = std::get_if<Constant>(&value(index));
  return constant != nullptr ? constant->type() : activation_in(value(index)).type;
}

bool Call::has_only_constants() const {
  return std::ranges::all_of(in_sequence(count()), [&](size_t i) { return is_constant(i); });
}

const Constant& Call::constant(size_t index, std::string_view what) const {
  if (!is_constant(index)) refuse("its {} must be constant", what);
  return std::get<Constant>(value(index));
}

double Call::number(size_t index, std::string_view what) const {
  const Constant& given = constant(index, what);
  if (given.size() != 1 || std::isnan(given.real(0))) refuse("its {} must be one number", what);
  return given.real(0);
}

Activation& Call::activation(size_t index) {
  if (const auto* constant = std::get_if<Constant>(&value(index))) {
    require_within_limits(constant->shape());
    return made_of_constants_.emplace_back(builder.from_constant(*constant));
  }
  activation_in(value(index));
  return std::get<Activation>(value(index));
}

Activation& Call::floats(size_t index) {
  if (is_integer(type(index)))
    refuse("it computes on {}; dequantise that first", name(type(index)));
  return activation(index);
}

void require_within_limits(const Shape& shape) {
  const int64_t values = volume(shape);
  const auto is_too_long = [](int64_t extent) { return extent > kLongestAxis; };
  if (values == 0) refuse("the shape {} is empty", ops::to_string(shape));
  if (values > kMostActivationValues || std::ranges::any_of(shape, is_too_long)) {
    refuse("the shape {} is past the limit of {} values, or of {} along an axis",
           ops::to_string(shape), kMostActivationValues, kLongestAxis);
  }
}

}  // namespace vtakit::onnx
