#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "vtakit/isa/rounding.hpp"
#include "vtakit/ops/chain.hpp"

// Each operator checks its arguments, adds itself to their chain and returns its result.
// docs/operators.md gives the formulas.

namespace vtakit::ops {

using vtakit::kRoundingNames;
using vtakit::Rounding;

enum class Overflow : uint8_t { Saturate, Wrap };
inline constexpr std::array<std::string_view, 2> kOverflowNames{"saturate", "wrap"};

/// The format of a result, and how the exact value is brought into it.
///
/// Where none of `type`, `iwl` and `overflow` is named, the operator picks a format that holds the
/// true result, or throws Error.
struct Output {
  std::optional<DType> type;
  std::optional<int> iwl;
  /// By default Down, as `>>` rounds; but Nearest where the operator picks the word length, a
  /// scale is not whole, or a scalar is as long as 0.1.
  std::optional<Rounding> rounding;
  /// By default Saturate.
  std::optional<Overflow> overflow;

  bool names_format() const { return type || iwl || overflow; }
};

// ---- Products and convolutions, of tensors whose values have at most 16 bits ----

/// One number for the whole tensor, or one for each output channel.
struct PerChannel {
  PerChannel(double value) : values{value} {}
  template <class Number>
  PerChannel(const std::vector<Number>& each) : values(each.begin(), each.end()) {}
  std::vector<double> values;
};

/// What happens to each sum before it is stored:
///
///     y = ((sum + bias) x scale >> shift) + offset
///     y = y < 0 ? y x slope >> slope_shift : y
///     result = output(clip(y))
///
/// Every term means its real value, whatever the formats of the tensors. Without a slope, an offset
/// whose format is no finer than the result's goes on after the rounding, as a zero point does.
struct Epilogue {
  Output output;
  /// A vector with one value for each output channel, or whatever broadcasts to the result.
  std::optional<Tensor> bias;
  PerChannel scale = 1;
  PerChannel shift = 0;          ///< Whole numbers from 0 to 255.
  std::optional<Tensor> offset;  ///< Shaped like a bias.
  bool relu = false;
  std::optional<PerChannel> slope;  ///< PReLU.
  int32_t slope_shift = 0;          ///< From 0 to 63.
  std::optional<std::pair<double, double>> clip;
  /// Xilinx GEMX's order: the scaled sum wraps at 48 bits, and y is brought into the output's
  /// format before the activation too.
  bool as_gemx = false;
  /// The mantissa of the first operand that means 0. It is taken off each of them before they are
  /// multiplied, and padding counts as 0. With 8-bit data and constant int8 weights, that is nearly
  /// free.
  int32_t zero_point = 0;
};

/// Which operands are stored transposed.
enum class Transpose : uint8_t { None, A, B, Both };
inline constexpr std::array<std::string_view, 4> kTransposeNames{"none", "a", "b", "both"};

/// [..., M, K] x [..., K, N]. The leading axes are equal, or one operand has none. `b` takes the
/// weight buffer. Its zero point is like that of `a`, which the epilogue has.
Tensor matmul(const Tensor& a, const Tensor& b, const Epilogue& epilogue = {},
              Transpose transpose = Transpose::None, int32_t b_zero_point = 0);

/// The int16 epilogue of Xilinx GEMX's GEMM. Its FCN adds a slope and a slope_shift.
Epilogue gemx_epilogue(std::optional<Tensor> bias, int32_t scale, int32_t shift);

/// Flexpoint's dot: a fixed-point matmul that rounds up and saturates. Its word length is by
/// default the sum of the operands' and ceil(log2 K).
Tensor dot(const Tensor& a, const Tensor& b, Transpose transpose = Transpose::None,
           std::optional<int> iwl = {});

/// How a kernel moves over one to three spatial axes. Each list has a value for every axis, or
/// one for all.
struct Window {
  Shape stride{1};
  Shape pad{0};
  Shape pad_end;  ///< As `pad` if empty.
  Shape dilation{1};
  Shape upscale{1};  ///< How many times each input position is repeated.
  int64_t groups = 1;
};

/// Cross-correlates x [N, C, spatial...] with w [O, C / groups, kernel...].
Tensor conv(const Tensor& x, const Tensor& w, const Window& window = {},
            const Epilogue& epilogue = {});
/// ONNX's and PyTorch's transposed convolution: each value of x [N, C, spatial...] adds a multiple
/// of w [C, O / groups, kernel...] to the result. Their output padding is pad - pad_end.
Tensor conv_transpose(const Tensor& x, const Tensor& w, const Window& window = {},
                      const Epilogue& epilogue = {});
/// The gradient of conv's x, whose spatial extents are `size`, from that of its result.
Tensor conv_backward_data(const Tensor& error, const Tensor& w, const Shape& size,
                          const Window& window = {}, const Epilogue& epilogue = {});
/// The gradient of conv's w, whose spatial extents are `kernel`.
Tensor conv_backward_weights(const Tensor& x, const Tensor& error, const Shape& kernel,
                             const Window& window = {}, const Epilogue& epilogue = {});

// ---- Element by element ----

enum class Binary : uint8_t { Add, Sub, Mul, Div, Min, Max, Equal };
inline constexpr std::array<std::string_view, 7> kBinaryNames{"add", "sub", "mul",  "div",
                                                              "min", "max", "equal"};
enum class Unary : uint8_t { Cast, Abs, Relu, Exp, Log, Sqrt, Sigmoid, Tanh, Erf, Gelu };
inline constexpr std::array<std::string_view, 10> kUnaryNames{
    "cast", "abs", "relu", "exp", "log", "sqrt", "sigmoid", "tanh", "erf", "gelu"};

using TensorOrScalar = std::variant<Tensor, int64_t, double>;

/// Broadcasts as NumPy does. Equal gives int8 ones and zeros. Unless `output` names a format,
/// Chain::run() throws Error on a division by zero, a root of x < 0 or a logarithm of x <= 0.
Tensor elementwise(Binary op, const TensorOrScalar& a, const TensorOrScalar& b,
                   const Output& output = {});
Tensor elementwise(Unary op, const Tensor& x, const Output& output = {});

struct Scaled {
  Tensor tensor;
  double scale = 1;
};
/// clip(the sum of tensor x scale, plus offset), with broadcasting, in one pass and one rounding:
/// a residual connection between quantised tensors, or with one term a change of scale.
/// `zero_point` is added to the rounded mantissa, before the clip.
Tensor scaled_add(const std::vector<Scaled>& terms, double offset = 0, const Output& output = {},
                  std::optional<std::pair<double, double>> clip = {}, int32_t zero_point = 0);

// ---- Reductions and pooling ----

enum class Reduction : uint8_t { Sum, Min, Max, ArgMin, ArgMax };
inline constexpr std::array<std::string_view, 5> kReductionNames{"sum", "min", "max", "argmin",
                                                                 "argmax"};

/// Over `axes`, which may count from the end; over all if there are none. Sums are exact, as int32
/// or int64. ArgMin and ArgMax give the int32 index, row-major among `axes`, of the first extreme.
Tensor reduce(Reduction op, const Tensor& x, const Shape& axes = {}, bool keep_axes = false);
/// How many values of two tensors of one shape are equal: an int32 of shape [1].
Tensor equal_count(const Tensor& a, const Tensor& b);

/// Pooling windows over x [N, C, spatial...]. Padding takes no part in a maximum or an average.
struct Pool {
  Shape kernel{2};
  Shape stride;  ///< As `kernel` if empty.
  Shape pad{0};
  Shape pad_end;      ///< As `pad` if empty.
  bool same = false;  ///< Pads for ceil(size / stride) outputs, with the odd one at the end.
};

Tensor max_pool(const Tensor& x, const Pool& pool = {});
/// Also an int8 mask [N, C, kernel..., output...], with a 1 at each window's first maximum.
std::pair<Tensor, Tensor> max_pool_with_argmax(const Tensor& x, const Pool& pool = {});
Tensor average_pool(const Tensor& x, const Pool& pool = {}, const Output& output = {});

// ---- Along one axis, of at most 32,767 values ----

/// e^(scale x) over its sum along the axis, for x of at most 32 bits.
Tensor softmax(const Tensor& x, int64_t axis = -1, double scale = 1, const Output& output = {});

/// (x - mean) / sqrt(variance + epsilon) x gain + bias
struct LayerNorm {
  PerChannel gain = 1;  ///< Its channels are the positions along the axis.
  PerChannel bias = 0;
  double epsilon = 1e-5;
  int64_t axis = -1;
};
/// For x of at most 16 bits.
Tensor layer_norm(const Tensor& x, const LayerNorm& norm = {}, const Output& output = {});

// ---- Shapes and layouts ----

/// One extent may be -1.
Tensor reshape(const Tensor& x, const Shape& shape);
/// Drops `axes`, or if there are none every axis of extent 1.
Tensor squeeze(const Tensor& x, const Shape& axes = {});
/// Axis i of the result is axes[i] of x.
Tensor transpose(const Tensor& x, const Shape& axes);

// These four run on the device. Where the parts lie in order there, as do whole blocks of one
// image's channels, concat and slice take no instruction at all.

/// The parts have one type and word length.
Tensor concat(const std::vector<Tensor>& parts, int64_t axis);
/// As x[start:stop:step] along one axis in Python.
Tensor slice(const Tensor& x, int64_t axis, int64_t start, int64_t stop, int64_t step = 1);
/// Slice i of the result is slice indices[i] of x. They may repeat, and count from the end.
Tensor take(const Tensor& x, const Shape& indices, int64_t axis);
/// Adds so many slices of the mantissa `fill` before and after each axis.
Tensor pad(const Tensor& x, const Shape& before, const Shape& after, int64_t fill = 0);

enum class ImageLayout : uint8_t { Nchw, Nhwc };
inline constexpr std::array<std::string_view, 2> kImageLayoutNames{"nchw", "nhwc"};

/// [N, ceil(C / c0), H, W, c0], with zeros in the spare channels.
Tensor to_nc1hwc0(const Tensor& x, ImageLayout from = ImageLayout::Nchw, int64_t c0 = 16);
Tensor from_nc1hwc0(const Tensor& x, int64_t channels, ImageLayout to = ImageLayout::Nchw);

}  // namespace vtakit::ops
