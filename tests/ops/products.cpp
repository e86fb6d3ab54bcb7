#include "trial.hpp"

namespace vtakit::ops::test {
namespace {

// A random epilogue, and its formula.
class RandomEpilogue {
 public:
  RandomEpilogue(Trial& trial, DType operands, const Shape& result, size_t channel_axis)
      : operands_(operands), channel_axis_(channel_axis) {
    if (trial.between(0, 4) == 0) return;
    const int64_t channels = result[channel_axis];
    const auto per_channel = [&](int64_t least, int64_t most) {
      std::vector<int32_t> values(size_t(trial.between(0, 2) == 0 ? channels : 1));
      for (int32_t& value : values) {
        value = int32_t(trial.coin() ? trial.between(least, most)
                                     : trial.one_of({least, most, most / 2}));
      }
      return values;
    };
    const auto addend = [&](DType type, std::optional<Tensor>& tensor) {
      Shape shape(result.size(), 1);
      shape[channel_axis] = channels;
      const bool is_vector = trial.coin();
      Numbers values = trial.numbers(type, is_vector ? shape : result);
      tensor = trial.tensor(values);
      if (is_vector) tensor = reshape(*tensor, {channels});
      return values;
    };
    spec.output = trial.any_output();
    const int bits = 16 * size_of(operands) + 2 - value_bits(*spec.output.type);
    if (trial.between(0, 2) == 0) {
      result_fraction_ = int(trial.between(0, 12));
      spec.output.iwl = value_bits(type()) - result_fraction_;
    }
    const bool scales = trial.coin();
    if (trial.coin()) bias_ = addend(trial.any_type_or_int64(), spec.bias);
    if (scales) spec.scale = per_channel(0, trial.one_of({6, 65535}));
    spec.shift = per_channel(0, trial.one_of({std::max(bits, 1), std::max(bits, 0) + 16, 63, 255}));
    if (trial.between(0, 3) == 0) offset_ = addend(trial.any_type_or_int64(), spec.offset);
    spec.relu = trial.between(0, 3) == 0;
    if (!spec.relu && !spec.output.iwl && trial.between(0, 2) == 0) {
      spec.slope = per_channel(-512, 511);
      spec.slope_shift = int32_t(trial.between(0, 12));
    }
    if (trial.between(0, 3) == 0) spec.clip = {spec.output.type == DType::UInt8 ? 3 : -90, 100};
  }

  DType type() const {
    return spec.output.type.value_or(operands_ == DType::Int8 ? DType::Int32 : DType::Int64);
  }

  /// An operand, in fixed point if the result is.
  Tensor operand(Trial& trial, const Numbers& values) {
    Tensor tensor = trial.tensor(values);
    if (spec.output.iwl) tensor = tensor.with_iwl(int(trial.between(-2, 7)));
    operand_fraction_ += tensor.fraction_bits();
    return tensor;
  }

  /// Picks one, and takes it off the values of the first operand.
  void take_zero_point(Trial& trial, Numbers& values) {
    spec.zero_point = int32_t(trial.numbers(values.type, {}).values[0]);
    for (int64_t& value : values.values) value -= spec.zero_point;
  }

  int64_t operator()(Exact sum, const Shape& index) {
    const auto of_channel = [&](const PerChannel& numbers) {
      return int(numbers.values[numbers.values.size() == 1 ? 0 : size_t(index[channel_axis_])]);
    };
    if (bias_) sum += Exact{(*bias_)[index]} << operand_fraction_;
    Exact y = shifted(sum * of_channel(spec.scale),
                      of_channel(spec.shift) + operand_fraction_ - result_fraction_,
                      spec.output.rounding.value_or(Rounding::Down));
    if (offset_) y += Exact{(*offset_)[index]} << result_fraction_;
    if (y < 0 && spec.relu) y = 0;
    if (y < 0 && spec.slope) y = y * of_channel(*spec.slope) >> spec.slope_shift;
    if (spec.clip) {
      y = std::clamp(y, Exact(spec.clip->first) << result_fraction_,
                     Exact(spec.clip->second) << result_fraction_);
    }
    return narrowed(y, type(), spec.output.overflow.value_or(Overflow::Saturate));
  }

  /// Applies the formula to exact sums.
  Numbers operator()(Numbers sums) {
    for_each(sums.shape, [&](const Shape& index) { sums[index] = (*this)(sums[index], index); });
    sums.type = type();
    return sums;
  }

  Epilogue spec;

 private:
  DType operands_;
  size_t channel_axis_;
  int operand_fraction_ = 0;
  int result_fraction_ = 0;
  std::optional<Numbers> bias_;
  std::optional<Numbers> offset_;
};

// The exact sums of op(a) x op(b), where either may lack the leading axes.
Numbers product_of(const Numbers& a, const Numbers& b, Transpose transpose = Transpose::None) {
  const bool flip_a = transpose == Transpose::A || transpose == Transpose::Both;
  const bool flip_b = transpose >= Transpose::B;
  const int64_t m = a.shape.end()[flip_a ? -1 : -2];
  const int64_t k = a.shape.end()[flip_a ? -2 : -1];
  const int64_t n = b.shape.end()[flip_b ? -2 : -1];
  const Shape& longer = a.shape.size() > b.shape.size() ? a.shape : b.shape;
  Numbers sums{DType::Int32, joined({longer.begin(), longer.end() - 2}, {m, n})};
  for (int64_t at = 0; at < std::ssize(sums.values); ++at) {
    const int64_t batch = at / (m * n);
    const int64_t* row =
        a.values.data() + batch * m * k % std::ssize(a.values) + at / n % m * (flip_a ? 1 : k);
    const int64_t* column =
        b.values.data() + batch * k * n % std::ssize(b.values) + at % n * (flip_b ? k : 1);
    int64_t sum = 0;
    for (int64_t i = 0; i < k; ++i) sum += row[flip_a ? i * m : i] * column[flip_b ? i : i * n];
    sums.values[size_t(at)] = sum;
  }
  return sums;
}

Shape matrix(int64_t rows, int64_t columns, bool flipped) {
  return flipped ? Shape{columns, rows} : Shape{rows, columns};
}

// A random convolution, as the list of the (output, tap, input) positions that meet.
struct RandomWindow {
  RandomWindow(Trial& trial, bool transposed) : axes(size_t(trial.between(1, 3))) {
    window = {.stride = {},
              .pad = {},
              .dilation = {},
              .upscale = {},
              .groups = trial.one_of({1, 1, 2, 3, 16, 19})};
    for (size_t i = 0; i < axes; ++i) {
      const int64_t taps = trial.between(1, axes == 3 ? 2 : 4);
      const int64_t stride = trial.one_of({1, 1, 2, 3});
      const int64_t dilation = trial.one_of({1, 1, 2, 3});
      const int64_t upscale = transposed ? 1 : trial.one_of({1, 1, 2, 3});
      const int64_t span = (taps - 1) * dilation + 1;
      const int64_t pad = trial.between(0, transposed ? (span - 1) / 2 : axes == 1 ? 20 : span);
      const int64_t pad_end = transposed ? trial.between(-1, span / 2) : trial.between(-1, 2);
      const int64_t inputs = std::max(trial.extent(std::array{40, 9, 4}[axes - 1]), span + 1 - pad);
      size.push_back(inputs);
      kernel.push_back(taps);
      output.push_back(transposed ? (inputs - 1) * stride + span - pad - pad_end
                                  : (inputs * upscale + pad + pad_end - span) / stride + 1);
      for (auto [list, value] : {std::pair{&window.stride, stride},
                                 {&window.pad, pad},
                                 {&window.pad_end, pad_end},
                                 {&window.dilation, dilation},
                                 {&window.upscale, upscale}}) {
        list->push_back(value);
      }
    }
    for_each(joined(output, kernel), [&](const Shape& index) {
      std::array<int64_t, 3> meeting{};
      for (size_t i = 0; i < axes; ++i) {
        const int64_t reach = index[axes + i] * window.dilation[i];
        const int64_t spread = transposed ? window.stride[i] : window.upscale[i];
        const int64_t at = transposed ? index[i] + window.pad[i] - reach
                                      : index[i] * window.stride[i] + reach - window.pad[i];
        if (at < 0 || at >= size[i] * spread || (transposed && at % spread != 0)) return;
        meeting = {meeting[0] * output[i] + index[i], meeting[1] * kernel[i] + index[axes + i],
                   meeting[2] * size[i] + at / spread};
      }
      meetings.push_back(meeting);
    });
  }

  size_t axes;
  Window window;
  Shape size;
  Shape kernel;
  Shape output;
  std::vector<std::array<int64_t, 3>> meetings;
};

enum class Pass { Forward, Transposed, BackwardData, BackwardWeights };

void check_convolution(Trial& trial, Pass pass) {
  const RandomWindow c(trial, pass == Pass::Transposed);
  const DType type = trial.one_of({DType::Int8, DType::Int16});
  const int64_t groups = c.window.groups;
  const int64_t batch = trial.extent(groups > 1 ? 2 : 5);
  const int64_t inputs = trial.extent(groups >= 16 ? 2 : 34 / groups + 4);
  const int64_t outputs = trial.extent(groups >= 16 ? 2 : 34 / groups + 4);
  const bool is_unsigned = type == DType::Int8 && pass <= Pass::Transposed && trial.coin();
  Numbers x =
      trial.numbers(is_unsigned ? DType::UInt8 : type, joined({batch, groups * inputs}, c.size));
  Numbers w = trial.numbers(type, joined(pass == Pass::Transposed ? Shape{groups * inputs, outputs}
                                                                  : Shape{groups * outputs, inputs},
                                         c.kernel));
  Numbers y = trial.numbers(type, joined({batch, groups * outputs}, c.output));
  CAPTURE(x.shape, w.shape, y.shape, groups, c.window.stride, c.window.dilation, c.window.upscale);

  Numbers& sums = pass == Pass::BackwardData ? x : pass == Pass::BackwardWeights ? w : y;
  RandomEpilogue epilogue(trial, type, sums.shape, pass == Pass::BackwardWeights ? 0 : 1);
  const Tensor a = epilogue.operand(trial, pass == Pass::BackwardData ? y : x);
  const Tensor b = epilogue.operand(trial, pass == Pass::BackwardWeights ? y : w);
  if (type == DType::Int8 && trial.coin())
    epilogue.take_zero_point(trial, pass == Pass::BackwardData ? y : x);
  const Tensor result = pass == Pass::Forward      ? conv(a, b, c.window, epilogue.spec)
                        : pass == Pass::Transposed ? conv_transpose(a, b, c.window, epilogue.spec)
                        : pass == Pass::BackwardData
                            ? conv_backward_data(a, b, c.size, c.window, epilogue.spec)
                            : conv_backward_weights(a, b, c.kernel, c.window, epilogue.spec);

  std::ranges::fill(sums.values, 0);
  for_each({batch, groups, outputs, inputs}, [&](const Shape& i) {
    int64_t* xs = x.values.data() + ((i[0] * groups + i[1]) * inputs + i[3]) * count_values(c.size);
    const int64_t filter = pass == Pass::Transposed ? (i[1] * inputs + i[3]) * outputs + i[2]
                                                    : (i[1] * outputs + i[2]) * inputs + i[3];
    int64_t* ws = w.values.data() + filter * count_values(c.kernel);
    int64_t* ys =
        y.values.data() + ((i[0] * groups + i[1]) * outputs + i[2]) * count_values(c.output);
    for (const auto& [output, tap, input] : c.meetings) {
      if (pass == Pass::BackwardData) {
        xs[input] += ws[tap] * ys[output];
      } else if (pass == Pass::BackwardWeights) {
        ws[tap] += xs[input] * ys[output];
      } else {
        ys[output] += xs[input] * ws[tap];
      }
    }
  });
  trial.expect(result, epilogue(sums));
}

}  // namespace

TEST_CASE("matmul equals the formula for any shape, transpose and epilogue") {
  for_each_trial(210, [](Trial& trial) {
    const DType type = trial.one_of({DType::Int8, DType::Int16});
    const auto transpose = Transpose(trial.between(0, 3));
    const Shape leading = trial.one_of<Shape>({{}, {}, {3}, {2, 2}});
    const int64_t k = trial.extent(90);
    const int64_t shared = trial.between(0, 3);
    Numbers a = trial.numbers(type, joined(shared == 0 ? Shape{} : leading,
                                           matrix(trial.extent(40), k, int(transpose) % 2 == 1)));
    const Numbers b =
        trial.numbers(type, joined(shared == 1 ? Shape{} : leading,
                                   matrix(k, trial.extent(50), transpose >= Transpose::B)));
    CAPTURE(a.shape, b.shape, type, transpose);
    const Shape shape = product_of(a, b, transpose).shape;
    RandomEpilogue epilogue(trial, type, shape, shape.size() - 1);
    const Tensor left = epilogue.operand(trial, a);
    if (type == DType::Int8 && trial.coin()) epilogue.take_zero_point(trial, a);
    const Tensor result = matmul(left, epilogue.operand(trial, b), epilogue.spec, transpose);
    trial.expect(result, epilogue(product_of(a, b, transpose)));
  });
}

TEST_CASE("matmul tiles each extent past the default buffers and the instructions' fields") {
  for (const Shape& mkn : {Shape{70001, 3, 2}, {2, 40009, 17}, {3, 5, 33013}, {2, 1100003, 1}}) {
    for (const uint32_t seed : {0U, 7U}) {
      Trial trial(seed);
      const Numbers a = trial.numbers(DType::Int8, {mkn[0], mkn[1]});
      const Numbers b = trial.numbers(DType::Int8, {mkn[1], mkn[2]});
      Numbers sums = product_of(a, b);
      if (mkn[1] >= 1 << 17) sums.type = DType::Int64;
      trial.expect(matmul(trial.tensor(a), trial.tensor(b)), sums);
    }
  }
}

TEST_CASE("long sums of extremes are exact") {
  for (const DType type : {DType::Int8, DType::Int16}) {
    for (const int64_t k : {112'000, 131'071, 131'072, 300'001}) {
      Trial trial(k % 2 == 0 ? 0 : 7);
      const Numbers a{type, {1, k}, Shape(size_t(k), lowest(type))};
      Numbers b{type, {k, 2}};
      for (size_t i = 0; i < b.values.size(); ++i)
        b.values[i] = i % 2 == 0 ? lowest(type) : highest(type);
      Numbers sums = product_of(a, b);
      if (type == DType::Int16 || k >= 1 << 17) sums.type = DType::Int64;
      trial.expect(matmul(trial.tensor(a), trial.tensor(b)), sums);
    }
  }
}

TEST_CASE("an offset does not wrap a sum at the edge of int32") {
  Trial trial(0);
  const Epilogue epilogue{.output = {DType::Int8},
                          .bias = trial.tensor({DType::Int32, {2}, {INT32_MAX, INT32_MIN}}),
                          .offset = trial.tensor({DType::Int8, {2}, {1, -1}})};
  const Tensor y =
      matmul(trial.tensor({DType::Int8, {1, 1}}), trial.tensor({DType::Int8, {1, 2}}), epilogue);
  trial.expect(y, {DType::Int8, {1, 2}, {127, -128}});
}

TEST_CASE("int16 GEMM and FCN are GEMX's formula, bit for bit") {
  for_each_trial(70, [](Trial& trial) {
    const bool is_long = trial.between(0, 9) == 0 && trial.device.config().block() > 4;
    const int64_t k = is_long ? 140'001 : trial.extent(70);
    Numbers a = trial.numbers(DType::Int16, {is_long ? 1 : trial.extent(20), k});
    Numbers b = trial.numbers(DType::Int16, {k, is_long ? 1 : trial.extent(20)});
    if (trial.between(0, 2) == 0 || is_long) {  // Sums of extremes reach 2^47, and wrap.
      for (Numbers* side : {&a, &b}) {
        std::ranges::fill(side->values, trial.one_of({-32768, 32767, 32640, -1}));
      }
    }
    Numbers c = product_of(a, b);
    const Numbers x = trial.numbers(DType::Int32, c.shape);
    const auto scale = int32_t(trial.one_of<int64_t>({1, 65535, trial.between(0, 65535)}));
    const auto shift = int32_t(trial.between(0, trial.one_of({16, 32, 50, 255})));
    const auto slope = int32_t(trial.between(-512, 511));
    const auto alpha = int32_t(trial.between(0, trial.one_of({0, 10, 63})));
    const bool is_fcn = trial.coin();
    for (size_t i = 0; i < c.values.size(); ++i) {
      const Exact y =
          wrap(wrap(wrap(c.values[i] + x.values[i], 48) * scale, 48) >> std::min(shift, 63), 16);
      c.values[i] = int64_t(is_fcn && y < 0 ? wrap(y * slope >> alpha, 16) : y);
    }
    c.type = DType::Int16;

    Epilogue epilogue = gemx_epilogue(trial.tensor(x), scale, shift);
    if (is_fcn) epilogue.slope = slope;
    epilogue.slope_shift = alpha;
    trial.expect(matmul(trial.tensor(a), trial.tensor(b), epilogue), c);
  });
}

TEST_CASE("dot rounds up and saturates, and its own word length never saturates") {
  for_each_trial(42, [](Trial& trial) {
    const auto transpose = Transpose(trial.between(0, 2));
    const int64_t k = trial.extent(100);
    const Numbers a =
        trial.numbers(DType::Int16, matrix(trial.extent(20), k, transpose == Transpose::A));
    const Numbers b =
        trial.numbers(DType::Int16, matrix(k, trial.extent(20), transpose == Transpose::B));
    const auto a_iwl = int(trial.between(-4, 15));
    const auto b_iwl = int(trial.between(-4, 15));
    std::optional<int> iwl;
    if (trial.coin()) iwl = a_iwl + b_iwl + int(trial.between(-20, 10));
    const Tensor result =
        dot(trial.tensor(a).with_iwl(a_iwl), trial.tensor(b).with_iwl(b_iwl), transpose, iwl);
    REQUIRE(result.iwl() == iwl.value_or(a_iwl + b_iwl + int(std::ceil(std::log2(k)))));

    Numbers c = product_of(a, b, transpose);
    c.type = DType::Int16;
    for (int64_t& value : c.values) {
      const Exact exact = shifted(value, 15 + *result.iwl() - a_iwl - b_iwl, Rounding::Up);
      value = narrowed(exact, DType::Int16, Overflow::Saturate);
      if (!iwl && exact - value > 1) FAIL("the automatic word length saturates");
    }
    trial.expect(result, c);
  });
}

TEST_CASE("conv equals direct summation") {
  for_each_trial(105, [](Trial& trial) { check_convolution(trial, Pass::Forward); });
}

TEST_CASE("any valid configuration either gives the right values or names its small buffer") {
  std::mt19937 random(1);
  const auto up_to = [&](uint32_t most) { return int(random() % (most + 1)); };
  int served = 0;
  for (uint32_t seed = 0; seed < 80; ++seed) {
    Config config;
    do {
      const int batch = up_to(up_to(6));
      const int block = up_to(7);
      config = {.log_batch = batch,
                .log_block = block,
                .log_uop_bytes = 3 + up_to(15),
                .log_inp_bytes = batch + block + 1 + up_to(15),
                .log_wgt_bytes = 2 * block + 1 + up_to(15),
                .log_acc_bytes = batch + block + 3 + up_to(15)};
    } while (refusal([&] { config.validate(); }) != kNoRefusal);
    Trial trial(seed, DeviceOptions{.design = {config, Core(seed % 2)}});
    const std::string message = refusal([&] { check_convolution(trial, Pass(seed / 2 % 4)); });
    served += message == kNoRefusal ? 1 : 0;
    if (message != kNoRefusal) CHECK_THAT(message, ContainsSubstring("buffer, which holds"));
  }
  CHECK(served > 40);
}

TEST_CASE("conv_transpose adds a multiple of the kernel for each input, as ONNX's does") {
  for_each_trial(70, [](Trial& trial) { check_convolution(trial, Pass::Transposed); });
}

TEST_CASE("conv_backward_data is the adjoint of conv") {
  for_each_trial(70, [](Trial& trial) { check_convolution(trial, Pass::BackwardData); });
}

TEST_CASE("conv_backward_weights is the adjoint of conv") {
  for_each_trial(70, [](Trial& trial) { check_convolution(trial, Pass::BackwardWeights); });
}

}  // namespace vtakit::ops::test
