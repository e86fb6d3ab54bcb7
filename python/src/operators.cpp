#include "vtakit/ops/operators.hpp"

#include <tuple>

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

using Operand = std::variant<SharedTensor, int32_t, double>;
using Channels = std::variant<int32_t, std::vector<int32_t>>;
using Axes = std::variant<int64_t, Shape>;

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
    if (const auto* whole = std::get_if<int32_t>(&value)) return *whole;
    if (const auto* real = std::get_if<double>(&value)) return *real;
    return std::get<SharedTensor>(value).tensor;
  }
};
template <>
struct Passed<Shape> {
  using Type = Axes;
  static Shape plain(const Axes& value) {
    const auto* one = std::get_if<int64_t>(&value);
    return one != nullptr ? Shape{*one} : std::get<Shape>(value);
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

void make_output(Output* self, const std::optional<NumPyType>& dtype, std::optional<int> iwl,
                 Rounding rounding, Overflow overflow) {
  new (self)
      Output{dtype ? std::optional(to_dtype(*dtype)) : std::nullopt, iwl, rounding, overflow};
}

std::optional<Tensor> plain(const std::optional<SharedTensor>& tensor) {
  return tensor ? std::optional(tensor->tensor) : std::nullopt;
}

PerChannel plain(const Channels& channels) {
  return std::visit([](const auto& values) { return PerChannel(values); }, channels);
}

void make_epilogue(Epilogue* self, const Output& output, const std::optional<SharedTensor>& bias,
                   const Channels& scale, const Channels& shift,
                   const std::optional<SharedTensor>& offset, bool relu,
                   const std::optional<Channels>& slope, int32_t slope_shift,
                   std::optional<std::pair<int32_t, int32_t>> clip) {
  new (self) Epilogue{output,
                      plain(bias),
                      plain(scale),
                      plain(shift),
                      plain(offset),
                      relu,
                      slope ? std::optional(plain(*slope)) : std::nullopt,
                      slope_shift,
                      clip};
}

Tensor gemx(const Tensor& a, const Tensor& b, const std::optional<SharedTensor>& bias,
            int32_t scale, int32_t shift, std::optional<int32_t> slope, int32_t slope_shift) {
  Epilogue epilogue = gemx_epilogue(plain(bias), scale, shift);
  if (slope) epilogue.slope = *slope;
  epilogue.slope_shift = slope_shift;
  return matmul(a, b, epilogue);
}

void make_window(Window* self, const Axes& stride, const Axes& pad, const Axes& pad_end,
                 const Axes& dilation, const Axes& upscale, int64_t groups) {
  constexpr auto each = Passed<Shape>::plain;
  new (self) Window{each(stride), each(pad), each(pad_end), each(dilation), each(upscale), groups};
}

void make_pool(Pool* self, const Axes& kernel, const Axes& stride, const Axes& pad,
               const Axes& pad_end, bool same) {
  constexpr auto each = Passed<Shape>::plain;
  new (self) Pool{each(kernel), each(stride), each(pad), each(pad_end), same};
}

void bind_settings(nb::module_& m) {
  const auto none = nb::none();
  const nb::tuple unset;
  nb::class_<Output>(m, "Output")
      .def("__init__", make_output, "dtype"_a = none, "iwl"_a = none,
           "rounding"_a = Output{}.rounding, "overflow"_a = Output{}.overflow);
  // It keeps its two tensors alive, so as never to be the last owner of their chain.
  nb::class_<Epilogue>(m, "Epilogue")
      .def("__init__", make_epilogue, "output"_a, "bias"_a = none, "scale"_a = 1, "shift"_a = 0,
           "offset"_a = none, "relu"_a = false, "slope"_a = none, "slope_shift"_a = 0,
           "clip"_a = none, nb::keep_alive<1, 3>(), nb::keep_alive<1, 6>());
  nb::class_<Window>(m, "Window")
      .def("__init__", make_window, "stride"_a = 1, "pad"_a = 0, "pad_end"_a = unset,
           "dilation"_a = 1, "upscale"_a = 1, "groups"_a = 1);
  nb::class_<Pool>(m, "Pool").def("__init__", make_pool, "kernel"_a, "stride"_a = unset,
                                  "pad"_a = 0, "pad_end"_a = unset, "same"_a = false);
}

}  // namespace

void bind_operators(nb::module_& m) {
  bind_settings(m);
  def(m, "matmul", matmul);
  def(m, "gemx", gemx);
  def(m, "dot", dot);
  def(m, "conv", conv);
  def(m, "conv_transpose", conv_transpose);
  def(m, "conv_backward_data", conv_backward_data);
  def(m, "conv_backward_weights", conv_backward_weights);
  def(m, "binary", binary);
  def(m, "unary", unary);
  def(m, "reduce", ops::reduce);
  def(m, "equal_count", equal_count);
  def(m, "max_pool", max_pool);
  def(m, "max_pool_with_argmax", max_pool_with_argmax);
  def(m, "average_pool", average_pool);
  def(m, "reshape", reshape);
  def(m, "squeeze", squeeze);
  def(m, "transpose", transpose);
  def(m, "to_nc1hwc0", to_nc1hwc0);
  def(m, "from_nc1hwc0", from_nc1hwc0);
}

}  // namespace vtakit::python
