#include <cmath>

#include "graph/lane_node.hpp"
#include "operators/division.hpp"
#include "operators/functions.hpp"
#include "operators/requantiser.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

DType common_type(DType a, DType b) {
  return a != b && size_of(a) == size_of(b) ? DType::Int16 : size_of(a) > size_of(b) ? a : b;
}

// A tensor or a number, and what is known of it before it is in the lanes.
class Operand {
 public:
  Operand(const TensorOrScalar& given, std::string_view name) : given_(given), name_(name) {
    if (const auto* real = std::get_if<double>(&given)) number.emplace(name, *real);
  }

  const Tensor* tensor() const { return std::get_if<Tensor>(&given_); }
  int fraction() const {
    return tensor() != nullptr ? tensor()->fraction_bits() : number ? number->fraction : 0;
  }
  Range range() const {
    if (tensor() != nullptr) return Graph::of(*tensor()).range(*tensor());
    if (number) return number->range;
    const Range whole = Range::of({std::get<int64_t>(given_), std::get<int64_t>(given_)});
    return {whole.lo, whole.hi, whole.magnitude()};
  }

  // No value but 0 is nearer to it than this. In a call on arrays, the data tells.
  double least_magnitude() const {
    const double last_place = std::ldexp(1, -fraction());
    if (tensor() == nullptr || !Graph::of(*tensor()).is_for_one_call()) return last_place;
    const std::optional<Array> values = Graph::of(*tensor()).constant_values(*tensor());
    if (!values) return last_place;
    double least = 0x1p63;
    with_type(values->type(), [&]<class T>(T) {
      for (const T value : values->values<T>()) {
        if (value != 0) least = std::min(least, std::abs(double(value)));
      }
    });
    return std::max(least * (1 - 0x1p-52), 1.0) * last_place;
  }

  // A long number is rounded to `bits`.
  Real in_lanes(LaneNode& node, int bits) const {
    if (tensor() != nullptr) return node.read(*tensor());
    if (number) return BinaryFraction(name_, std::get<double>(given_), bits).in_lanes();
    return {Wide::constant(std::get<int64_t>(given_))};
  }

  std::optional<BinaryFraction> number;  // If it is a double.

 private:
  const TensorOrScalar& given_;
  std::string_view name_;
};

// Looks at the values of constants where the result's format, or room for it, depends on them.
// The narrow integers go by their types, so that those alone give the result's.
void bound_if_needed(const Tensor& tensor, const Output& output, const Outlook& outlook) {
  if (outlook.picks_iwl(output) || (size_of(tensor.type()) > 2 && !output.names_format())) {
    Graph::of(tensor).bound_by_values(tensor);
  }
}

// Fails a run in which a mantissa of x lies in `outside`, where the operator has no true result.
void refuse_runs_with(Interval outside, const Tensor& x, std::string_view what,
                      std::string_view otherwise) {
  Graph& graph = Graph::of(x);
  if (const Interval known = graph.bounds(x); known.hi < outside.lo || known.lo > outside.hi)
    return;
  graph.check_after_run(
      x, {outside, x.fraction_bits(), std::string(what),
          fmt::format("name the result's dtype, iwl or overflow to get {} there", otherwise)});
}

// Of 1 / x for x other than 0, which is at least `unit` away from it.
Range reciprocal(const Range& x, double unit) {
  const auto of_positive = [&](const Range& side) {
    if (side.hi <= 0) return Range{};
    const double nearest = std::max(side.lo, unit);
    const bool is_exact = nearest == std::ldexp(1, std::ilogb(nearest));
    return Range{0, is_exact ? 1 / nearest : std::nextafter(1 / nearest, HUGE_VAL)};
  };
  Range range = either(of_positive(x), -of_positive(-x));
  range.typical = 1 / std::max(x.typical, unit);
  return range;
}

// Fills in the range, and the bits after the point.
void foresee(Binary op, const Operand& a, const Operand& b, DType type, Outlook& outlook) {
  const Range x = a.range();
  const Range y = b.range();
  outlook.exact_fraction = std::max(a.fraction(), b.fraction());
  switch (op) {
    case Binary::Add: outlook.range = x + y; break;
    case Binary::Sub: outlook.range = x + -y; break;
    case Binary::Mul:
      outlook.range = x * y;
      outlook.exact_fraction = a.fraction() + b.fraction();
      break;
    case Binary::Div: {
      outlook.range = x * reciprocal(y, b.least_magnitude());
      // No quotient ends, but the greatest is at least this, and needs no more bits than its type.
      const double peak = y.magnitude() == 0 ? 0 : x.magnitude() / y.magnitude();
      if (type == DType::UInt8) type = DType::Int16;  // As a negative result would be.
      outlook.exact_fraction = value_bits(type) + 3 - Range::exactly(peak).whole_bits();
      break;
    }
    case Binary::Min: outlook.range = min(x, y); break;
    case Binary::Max: outlook.range = max(x, y); break;
    case Binary::Equal: outlook.range = {0, 1, 1}; outlook.exact_fraction = 0;
  }
}

Wide compute(Binary op, const Real& a, const Real& b, const NumberFormat& format) {
  const int fraction = std::max(a.fraction, b.fraction);
  const Wide x = a.at(fraction);
  const Wide y = b.at(fraction);
  switch (op) {
    case Binary::Add: return format.convert(x + y, fraction);
    case Binary::Sub: return format.convert(x - y, fraction);
    case Binary::Mul: {
      const bool a_is_wider = a.value.range().magnitude() >= b.value.range().magnitude();
      return format.convert(a_is_wider ? a.value * b.value : b.value * a.value,
                            a.fraction + b.fraction);
    }
    case Binary::Div: return divide(a, b, format);
    case Binary::Min: return format.convert(min(x, y), fraction);
    case Binary::Max: return format.convert(max(x, y), fraction);
    default: return format.convert(are_equal(x, y), 0);
  }
}

Range foresee(Unary op, Range x, int fraction) {
  static constexpr double kBelowOne = 1 - 0x1p-40;
  const Range zero = Range::exactly(0);
  switch (op) {
    case Unary::Cast: return x;
    case Unary::Abs: return {std::max({x.lo, -x.hi, 0.0}), x.magnitude(), x.typical};
    case Unary::Relu: return max(x, zero);
    case Unary::Sqrt:
      return either(zero, max(x, zero).mapped([](double v) { return std::sqrt(v); }));
    case Unary::Exp: return x.mapped([](double v) { return std::exp(v); });
    case Unary::Log: {
      Range range = max(x, Range::exactly(std::ldexp(1, -fraction))).mapped([](double v) {
        return std::log(v);
      });
      range.typical = std::min(range.magnitude(), 1.0);  // Any spread in x gives about that.
      return range;
    }
    case Unary::Sigmoid:
      return x.mapped([](double v) { return std::min(1 / (1 + std::exp(-v)), kBelowOne); });
    case Unary::Erf:
      return x.mapped([](double v) { return std::clamp(std::erf(v), -kBelowOne, kBelowOne); });
    case Unary::Gelu: {
      constexpr double kDeepestDip = -0.17;
      return {std::clamp(x.lo / 2, kDeepestDip, 0.0), std::max(x.hi, 0.0), x.typical / 2};
    }
    default:
      return x.mapped([](double v) { return std::clamp(std::tanh(v), -kBelowOne, kBelowOne); });
  }
}

Wide compute(Unary op, const Real& x, const NumberFormat& format) {
  switch (op) {
    case Unary::Cast: return format.convert(x);
    case Unary::Abs: return format.convert(abs(x.value), x.fraction);
    case Unary::Relu: return format.convert(max(x.value, Wide(0)), x.fraction);
    default: return square_root(x, format);
  }
}

Wide approximate(Unary op, const Fixed& x, const Range& range, const NumberFormat& format) {
  switch (op) {
    case Unary::Exp: return exponential(x, format);
    case Unary::Log: return logarithm(x, range, format);
    case Unary::Sigmoid: return sigmoid(x, range, format);
    case Unary::Erf: return error_function(x, format);
    case Unary::Gelu: return gelu(x, format);
    default: return hyperbolic_tangent(x, range, format);
  }
}

// The exact sum of the terms as a node's result, if its STORE can make that.
std::optional<Tensor> sum_in_store(LaneNode& node, const std::vector<Scaled>& terms,
                                   const NumberFormat& format) {
  const auto bytes =
      ByteFormat::of(Graph::of(terms[0].tensor).hardware(), format, -HUGE_VAL, HUGE_VAL, false);
  return bytes ? add_in_store(node, terms, 0, 0, format, *bytes) : std::nullopt;
}

}  // namespace

Tensor elementwise(Binary op, const TensorOrScalar& a, const TensorOrScalar& b,
                   const Output& output) {
  const Operand x(a, "the scalar");
  const Operand y(b, "the scalar");
  std::vector<Tensor> tensors;
  Outlook outlook{.selects = op == Binary::Min || op == Binary::Max};
  for (const Operand* operand : {&x, &y}) {
    if (operand->tensor() != nullptr) tensors.push_back(*operand->tensor());
    if (op == Binary::Equal) continue;
    outlook.is_fixed |= operand->tensor() != nullptr && operand->tensor()->iwl();
    outlook.has_fractions |= operand->number && operand->number->fraction != 0;
    outlook.rounds_to_nearest |= operand->number && operand->number->is_long;
  }
  if (tensors.empty()) refuse("{} needs at least one tensor", kBinaryNames.at(size_t(op)));
  if (op == Binary::Div && y.number && y.number->is_long) {
    return elementwise(Binary::Mul, a, 1 / std::get<double>(b), output);
  }
  const Shape shape = broadcast(tensors.front().shape(), tensors.back().shape());
  count_values(shape);
  Graph& graph = Graph::of(tensors[0]);
  const Graph::Attempt attempt(tensors[0]);

  if (op != Binary::Equal)
    outlook.usual_type = common_type(tensors.front().type(), tensors.back().type());
  if (outlook.picks_iwl(output) && !output.names_format()) {
    // A quotient is as precise as its dividend, and whole numbers say nothing of precision.
    if (op == Binary::Div && tensors.front().iwl()) outlook.usual_type = tensors.front().type();
    if (!outlook.is_fixed) outlook.usual_type = common_type(outlook.usual_type, DType::Int16);
  }
  for (const Tensor& tensor : tensors) bound_if_needed(tensor, output, outlook);
  foresee(op, x, y, output.type.value_or(std::min(outlook.usual_type, DType::Int32)), outlook);
  const NumberFormat format(graph, output, outlook);
  if (op == Binary::Div && !output.names_format()) {
    if (graph.is_for_one_call() && format.iwl && format.fraction_bits() < outlook.exact_fraction) {
      refuse("the divisors span too many bits to foresee the quotients' format; name its iwl");
    }
    if (y.tensor() != nullptr) refuse_runs_with({0, 0}, *y.tensor(), "the divisor", "0");
    if (y.tensor() == nullptr && y.range().magnitude() == 0) refuse("the divisor is 0");
  }

  LaneNode node(graph, shape);
  if (tensors.size() == 2 && (op == Binary::Add || op == Binary::Sub)) {
    const double sign = op == Binary::Add ? 1 : -1;
    if (auto sum = sum_in_store(node, {{tensors[0], 1}, {tensors[1], sign}}, format)) return *sum;
  }
  const int bits = op == Binary::Mul ? BinaryFraction::bits_for(format) : BinaryFraction::kAllBits;
  const Real left = x.in_lanes(node, bits);
  const Real right = y.in_lanes(node, bits);
  Tensor result = format.write(node, compute(op, left, right, format));
  node.finish();
  return result;
}

Tensor elementwise(Unary op, const Tensor& x, const Output& output) {
  Graph& graph = Graph::of(x);
  const Graph::Attempt attempt(x);
  const std::string_view what = kUnaryNames.at(size_t(op));
  const bool approximates = op >= Unary::Exp && op != Unary::Sqrt;
  Outlook outlook{.usual_type = x.type(),
                  .is_fixed = x.iwl() || approximates,
                  .selects = op == Unary::Cast || op == Unary::Relu};
  if (op < Unary::Exp) outlook.exact_fraction = x.fraction_bits();
  if (approximates) {
    outlook.widest_type = DType::Int16;
    if (size_of(x.type()) > 2 || (!x.iwl() && !output.names_format()))
      outlook.usual_type = DType::Int16;
    if (x.type() == DType::Int64) graph.bound_by_values(x);
    if (!Interval{}.contains(graph.bounds(x)))
      refuse("{} takes values of at most 32 bits; cast the int64", what);
    if (output.type > DType::Int16)
      refuse("the dtype is {}, but {} gives at most 16 bits", name(*output.type), what);
  }
  bound_if_needed(x, output, outlook);
  outlook.range = foresee(op, graph.range(x), x.fraction_bits());
  NumberFormat format(graph, output, outlook);
  if (approximates) format.allow_error();
  if (op == Unary::Log && output.names_format() && graph.range(x).lo <= 0) format.allow_lowest();
  if (!output.names_format() && op == Unary::Sqrt)
    refuse_runs_with({INT64_MIN, -1}, x, "sqrt's operand", "0");
  if (!output.names_format() && op == Unary::Log)
    refuse_runs_with({INT64_MIN, 0}, x, "log's operand", "the lowest value");

  LaneNode node(graph, x.shape());
  if (op == Unary::Cast) {
    if (auto cast = sum_in_store(node, {{x}}, format)) return *cast;
  }
  const Wide y =
      approximates ? approximate(op, {node.read_lane(x), x.fraction_bits()}, graph.range(x), format)
                   : compute(op, node.read(x), format);
  Tensor result = format.write(node, y);
  node.finish();
  return result;
}

}  // namespace vtakit::ops
