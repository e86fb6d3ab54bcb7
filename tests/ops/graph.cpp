// What the compiler's passes do, as their listing and the programs show it.

#include <numeric>

#include "trial.hpp"
#include "vtakit/ops/executable.hpp"

namespace vtakit::ops::test {
namespace {

const Epilogue kToBytes{.output = {DType::Int8}, .shift = 9};

size_t count_of(const std::string& text, std::string_view word) {
  size_t count = 0;
  for (size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

int64_t device_bytes(Chain& chain) {
  int64_t bytes = 0;
  for (const Executable::Region& region : chain.executable()->regions) bytes += region.bytes;
  return bytes;
}

// An element-wise step of any kind on x, whose other operand broadcasts in any way.
Tensor any_step(Trial& trial, const Tensor& x, std::vector<Tensor>& made) {
  Shape shape = x.shape();
  for (int64_t& extent : shape) extent = trial.between(0, 2) == 0 ? 1 : extent;
  Tensor other =
      trial.tensor(trial.numbers(trial.one_of({DType::Int8, DType::UInt8, DType::Int16}), shape));
  if (trial.between(0, 3) == 0) other = made.emplace_back(elementwise(Unary::Abs, other));
  const Output output{.type = trial.any_type(),
                      .overflow = trial.coin() ? Overflow::Wrap : Overflow::Saturate};
  switch (trial.between(0, 3)) {
    case 0: return elementwise(Unary::Relu, x, output);
    case 1: return elementwise(Binary::Max, x, elementwise(Binary::Add, x, 5, output), output);
    case 2: return scaled_add({{x, 0.37}, {other, -1.25}}, 3.5, output);
    default:
      return elementwise(trial.one_of({Binary::Add, Binary::Sub, Binary::Min}), x, other, output);
  }
}

}  // namespace

TEST_CASE("operators only add nodes, which the listing shows") {
  Chain chain(Design{});
  const Tensor x = chain.input(DType::Int8, {4, 32});
  const Tensor w = chain.constant(Array(DType::Int8, {32, 16}));
  const Tensor y = matmul(x, w, kToBytes);
  const Tensor z =
      matmul(reshape(to_nc1hwc0(reshape(y, {1, 8, 4, 2}), ImageLayout::Nchw, 16), {4, 32}), w);
  CHECK(chain.listing() ==
        "%0 int8 [4, 32] = input\n"
        "%1 int8 [32, 16] = constant\n"
        "%2 int8 [4, 16] = product %0 %1\n"
        "launch 2:\n"
        "%3 int8 [1, 1, 4, 2, 16] = rearrange on the host %2\n"
        "%4 int32 [4, 16] = product %3 %1\n");
}

TEST_CASE("a bias, a scale, an activation and a residual fuse into their product") {
  Chain chain(Design{});
  const Tensor x = chain.input(DType::Int8, {1, 32, 8, 8});
  const auto block = [&] {
    const Tensor sums = conv(x, chain.input(DType::Int8, {32, 32, 3, 3}), {.pad = {1}});
    const Tensor biased = elementwise(Binary::Add, sums, chain.input(DType::Int16, {32, 1, 1}));
    const Tensor scaled = elementwise(Binary::Mul, biased, 0.001, {DType::Int8});
    return std::pair(scaled,
                     elementwise(Unary::Relu, elementwise(Binary::Add, scaled, x, {DType::Int8})));
  };
  const Tensor y = block().second;
  CHECK(count_of(chain.listing(), "product") == 1);
  CHECK(count_of(chain.listing(), "lanes") == 0);

  const auto [held, z] = block();  // What can still be read must still be written.
  CHECK(count_of(chain.listing(), "lanes") == 1);
}

TEST_CASE("fusion and shared memory change no value") {
  int fused = 0;
  for_each_trial(84, [&](Trial& trial) {
    const auto seed = trial.random();
    const auto run = [&](bool holds_all) {
      trial.random.seed(seed);
      trial.chain = Chain(trial.device);
      const int64_t channels = trial.one_of({3, 16, 20});
      const int64_t groups = trial.one_of<int64_t>({1, channels});
      Tensor x = trial.tensor(trial.numbers(DType::Int8, {trial.extent(3), channels, 5, 6}));
      const Tensor w =
          trial.tensor(trial.numbers(DType::Int8, {channels, channels / groups, 2, 2}));
      const Window window{.stride = {trial.between(1, 2)}, .groups = groups};
      const int64_t kind = trial.between(0, 3);
      x = kind == 0   ? max_pool(x)
          : kind == 1 ? conv_transpose(x, w, window, kToBytes)
                      : conv(x, w, window, kToBytes);
      std::vector<Tensor> made;
      for (int i = 0; i < 3; ++i) {
        made.push_back(x);
        x = any_step(trial, x, made);
      }
      if (!holds_all) made.clear();
      REQUIRE(trial.chain.run().warnings.empty());
      return std::pair(trial.chain.read(x), count_of(trial.chain.listing(), "lanes"));
    };
    const auto [apart, passes_apart] = run(true);
    const auto [together, passes_together] = run(false);
    CHECK(together == apart);
    fused += passes_together < passes_apart ? 1 : 0;
  });
  CHECK(fused > 70);
}

TEST_CASE("whole blocks of channels are joined and cut by addressing") {
  Trial trial(0);
  const Numbers a = trial.numbers(DType::Int16, {1, 32, 3, 3});
  const Numbers b = trial.numbers(DType::Int16, {1, 20, 3, 3});
  const auto copy = [](const Tensor& x) { return elementwise(Unary::Cast, x); };
  const Tensor y =
      copy(slice(concat({copy(trial.tensor(a)), copy(trial.tensor(b))}, 1), 1, 16, 50));
  CHECK(count_of(trial.chain.listing(), " within ") == 3);

  Numbers expected{DType::Int16, {1, 34, 3, 3}};
  std::copy_n(b.values.begin(), 18 * 9,
              std::copy_n(a.values.begin() + 16 * 9, 16 * 9, expected.values.begin()));
  trial.expect(y, expected);
}

TEST_CASE("a deep chain takes the memory of its widest step") {
  const auto bytes_for = [](int depth) {
    Chain chain(Design{});
    const Tensor w = chain.input(DType::Int8, {64, 64});
    Tensor x = chain.input(DType::Int8, {1024, 64});
    for (int i = 0; i < depth; ++i) x = matmul(x, w, kToBytes);
    return device_bytes(chain);
  };
  constexpr size_t kParameterBytes = (16 + 2) * 8;
  CHECK(bytes_for(30) == 4 * 1024 * 64 + 64 * 64 + kParameterBytes);
  CHECK(bytes_for(3) == bytes_for(30));
}

TEST_CASE("weights that are used again are loaded once") {
  Chain chain(Design{});
  const Tensor w = chain.input(DType::Int8, {256, 256});
  Tensor state = chain.input(DType::Int8, {1, 256});
  for (int step = 0; step < 20; ++step) state = matmul(state, w, kToBytes);
  CHECK(chain.estimate()[Counter::WgtLoadBytes] == 256 * 256);
}

TEST_CASE("a layer's weights load while the layer before it ends") {
  const auto cycles_of = [](int layers) {
    Chain chain(Design{});
    Tensor x = chain.input(DType::Int8, {1, 64, 14, 14});
    for (int i = 0; i < layers; ++i)
      x = conv(x, chain.input(DType::Int8, {64, 64, 3, 3}), {.pad = {1}}, kToBytes);
    return chain.estimate().cycles();
  };
  CHECK(cycles_of(4) < 4 * cycles_of(1) - 500);
}

TEST_CASE("an image of three channels fills the lanes") {
  Chain chain(Design{});
  conv(chain.input(DType::Int8, {1, 3, 64, 64}), chain.input(DType::Int8, {64, 3, 7, 7}),
       {.stride = {2}, .pad = {3}}, kToBytes);
  constexpr uint64_t kMultiplies = 32 * 32 * 64 * 3 * 7 * 7;
  CHECK(chain.estimate().cycles() < 2 * kMultiplies / Design{}.peak_macs());
}

TEST_CASE("a long vector is reduced with all lanes at work") {
  for (const int64_t length : {160'000, 160'007}) {
    Trial trial(0);
    const Numbers x = trial.numbers(DType::Int8, {length});
    const Tensor total = reduce(Reduction::Sum, trial.tensor(x));
    trial.expect(total, {total.type(), {}, {std::reduce(x.values.begin(), x.values.end())}});
    CHECK(trial.chain.programs().size() == 1);
    CHECK(trial.chain.estimate().cycles() < uint64_t(length) / 2);
  }
}

TEST_CASE("a depthwise layer of any width stays on the device") {
  Chain chain(Design{});
  Tensor x = chain.input(DType::Int8, {1, 16, 8, 8});
  for (const int64_t width : {24, 72, 120, 184}) {
    x = conv(x, chain.input(DType::Int8, {width, x.shape()[1], 1, 1}), {}, kToBytes);
    x = conv(x, chain.input(DType::Int8, {width, 1, 3, 3}), {.pad = {1}, .groups = width},
             kToBytes);
  }
  CHECK(chain.programs().size() == 1);
}

TEST_CASE("a constant is bounded by its values") {
  const auto cycles_with = [](const std::function<Tensor(Chain&)>& bias) {
    Chain chain(Design{}, {}, Target::Unextended);  // Where the ALU has to do the scaling.
    const Tensor x = chain.input(DType::Int8, {256, 16});
    matmul(x, chain.input(DType::Int8, {16, 16}),
           {.output = {DType::Int8}, .bias = bias(chain), .scale = 1001, .shift = 18});
    return chain.estimate().cycles();
  };
  const std::vector<int32_t> small{-5, 9, 100, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  CHECK(3 * cycles_with([&](Chain& chain) {
          return chain.constant({small, {16}});
        }) <
        2 * cycles_with([](Chain& chain) { return chain.input(DType::Int32, {16}); }));
}

TEST_CASE("a chain that grows keeps its inputs and its results") {
  Trial trial(0);
  const Numbers values = trial.numbers(DType::Int8, {3, 20});
  const Tensor x = trial.chain.input(DType::Int8, values.shape);
  const Tensor y = elementwise(Unary::Cast, x);
  trial.chain.write(x, values.array());
  trial.chain.run();
  const Tensor z = matmul(x, y, {}, Transpose::B);
  trial.chain.prepare();
  CHECK(trial.chain.read(y) == values.array());
  CHECK(refuses([&] { trial.chain.read(z); }, "run its chain first"));
  trial.expect(y, values);
}

TEST_CASE("a chain's executable is made anew only for a constant that has been written") {
  Trial trial(0);
  const Array first = Numbers{DType::Int8, {1, 2}, {1, 2}}.array();
  const Array second = Numbers{DType::Int8, {1, 2}, {2, 1}}.array();
  const Tensor x = trial.chain.input(DType::Int8, {2, 1});
  const Tensor w = trial.chain.constant(first);
  matmul(x, w);
  const auto constant_in = [&](const Executable& executable) {
    return Array(executable.values.at(trial.chain.id_of(w)).constant.value().view);
  };
  const auto before = trial.chain.executable();
  trial.chain.write(x, Array(DType::Int8, {2, 1}));
  CHECK(trial.chain.executable() == before);

  trial.chain.write(w, second);
  CHECK(constant_in(*trial.chain.executable()) == second);
  CHECK(constant_in(*before) == first);
}

}  // namespace vtakit::ops::test
