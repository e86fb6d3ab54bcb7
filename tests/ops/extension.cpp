// Quantised layers, which the extension's STORE finishes, against exact arithmetic.

#include <cmath>

#include "trial.hpp"

namespace vtakit::ops::test {
namespace {

constexpr int kPoint = 40;  // Of the exact values below.

Exact exactly(double number) { return Exact(std::ldexp(number, kPoint)); }

DType any_byte(Trial& trial) { return trial.one_of({DType::Int8, DType::UInt8}); }

// A convolution of square kernels with its exact sums, bias included.
struct QuantisedLayer {
  QuantisedLayer(Trial& trial, const Shape& image, int64_t channels, int64_t groups, int64_t kernel)
      : x(trial.numbers(any_byte(trial), image)),
        w(trial.numbers(DType::Int8, {channels, image[1] / groups, kernel, kernel})),
        bias(trial.numbers(DType::Int16, {channels})),
        window{.stride = {trial.between(1, 2)}, .pad = {kernel / 2}, .groups = groups},
        zero_point(int32_t(trial.numbers(x.type, {}).values[0])) {}

  Numbers sums() {
    const int64_t stride = window.stride[0];
    const auto outputs = [&](size_t axis) { return (x.shape[axis] - 1) / stride + 1; };
    Numbers all{DType::Int64, {x.shape[0], w.shape[0], outputs(2), outputs(3)}};
    for_each(all.shape, [&](const Shape& at) {
      const int64_t first_input = at[1] / (w.shape[0] / window.groups) * w.shape[1];
      int64_t sum = bias.values[size_t(at[1])];
      const int64_t* weight = &w[{at[1], 0, 0, 0}];
      Shape input = at;
      for_each({w.shape[1], w.shape[2], w.shape[3]}, [&](const Shape& tap) {
        input[1] = first_input + tap[0];
        input[2] = at[2] * stride + tap[1] - window.pad[0];
        input[3] = at[3] * stride + tap[2] - window.pad[0];
        const bool is_inside =
            std::min(input[2], input[3]) >= 0 && input[2] < x.shape[2] && input[3] < x.shape[3];
        sum += *weight++ * (is_inside ? x[input] - zero_point : 0);
      });
      all[at] = sum;
    });
    return all;
  }

  Tensor apply(Trial& trial, const Output& output, const std::vector<double>& scales) const {
    return conv(
        trial.tensor(x), trial.tensor(w), window,
        {.output = output, .bias = trial.tensor(bias), .scale = scales, .zero_point = zero_point});
  }

  Numbers x;
  Numbers w;
  Numbers bias;
  Window window;
  int32_t zero_point;
};

// Sometimes with more channels than the parameter buffer holds.
QuantisedLayer any_layer(Trial& trial) {
  const bool is_wide = trial.between(0, 3) == 0;
  const int64_t channels =
      is_wide ? trial.between(33, 40) * trial.device.config().block() : trial.extent(40);
  const int64_t side = is_wide ? 3 : 9;
  const bool is_depthwise = trial.coin();
  const Shape image{trial.between(1, 2), is_depthwise ? channels : trial.extent(is_wide ? 5 : 70),
                    trial.extent(side), trial.extent(side)};
  return {trial, image, channels, is_depthwise ? channels : 1, trial.one_of({1, 3, 3, 5})};
}

DeviceOptions default_device(Core core) { return {.design = {.core = core}}; }

}  // namespace

TEST_CASE("a layer, its residual and a function of the result are exact with short scales") {
  for_each_trial(70, [](Trial& trial) {
    QuantisedLayer layer = any_layer(trial);
    std::vector<double> scales(size_t(layer.w.shape[0]));
    for (double& scale : scales) {
      scale = std::ldexp(trial.between(-40, 1000), -int(trial.between(11, 19)));
    }
    const Output first{.type = any_byte(trial), .rounding = Rounding(trial.between(0, 3))};
    const Output second{.type = any_byte(trial), .rounding = Rounding(trial.between(0, 3))};
    Numbers expected = layer.sums();
    Numbers residual = trial.numbers(any_byte(trial), expected.shape);
    const double own = double(trial.between(-64, 64)) / 32;
    const double other = double(trial.between(1, 300)) / 256;
    const double offset = double(trial.between(-400, 400)) / 4;
    const auto zero_point = int32_t(trial.between(-9, 9));
    CAPTURE(layer.x.shape, layer.w.shape, layer.window.stride);

    const Tensor result = [&] {
      std::vector<Scaled> terms{{layer.apply(trial, first, scales), own},
                                {trial.tensor(residual), other}};
      if (trial.coin()) std::swap(terms[0], terms[1]);
      const Tensor sum = scaled_add(terms, offset, second, {}, zero_point);
      const Tensor square = elementwise(Binary::Mul, sum, sum);
      return scaled_add({{square, 1.0 / 64}, {sum, -1}}, 0, {DType::Int8, {}, Rounding::Down});
    }();

    for_each(expected.shape, [&](const Shape& at) {
      const auto byte = [](Exact value, const Output& output, int32_t added_last) {
        return narrowed(shifted(value, kPoint, output.rounding.value()) + added_last,
                        output.type.value(), Overflow::Saturate);
      };
      const int64_t y = byte(expected[at] * exactly(scales[size_t(at[1])]), first, 0);
      const int64_t sum = byte(y * exactly(own) + residual[at] * exactly(other) + exactly(offset),
                               second, zero_point);
      expected[at] = narrowed((sum * sum >> 6) - sum, DType::Int8, Overflow::Saturate);
    });
    expected.type = DType::Int8;
    trial.expect(result, expected);
  });
}

TEST_CASE("long scales are within 1/256 of a step, with sums and biases past 24 bits") {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    Trial trial(seed, default_device(Core(seed % 2)));
    QuantisedLayer layer(trial, {1, 2048, 2, 2}, 48, 1, 1);
    // Inputs of one sign make a channel's sums as large as its weights' mean.
    for (int64_t& value : layer.x.values) value = highest(layer.x.type) - trial.between(0, 60);
    layer.zero_point = int32_t(lowest(layer.x.type));
    layer.bias.type = DType::Int32;
    for_each({48}, [&](const Shape& channel) {
      const int64_t mean = trial.between(-100, 100) >> trial.between(0, 7);
      for (int64_t i = 0; i < 2048; ++i)
        layer.w[{channel[0], i, 0, 0}] = mean + trial.between(-9, 9);
      layer.bias[channel] = trial.between(-(1 << 29), 1 << 29) >> trial.between(0, 16);
    });
    Numbers sums = layer.sums();
    std::vector<double> scales;
    for_each({48}, [&](const Shape& channel) {
      const auto typical = double(std::abs(sums[{0, channel[0], 0, 0}]) + 1000);
      scales.push_back(double(trial.between(1, 1500)) / 10 / typical);
    });

    const Tensor result = layer.apply(trial, {DType::Int8}, scales);
    const RunResult run = trial.chain.run();
    CHECK(run.counters[Counter::AluOps] <= uint64_t(count_values(sums.shape)) / 16);
    Numbers actual = numbers_of(trial.chain.read(result));
    for_each(sums.shape, [&](const Shape& at) {
      const double real = std::clamp(double(sums[at]) * scales[size_t(at[1])], -128.0, 127.0);
      CAPTURE(seed, at, real);
      REQUIRE(std::abs(double(actual[at]) - real) <= 0.5 + 1.0 / 256);
    });
  }
}

TEST_CASE("an inverted residual block and its pools leave the ALU idle") {
  const auto counters_on = [](Target target) {
    DeviceOptions options = default_device(Core::Base);
    options.simulation.target = target;
    Trial trial(1, options);
    const auto layer = [&](const Tensor& x, int64_t channels, int64_t groups, int64_t kernel) {
      const Shape shape{channels, x.shape()[1] / groups, kernel, kernel};
      return conv(x, trial.tensor(trial.numbers(DType::Int8, shape)),
                  {.pad = {kernel / 2}, .groups = groups},
                  {.output = {DType::Int8}, .scale = 0.003, .zero_point = -128});
    };
    const Tensor pooled = [&] {
      const Tensor x = trial.tensor(trial.numbers(DType::Int8, {1, 32, 28, 28}));
      const Tensor y = layer(layer(layer(x, 192, 1, 1), 192, 192, 3), 32, 1, 1);
      const Tensor sum = scaled_add({{x, 0.3}, {y, 0.7}}, 0, {DType::Int8});
      const Tensor gate = elementwise(Unary::Tanh, sum.with_iwl(2), {DType::Int8, 0});
      return max_pool(gate, {.kernel = {3}, .stride = {2}, .pad = {1}});
    }();
    return trial.chain.run().counters;
  };
  const Counters extended = counters_on(Target::Vtakit);
  CHECK(extended[Counter::AluOps] == 0);
  CHECK(10 * extended.cycles() < 12 * extended[Counter::GemmOps]);
  CHECK(4 * extended.cycles() < counters_on(Target::Unextended).cycles());
}

}  // namespace vtakit::ops::test
