#include <cmath>
#include <numeric>

#include "trial.hpp"
#include "vtakit/ops/mlp.hpp"

namespace vtakit::ops::test {
namespace {

// relu(x . w >> 7), saturated.
Numbers dense_layer(Numbers x, Numbers w) {
  Numbers y{DType::Int8, {x.shape[0], w.shape[1]}};
  for_each(y.shape, [&](const Shape& i) {
    int64_t sum = 0;
    for (int64_t k = 0; k < x.shape[1]; ++k) sum += x[{i[0], k}] * w[{k, i[1]}];
    y[i] = std::clamp<int64_t>(sum >> 7, 0, 127);
  });
  return y;
}

const Epilogue kDenseEpilogue{.output = {DType::Int8}, .shift = 7, .relu = true};

}  // namespace

TEST_CASE("a chain is one launch, and runs again without repacking its weights") {
  for_each_trial(14, [](Trial& trial) {
    const Numbers first = trial.numbers(DType::Int8, {37, 21});
    const Numbers second = trial.numbers(DType::Int8, {21, 10});
    const Tensor x = trial.chain.input(DType::Int8, {5, 37});
    const Tensor w = trial.tensor(second);
    const Tensor y = matmul(matmul(x, trial.tensor(first), kDenseEpilogue), w, kDenseEpilogue);
    const Tensor best = reduce(Reduction::Max, y, {1});
    reduce(Reduction::ArgMax, y, {1});
    REQUIRE(trial.chain.programs().size() == 1);

    for (int again = 0; again < 2; ++again) {
      const Numbers input = trial.numbers(DType::Int8, x.shape());
      trial.chain.write(x, input.array());
      const Numbers expected = dense_layer(dense_layer(input, first), second);
      trial.expect(y, expected);
      CHECK(numbers_of(trial.chain.read(best)).values[0] ==
            std::ranges::max(std::span(expected.values).first(10)));
    }
    // Weights that are spoilt on the device stay so.
    const Buffer& packed = *trial.chain.buffers(w).front();
    packed.write(std::vector<int8_t>(packed.size()));
    trial.expect(y, {DType::Int8, y.shape()});
  });
}

TEST_CASE("a convolutional network stays on the device") {
  Chain chain(Design{});
  const auto weights = [&](const Shape& shape) { return chain.input(DType::Int8, shape); };
  Tensor x = conv(chain.input(DType::Int8, {2, 3, 16, 16}), weights({24, 3, 3, 3}), {.pad = {1}},
                  kDenseEpilogue);
  x = elementwise(Binary::Add, x,
                  conv(x, weights({24, 1, 3, 3}), {.pad = {1}, .groups = 24}, kDenseEpilogue),
                  {DType::Int8});
  x = squeeze(average_pool(max_pool(x), {.kernel = {8}}));
  CHECK(reduce(Reduction::ArgMax, matmul(x, weights({24, 10})), {-1}).shape() == Shape{2});
  CHECK(chain.programs().size() == 1);
}

TEST_CASE("a result that becomes weights stays on the device") {
  Trial trial(0);
  const Numbers a = trial.numbers(DType::Int8, {20, 20});
  const Tensor x = trial.chain.input(DType::Int8, a.shape);
  const Tensor y = matmul(trial.tensor(a), matmul(x, x, kDenseEpilogue), kDenseEpilogue);
  CHECK(trial.chain.programs().size() == 1);
  for (int again = 0; again < 2; ++again) {
    const Numbers input = trial.numbers(DType::Int8, a.shape);
    trial.chain.write(x, input.array());
    trial.expect(y, dense_layer(a, dense_layer(input, input)));
  }
}

TEST_CASE("an input may have any strides") {
  for_each_trial(28, [](Trial& trial) {
    const DType type = trial.any_type();
    const int64_t size = size_of(type);
    Numbers whole = trial.numbers(type, {6, 40, 9});
    const Array storage = whole.array();
    // whole[::-2, 1:35, ::4], with the axes reversed and the first repeated.
    const View view(storage.bytes().data() + (5 * 360 + 9) * size, type, {2, 3, 34, 3},
                    {0, 4 * size, 9 * size, -720 * size});
    Numbers expected{type, view.shape};
    for_each(view.shape, [&](const Shape& i) {
      expected[i] = whole[{5 - 2 * i[3], 1 + i[2], 4 * i[1]}];
    });
    CHECK(Array(view) == expected.array());

    const Tensor x = trial.chain.input(type, view.shape);
    expected.shape = trial.one_of<Shape>({view.shape, {6, 102}, {2, 3, 2, 17, 3}, {3, 2, 51, 2}});
    const Tensor y = elementwise(Unary::Cast, reshape(x, expected.shape));
    trial.chain.write(x, view);
    trial.expect(y, expected);
  });
}

TEST_CASE("a chain without a device estimates the cycles of one with") {
  const auto build = [](Chain& chain) {
    const Tensor x = chain.constant(Array(DType::Int16, {40, 70}));
    elementwise(Unary::Tanh, matmul(x, x, {.output = {DType::Int16}}, Transpose::B));
  };
  Trial trial(0);
  Chain imaginary(trial.device.design());
  build(trial.chain);
  build(imaginary);
  CHECK(imaginary.estimate() == trial.chain.run().counters);
  CHECK(refuses([&] { imaginary.run(); }, "can only estimate"));
}

TEST_CASE("the smallest buffers either serve or are named") {
  DeviceOptions options;
  options.design.config = {.log_uop_bytes = 3,
                           .log_inp_bytes = 5,
                           .log_wgt_bytes = 9,
                           .log_acc_bytes = 7};  // Two elements in each.
  Device device = open_device(options);
  Chain chain(device);
  Trial trial(0);
  const Numbers a = trial.numbers(DType::Int8, {20, 20});
  const Tensor x = chain.constant(a.array());
  const Tensor y =
      elementwise(Binary::Max, matmul(x, x, kDenseEpilogue), matmul(x, x, kDenseEpilogue));
  const Tensor wide = chain.constant(Array(DType::Int16, {4, 4}));
  CHECK(
      refuses([&] { matmul(wide, wide); }, "at least 3 elements in the inp buffer, which holds 2"));
  CHECK(refuses([&] { elementwise(Unary::Tanh, wide); }, "in the acc buffer, which holds 2"));
  chain.run();
  CHECK(chain.read(y) == dense_layer(a, a).array());
}

TEST_CASE("misuse is refused with its cause") {
  Trial trial(0);
  Chain& chain = trial.chain;
  const Tensor a = chain.input(DType::Int8, {3, 4});
  const Tensor b = chain.input(DType::Int8, {4, 5});
  const Tensor image = chain.input(DType::Int8, {1, 4, 5, 5});
  const auto kernel = [&](const Shape& shape) { return chain.input(DType::Int8, shape); };
  const std::vector<std::pair<std::function<void()>, std::string_view>> misuses{
      {[&] {
         chain.input(DType::Int8, {3, 0});
       },
       "extent below 1"},
      {[&] {
         chain.input(DType::Int8, {1 << 20, 1 << 20});
       },
       "more than 2147483647 values"},
      {[&] { chain.input(DType::Float32, {3}); }, "quantize"},
      {[&] {
         chain.write(a, Array(DType::Int16, {3, 4}));
       },
       "the input is int8 [3, 4], but the values are int16"},
      {[&] {
         chain.write(matmul(a, b), Array(DType::Int32, {3, 5}));
       },
       "only an input"},
      {[&] { chain.read(matmul(a, b)); }, "run its chain first"},
      {[&] { chain.run(); }, "[3, 4] was never written"},
      {[&] {
         matmul(a, Chain(Design{}).input(DType::Int8, {4, 5}));
       },
       "another chain"},
      {[&] { matmul(a, a); }, "4 columns meet 3 rows"},
      {[&] {
         matmul(a, chain.input(DType::Int32, {4, 5}));
       },
       "its second operand is int32"},
      {[&] { matmul(a, b, {.bias = a}); }, "does not broadcast to the result's [3, 5]"},
      {[&] {
         matmul(a, b, {.scale = std::vector{1, 2}});
       },
       "2 values for 5 output channels"},
      {[&] { matmul(a, b, {.scale = NAN}); }, "the scale is nan"},
      {[&] { matmul(a, b, {.clip = std::pair(6, 0)}); }, "the clip is from 6 to 0"},
      {[&] { dot(a, b); }, "integer word length"},
      {[&] {
         conv(image, kernel({2, 3, 1, 1}));
       },
       "has 4 channels"},
      {[&] {
         conv(image, kernel({2, 4, 7, 7}));
       },
       "spans 7"},
      {[&] {
         conv(image, kernel({2, 4, 1, 1}), {.stride = {0}});
       },
       "the stride is 0"},
      {[&] {
         conv(image, kernel({2, 4, 1, 1}), {.pad = {1, 1, 1}});
       },
       "each of 2 spatial axes"},
      {[&] {
         conv(image, kernel({3, 2, 1, 1}), {.groups = 2});
       },
       "3 channels do not split into 2"},
      {[&] {
         conv_backward_data(image, kernel({4, 2, 3, 3}), {5, 5});
       },
       "gives 3 positions"},
      {[&] { elementwise(Binary::Add, a, b); }, "do not broadcast"},
      {[&] { elementwise(Binary::Mul, a, NAN); }, "the scalar is nan"},
      {[&] { reduce(Reduction::Sum, a, {2}); }, "has no axis 2"},
      {[&] {
         reduce(Reduction::Sum, a, {1, -1});
       },
       "twice"},
      {[&] { max_pool(image, {.pad = {2}}); }, "less than the kernel"},
      {[&] {
         reshape(a, {5, -1});
       },
       "cannot reshape"},
      {[&] { squeeze(a, {0}); }, "not of extent 1"},
  };
  for (const auto& [misuse, cause] : misuses) CHECK(refuses(misuse, cause));
}

TEST_CASE("an operator that throws leaves its chain as it was") {
  Trial trial(0);
  const Numbers a = trial.numbers(DType::Int8, {20, 20});
  const Tensor x = trial.chain.input(DType::Int8, a.shape);
  const Tensor w = trial.tensor(a);
  const Tensor y = matmul(x, x, kDenseEpilogue);
  const auto state = [&] {
    std::vector<size_t> sizes{trial.chain.buffers().size(), trial.chain.choices().size()};
    for (const Program& program : trial.chain.programs())
      sizes.push_back(program.instructions.size());
    return sizes;
  };
  const auto before = state();
  CHECK(refuses([&] { matmul(w, y, {.bias = trial.chain.input(DType::Int8, {3})}); },
                "does not broadcast"));
  CHECK(state() == before);
  CHECK(trial.chain.read(w) == a.array());
}

TEST_CASE("an input is held to the bounds that its chain was built for") {
  Trial trial(0);
  const Tensor ones = trial.tensor({DType::Int8, {1, 1}, {1}});
  const Tensor usual = trial.chain.input(DType::Int32, {1});
  const Tensor any = trial.chain.input(DType::Int32, {1}, Interval::of(DType::Int32));
  const Tensor narrow = matmul(ones, ones, {.bias = usual});
  const Tensor wide = matmul(ones, ones, {.bias = any});
  const Array greatest = Numbers{DType::Int32, {1}, {INT32_MAX}}.array();
  CHECK(refuses([&] { trial.chain.write(usual, greatest); }, "give it wider bounds"));
  trial.chain.write(usual, Numbers{DType::Int32, {1}, {1 << 30}}.array());
  trial.chain.write(any, greatest);
  trial.expect(narrow, {DType::Int32, {1, 1}, {(1 << 30) + 1}});
  trial.expect(wide, {DType::Int64, {1, 1}, {int64_t{INT32_MAX} + 1}});
}

TEST_CASE("a safe format that would keep too few bits is asked for") {
  Chain chain(Design{});
  const Tensor x = chain.input(DType::Int16, {256, 256}).with_iwl(3);
  CHECK(elementwise(Binary::Mul, x, x).type() == DType::Int16);
  CHECK(matmul(x, x).type() == DType::Int32);
  CHECK(refuses([&] { matmul(matmul(x, x), x); }, "name the dtype and iwl"));
  CHECK(refuses([&] { elementwise(Unary::Exp, x); }, "name its iwl"));
  CHECK(elementwise(Unary::Exp, x, {.iwl = 4}).iwl() == 4);
}

TEST_CASE("floats convert to fixed point and back") {
  const std::vector<double> reals{-3.0, 0.1, 2.99999, 1e-9};
  const View view(reals, {4});
  REQUIRE(integer_word_length(view) == 2);
  CHECK(integer_word_length({std::vector{4.0F}, {1}}) == 3);
  const Array fixed = quantize(view, DType::Int16, fixed_point_scale(DType::Int16, 2));
  CHECK(numbers_of(fixed).values == Shape{-24576, 819, 24576, 0});
  CHECK(numbers_of(quantize(view, DType::UInt8, 100)).values == Shape{0, 10, 255, 0});
  CHECK(dequantize(fixed, 8192).values<float>()[0] == -3);
  CHECK(refuses(
      [] {
        quantize({std::vector{1.0F, NAN}, {2}}, DType::Int8, 1);
      },
      "value 1 is not a number"));
}

TEST_CASE("a quantised MLP follows its float network, in one launch") {
  std::mt19937 random(3);
  const auto gaussian = [&](size_t count, float spread) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return std::normal_distribution(0.0F, spread)(random); });
    return values;
  };
  const std::vector<float> x = gaussian(8 * 30, 1);
  const std::array weights{gaussian(30 * 20, 0.3F), gaussian(20 * 5, 0.3F)};
  const std::array biases{gaussian(20, 1), gaussian(5, 30)};
  std::vector<float> expected = x;
  for (size_t layer = 0; layer < 2; ++layer) {
    const size_t outputs = biases[layer].size();
    const size_t inputs = weights[layer].size() / outputs;
    std::vector<float> y;
    for (size_t i = 0; i < 8 * outputs; ++i) {
      float sum = biases[layer][i % outputs];
      for (size_t k = 0; k < inputs; ++k) {
        sum += expected[i / outputs * inputs + k] * weights[layer][k * outputs + i % outputs];
      }
      y.push_back(layer == 0 ? std::max(sum, 0.0F) : sum);
    }
    expected = y;
  }

  for (const auto& [type, tolerance] : {std::pair{DType::Int8, 0.2}, {DType::Int16, 0.005}}) {
    Device device = open_device();
    Mlp mlp(device,
            {{{weights[0], {30, 20}}, {biases[0], {20}}},
             {{weights[1], {20, 5}}, {biases[1], {5}}, false}},
            {x, {8, 30}}, type, 8);
    const Array y = mlp({x, {8, 30}});
    CHECK(mlp.chain().programs().size() == 1);
    for (size_t i = 0; i < expected.size(); ++i) {
      CHECK(std::abs(y.values<float>()[i] - expected[i]) < tolerance);
    }
  }
}

}  // namespace vtakit::ops::test
