#include "vtakit/ops/operators.hpp"

#include "bindings.hpp"
#include "shared_device.hpp"

// The operators on tensors. vtakit/operators.py gives them their public form.

VTAKIT_BY_NAME(ops::Binary, ops::kBinaryNames);
VTAKIT_BY_NAME(ops::ImageLayout, ops::kImageLayoutNames);
VTAKIT_BY_NAME(ops::Overflow, ops::kOverflowNames);
VTAKIT_BY_NAME(ops::Reduction, ops::kReductionNames);
VTAKIT_BY_NAME(ops::Rounding, ops::kRoundingNames);
VTAKIT_BY_NAME(ops::Transpose, ops::kTransposeNames);
VTAKIT_BY_NAME(ops::Unary, ops::kUnaryNames);

namespace vtakit::python {
namespace {

using namespace ops;

using Operand = std::variant<SharedTensor, int64_t, double>;
using Channels = std::vector<double>;

// What Python passes for a parameter of type T, and the way from there to T.
template <class T>
struct Passed {
  using Type = T;
  static const T& plain(const T& value) { return value; }
};
template <>
struct Passed<Tensor> {
  using Type = SharedTensor;
  static const Tensor& plain(const SharedTensor& value) { return value.tensor; }
};
template <>
struct Passed<TensorOrScalar> {
  using Type = Operand;
  static TensorOrScalar plain(const Operand& value) {
    if (const auto* whole = std::get_if<int64_t>(&value)) return *whole;
    if (const auto* real = std::get_if<double>(&value)) return *real;
    return std::get<SharedTensor>(value).tensor;
  }
};

template <>
struct Passed<Scaled> {
  using Type = std::pair<SharedTensor, double>;
  static Scaled plain(const Type& term) { return {term.first.tensor, term.second}; }
};
template <class T>
requires(!std::is_arithmetic_v<T>) struct Passed<std::vector<T>> {
  using Type = std::vector<typename Passed<T>::Type>;
  static std::vector<T> plain(const Type& values) {
    std::vector<T> all;
    for (const auto& value : values) all.push_back(Passed<T>::plain(value));
    return all;
  }
};

SharedTensor shared(const SharedChain& chain, const Tensor& tensor) { return {chain, tensor}; }
auto shared(const SharedChain& chain, const std::pair<Tensor, Tensor>& both) {
  return std::pair(shared(chain, both.first), shared(chain, both.second));
}

// Binds an operator with the chain of its tensors as a first parameter, to take that chain's turn.
template <class Result, class... Parameters>
void def(nb::module_& m, const char* name, Result (*op)(Parameters...)) {
  m.def(name, [op](const SharedChain& chain,
                   const typename Passed<std::decay_t<Parameters>>::Type&... arguments) {
    return shared(chain, chain.use([&](Chain&) {
      return op(Passed<std::decay_t<Parameters>>::plain(arguments)...);
    }));
  });
}

Tensor binary(Binary op, const TensorOrScalar& a, const TensorOrScalar& b, const Output& output) {
  return elementwise(op, a, b, output);
}
Tensor unary(Unary op, const Tensor& x, const Output& output) { return elementwise(op, x, output); }
Tensor normalised(const Tensor& x, const Channels& gain, const Channels& bias, double epsilon,
                  int64_t axis, const Output& output) {
  return layer_norm(x, {gain, bias, epsilon, axis}, output);
}

void make_output(Output* self, const std::optional<NumPyType>& dtype, std::optional<int> iwl,
                 std::optional<Rounding> rounding, std::optional<Overflow> overflow) {
  new (self)
      Output{dtype ? std::optional(to_dtype(*dtype)) : std::nullopt, iwl, rounding, overflow};
}

std::optional<Tensor> plain(const std::optional<SharedTensor>& tensor) {
  return tensor ? std::optional(tensor->tensor) : std::nullopt;
}

void make_epilogue(Epilogue* self, const Output& output, const std::optional<SharedTensor>& bias,
                   const Channels& scale, const Channels& shift,
                   const std::optional<SharedTensor>& offset, bool relu,
                   const std::optional<Channels>& slope, int32_t slope_shift,
                   std::optional<std::pair<double, double>> clip, bool as_gemx,
                   int32_t zero_point) {
  new (self) Epilogue{output, plain(bias), scale, shift,   plain(offset), relu,
                      slope,  slope_shift, clip,  as_gemx, zero_point};
}

void bind_settings(nb::module_& m) {
  const auto none = nb::none();
  nb::class_<Output>(m, "Output")
      .def("__init__", make_output, "dtype"_a = none, "iwl"_a = none, "rounding"_a = none,
           "overflow"_a = none);
  nb::class_<Epilogue>(m, "Epilogue")
      .def("__init__", make_epilogue, "output"_a, "bias"_a = none,
           "scale"_a = Epilogue{}.scale.values, "shift"_a = Epilogue{}.shift.values,
           "offset"_a = none, "relu"_a = false, "slope"_a = none, "slope_shift"_a = 0,
           "clip"_a = none, "as_gemx"_a = false, "zero_point"_a = 0);
  const Window window;
  nb::class_<Window>(m, "Window")
      .def(nb::init<Shape, Shape, Shape, Shape, Shape, int64_t>(), "stride"_a = window.stride,
           "pad"_a = window.pad, "pad_end"_a = window.pad_end, "dilation"_a = window.dilation,
           "upscale"_a = window.upscale, "groups"_a = window.groups);
  const Pool pool;
  nb::class_<Pool>(m, "Pool").def(nb::init<Shape, Shape, Shape, Shape, bool>(), "kernel"_a,
                                  "stride"_a = pool.stride, "pad"_a = pool.pad,
                                  "pad_end"_a = pool.pad_end, "same"_a = pool.same);
}

}  // namespace

void bind_operators(nb::module_& m) {
  bind_settings(m);
  def(m, "matmul", matmul);
  def(m, "dot", dot);
  def(m, "conv", conv);
  def(m, "conv_transpose", conv_transpose);
  def(m, "conv_backward_data", conv_backward_data);
  def(m, "conv_backward_weights", conv_backward_weights);
  def(m, "binary", binary);
  def(m, "unary", unary);
  def(m, "scaled_add", scaled_add);
  def(m, "reduce", ops::reduce);
  def(m, "equal_count", equal_count);
  def(m, "max_pool", max_pool);
  def(m, "max_pool_with_argmax", max_pool_with_argmax);
  def(m, "average_pool", average_pool);
  def(m, "softmax", softmax);
  def(m, "layer_norm", normalised);
  def(m, "reshape", reshape);
  def(m, "squeeze", squeeze);
  def(m, "transpose", transpose);
  def(m, "concat", concat);
  def(m, "slice", slice);
  def(m, "take", take);
  def(m, "pad", pad);
  def(m, "to_nc1hwc0", to_nc1hwc0);
  def(m, "from_nc1hwc0", from_nc1hwc0);
}

}  // namespace vtakit::python
