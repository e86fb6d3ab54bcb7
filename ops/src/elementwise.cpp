#include <bit>
#include <cmath>
#include <numbers>

#include "functions.hpp"
#include "lane_pass.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() >= b.size() ? a : b;
  const Shape& shorter = a.size() >= b.size() ? b : a;
  auto extent = result.end() - ptrdiff_t(shorter.size());
  for (const int64_t other : shorter) {
    if (*extent != other && *extent != 1 && other != 1) {
      refuse("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
    *extent = std::max(*extent, other);
    ++extent;
  }
  return result;
}

DType common_type(DType a, DType b) {
  return a != b && size_of(a) == size_of(b) ? DType::Int16 : size_of(a) > size_of(b) ? a : b;
}

// An operand, with |value| at most 2^most_bits and, unless it is 0, at least 2^least_bits.
struct Number : Fixed {
  int most_bits = 0;
  int least_bits = 0;
};

Number read(LanePass& pass, const TensorOrScalar& operand) {
  if (const auto* tensor = std::get_if<Tensor>(&operand)) {
    return {{pass.read(*tensor), tensor->fraction_bits()},
            whole_bits(*tensor),
            -tensor->fraction_bits()};
  }
  const auto* whole = std::get_if<int32_t>(&operand);
  const double scalar = whole != nullptr ? *whole : std::get<double>(operand);
  int exponent = 0;
  std::frexp(scalar, &exponent);
  if (!std::isfinite(scalar) || std::abs(exponent) > 64) {
    refuse("the scalar is {}; it must be 0, or of a magnitude from 2^-64 to 2^64", scalar);
  }
  const bool is_int32 = scalar == std::trunc(scalar) && scalar >= INT32_MIN && scalar <= INT32_MAX;
  const int fraction = is_int32 ? 0 : 15 - exponent;
  return {{int32_t(std::lround(std::ldexp(scalar, fraction))), fraction}, exponent, exponent - 1};
}

int ample_iwl(Binary op, const Number& a, const Number& b) {
  switch (op) {
    case Binary::Add:
    case Binary::Sub: return std::max(a.most_bits, b.most_bits) + 1;
    case Binary::Mul: return a.most_bits + b.most_bits;
    case Binary::Div: return a.most_bits - b.least_bits;
    default: return std::max(a.most_bits, b.most_bits);
  }
}

Lane compute(Binary op, const Fixed& a, const Fixed& b, const NumberFormat& format) {
  const int fraction = std::max(a.fraction, b.fraction);
  const auto sum = [&](int b_sign) {
    return (Wide(a.value) << (fraction - a.fraction)) +
           (Wide(b.value) * b_sign << (fraction - b.fraction));
  };
  const auto converted = [&](const Fixed& x) { return format.convert(x.value, x.fraction); };
  switch (op) {
    case Binary::Add: return format.convert(sum(1), fraction);
    case Binary::Sub: return format.convert(sum(-1), fraction);
    case Binary::Mul: {
      const bool a_is_wider = a.value.range().magnitude() >= b.value.range().magnitude();
      const Wide product = a_is_wider ? Wide(a.value) * b.value : Wide(b.value) * a.value;
      return format.convert(product, a.fraction + b.fraction);
    }
    case Binary::Div: return divide(a, b, format);
    case Binary::Min:
    case Binary::Max: {
      const AluOp pick = op == Binary::Min ? AluOp::Min : AluOp::Max;
      if (a.fraction == b.fraction) {
        return converted({Formula::apply(pick, a.value, b.value), fraction});
      }
      if (format.saturates()) return Formula::apply(pick, converted(a), converted(b));
      // Wrapping loses the order, so the exact difference decides.
      const Lane a_is_less = sum(-1).shifted(0, Rounding::Down, {16, true}) >> 31;
      const Lane if_less = converted(op == Binary::Min ? a : b);
      const Lane otherwise = converted(op == Binary::Min ? b : a);
      return otherwise + a_is_less * (otherwise - if_less);
    }
    default: {
      const Wide::Need need = a.fraction == b.fraction ? Wide::Need{} : Wide::Need{16, true};
      return format.convert(is_zero(sum(-1).shifted(0, Rounding::Down, need)), 0);
    }
  }
}

// The transcendental functions give fixed point even for plain integers.
std::optional<int> ample_iwl(Unary op, const Tensor& x) {
  const int bits = whole_bits(x);
  switch (op) {
    case Unary::Exp:
      return int(
          std::min(std::ceil(std::ldexp(std::numbers::log2e, bits)), double(value_bits(x.type()))));
    case Unary::Log:
      return int(std::bit_width(unsigned(std::max(bits, x.fraction_bits()) * std::numbers::ln2)));
    case Unary::Sigmoid:
    case Unary::Tanh: return 0;
    case Unary::Sqrt: return x.iwl() ? std::optional((bits + 1) >> 1) : std::nullopt;
    default: return x.iwl();
  }
}

Lane compute(Unary op, const Fixed& x, const NumberFormat& format) {
  switch (op) {
    case Unary::Cast: return format.convert(x.value, x.fraction);
    case Unary::Abs: {
      const bool may_wrap = x.value.range().lo == INT32_MIN;
      return format.convert(may_wrap ? Wide(x.value) * sign(x.value) : abs(x.value), x.fraction);
    }
    case Unary::Relu: return format.convert(max(x.value, 0), x.fraction);
    case Unary::Sqrt: return square_root(x, format);
    case Unary::Exp: return exponential(x, format);
    case Unary::Log: return logarithm(x, format);
    case Unary::Sigmoid: return sigmoid(x, format);
    default: return hyperbolic_tangent(x, format);
  }
}

}  // namespace

Tensor elementwise(Binary op, const TensorOrScalar& a, const TensorOrScalar& b,
                   const Output& output) {
  std::vector<Tensor> tensors;
  for (const TensorOrScalar* operand : {&a, &b}) {
    if (const auto* tensor = std::get_if<Tensor>(operand)) tensors.push_back(*tensor);
  }
  if (tensors.empty()) refuse("{} needs at least one tensor", kBinaryNames.at(size_t(op)));
  const Shape shape = broadcast(tensors.front().shape(), tensors.back().shape());
  count_values(shape);

  LanePass pass(Graph::of(tensors[0]), shape, choose_blocking(shape, tensors));
  const Number x = read(pass, a);
  const Number y = read(pass, b);
  const bool is_fixed = op != Binary::Equal && (tensors.front().iwl() || tensors.back().iwl());
  const NumberFormat format(output,
                            op == Binary::Equal
                                ? DType::Int8
                                : common_type(tensors.front().type(), tensors.back().type()),
                            is_fixed ? std::optional(ample_iwl(op, x, y)) : std::nullopt);
  const Tensor result = pass.write(compute(op, x, y, format), format.type);
  pass.finish();
  return result.with_iwl(format.iwl);
}

Tensor elementwise(Unary op, const Tensor& x, const Output& output) {
  const NumberFormat format(output, x.type(), ample_iwl(op, x));
  const bool approximates = op >= Unary::Exp && op != Unary::Sqrt;
  if (approximates && (x.type() == DType::Int32 || format.type == DType::Int32)) {
    refuse("{} takes and gives at most 16 bits; cast the int32", kUnaryNames.at(size_t(op)));
  }
  LanePass pass(Graph::of(x), x.shape(), choose_blocking(x.shape(), {x}));
  const Tensor result =
      pass.write(compute(op, {pass.read(x), x.fraction_bits()}, format), format.type);
  pass.finish();
  return result.with_iwl(format.iwl);
}

}  // namespace vtakit::ops
