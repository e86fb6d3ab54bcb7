// Operators that are worked out while compiling. Exporters compute shapes with them.

#include "operators/folding.hpp"

namespace vtakit::onnx {
namespace {

double real_result(std::string_view op, double a, double b) {
  if (op == "Add") return a + b;
  if (op == "Sub") return a - b;
  if (op == "Mul") return a * b;
  if (op == "Div") return a / b;
  if (op == "Mod") return std::fmod(a, b);
  if (op == "Equal") return a == b ? 1 : 0;
  return op == "Min" ? std::min(a, b) : std::max(a, b);
}

int64_t integer_result(std::string_view op, int64_t a, int64_t b, bool is_fmod) {
  if (op == "Add") return int64_t(uint64_t(a) + uint64_t(b));
  if (op == "Sub") return int64_t(uint64_t(a) - uint64_t(b));
  if (op == "Mul") return int64_t(uint64_t(a) * uint64_t(b));
  if (op == "Equal") return a == b ? 1 : 0;
  if (op == "Min") return std::min(a, b);
  if (op == "Max") return std::max(a, b);
  if (b == 0 || (b == -1 && a == INT64_MIN)) refuse("it divides {} by {}", a, b);
  if (op == "Div") return a / b;
  const int64_t rest = a % b;
  return !is_fmod && rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

void fold_unary(Call& call) {
  const Constant& x = call.constant(0, "input");
  const std::string_view op = call.node.op;
  call.give(Constant::generate(x.type(), x.shape(), [&](int64_t i) {
    const double value = x.real(i);
    if (op == "Floor") return std::floor(value);
    if (op == "Ceil") return std::ceil(value);
    return op == "Sqrt" ? std::sqrt(value) : -value;
  }));
}

// One that holds a tensor has become an initialiser.
void listed_constant(Call& call) {
  if (call.node.attributes.size() != 1) refuse("it must have one attribute");
  const std::string& kind = call.node.attributes.begin()->first;
  const Attribute& value = call.node.attributes.begin()->second;
  const bool has_integers = kind == "value_int" || kind == "value_ints";
  if (!has_integers && kind != "value_float" && kind != "value_floats") {
    refuse("its {} is not supported", kind);
  }
  const Constant list = has_integers
                            ? Constant::list(value.integers)
                            : Constant::generate(DType::Float32, {std::ssize(value.reals)},
                                                 [&](int64_t i) { return value.reals[size_t(i)]; });
  call.give(!kind.ends_with('s') && list.size() == 1 ? list.reshaped({}) : list);
}

void constant_of_shape(Call& call) {
  std::optional<Constant> value = Constant::generate(DType::Float32, {}, [](int64_t) { return 0; });
  if (call.node.has("value")) value = call.node.attributes.at("value").tensor;
  if (!value || value->size() != 1) refuse("its value must be one number of a supported type");
  const Shape shape = call.constant(0, "shape").integers();
  require_room_for_constant(call, shape);
  call.give(value->reshaped({}).expanded(shape));
}

void shape_of(Call& call) {
  const Shape& shape = call.shape(0);
  const int64_t rank = std::ssize(shape);
  const auto bound = [&](std::string_view attribute, int64_t otherwise) {
    const int64_t axis = call.node.integer(attribute, otherwise);
    return shape.begin() + std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto start = bound("start", 0);
  call.give(Constant::list({start, std::max(start, bound("end", rank))}));
}

void size_of_tensor(Call& call) { call.give(Constant::list({volume(call.shape(0))}).reshaped({})); }

void expand(Call& call) {
  const Shape shape = broadcast(call.shape(0), call.constant(1, "shape").integers());
  require_room_for_constant(call, shape);
  call.give(call.constant(0, "input").expanded(shape));
}

void range(Call& call) {
  const double start = call.number(0, "start");
  const double step = call.number(2, "delta");
  const double count = std::ceil((call.number(1, "limit") - start) / step);
  if (!std::isfinite(count)) refuse("it has no end");
  const Shape shape{converted<int64_t>(std::max(count, 0.0))};
  require_room_for_constant(call, shape);
  call.give(
      Constant::generate(call.type(0), shape, [&](int64_t i) { return start + double(i) * step; }));
}

void where(Call& call) {
  const Shape shape = broadcast(call.shape(0), broadcast(call.shape(1), call.shape(2)));
  require_room_for_constant(call, shape);
  const Constant condition = call.constant(0, "condition").expanded(shape);
  const Constant a = call.constant(1, "operands").expanded(shape);
  const Constant b = call.constant(2, "operands").expanded(shape);
  const auto chosen = [&](int64_t i) -> const Constant& { return condition.real(i) != 0 ? a : b; };
  const auto as = [&](auto value_at) { call.give(Constant::generate(a.type(), shape, value_at)); };
  if (is_integer(a.type())) return as([&](int64_t i) { return chosen(i).integer(i); });
  as([&](int64_t i) { return chosen(i).real(i); });
}

}  // namespace

void require_room_for_constant(const Call& call, const Shape& shape) {
  call.allowances.constants.require_room(double(volume(shape)));
}

void fold_binary(Call& call) {
  if (call.count() != 2) refuse("it must have two operands");
  const Shape shape = broadcast(call.shape(0), call.shape(1));
  require_room_for_constant(call, shape);
  const Constant a = call.constant(0, "operands").expanded(shape);
  const Constant b = call.constant(1, "operands").expanded(shape);
  const std::string_view op = call.node.op;
  const bool is_fmod = call.node.integer("fmod", 0) != 0;
  const DType type = op == "Equal" ? DType::UInt8 : a.type();
  const auto as = [&](auto value_at) { call.give(Constant::generate(type, shape, value_at)); };
  if (!is_integer(a.type())) {
    return as([&](int64_t i) { return real_result(op, a.real(i), b.real(i)); });
  }
  as([&](int64_t i) { return integer_result(op, a.integer(i), b.integer(i), is_fmod); });
}

OperatorTable folded_operators() {
  return {{"Constant", listed_constant},
          {"ConstantOfShape", constant_of_shape},
          {"Shape", shape_of},
          {"Size", size_of_tensor},
          {"Expand", expand},
          {"Range", range},
          {"Where", where},
          {"Equal", fold_binary},
          {"Mod", fold_binary},
          {"Min", fold_binary},
          {"Max", fold_binary},
          {"Floor", fold_unary},
          {"Ceil", fold_unary},
          {"Sqrt", fold_unary},
          {"Neg", fold_unary}};
}

}  // namespace vtakit::onnx
