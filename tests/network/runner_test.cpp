#include "vtakit/network/runner.hpp"

#include <sstream>

#include "models/models.hpp"
#include "small_network.hpp"
#include "support/catch.hpp"
#include "vtakit/network/quantisation.hpp"
#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

using network::Runner;
using ops::Array;
using ops::DType;
using ops::View;

TEST_CASE("a network gives what its formula does, for each sample") {
  using N = SmallNetwork;
  const Target target = GENERATE(Target::Vtakit, Target::UpstreamHls);
  const N small({}, target);
  const SmallInputs inputs(3);
  Device device = open_device({.simulation = {.coherent = false, .target = target}});
  const auto [outputs, run] = Runner(device, small.compiled).run(inputs.views());
  REQUIRE(outputs[0].shape() == ops::Shape{3, N::kHeight, N::kWidth, N::kOutputs});
  REQUIRE(outputs[1].shape() == ops::Shape{3, N::kOutputs, N::kWidth, N::kHeight});

  for (int64_t pixel = 0; pixel < 3 * N::kPixels; ++pixel) {
    const float* channels = &inputs.image[size_t(pixel * N::kChannels)];
    const auto weight_of = [&](int64_t o) { return std::exp(small.sum(channels, o) / 8.0); };
    double total = 0;
    for (int64_t o = 0; o < N::kOutputs; ++o) total += weight_of(o);
    for (int64_t o = 0; o < N::kOutputs; ++o) {
      const float score = outputs[0].values<float>()[size_t(pixel * N::kOutputs + o)];
      REQUIRE(std::abs(score - weight_of(o) / total) < 1e-6);
      const auto at = size_t((pixel / N::kPixels * N::kOutputs + o) * N::kPixels +
                             pixel % N::kWidth * N::kHeight + pixel % N::kPixels / N::kWidth);
      REQUIRE(outputs[1].values<int8_t>()[at] ==
              std::max<int32_t>(small.sum(channels, o), inputs.floor[at]));
    }
  }
}

TEST_CASE("quantising rounds ties to even, and saturates") {
  const std::vector<float> reals{0.25F, 0.75F, -0.25F, -0.75F, 1e9F, -HUGE_VALF};
  const Array integers = network::quantise(Array(View(reals, {6})), DType::UInt8, {0.5, 101});
  CHECK(integers == Array(View(std::vector<uint8_t>{101, 103, 101, 99, 255, 0}, {6})));
  CHECK(network::dequantise(integers, {0.5, 101}) ==
        Array(View(std::vector<float>{0, 1, 0, -1, 77, -50.5}, {6})));
}

TEST_CASE("a network refuses a device that it was not compiled for") {
  const SmallNetwork small;
  const auto check = [&](const DeviceOptions& options, const std::string& message) {
    Device device = open_device(options);
    CHECK_THROWS_WITH(Runner(device, small.compiled), ContainsSubstring(message));
  };
  check({.design = {.core = Core::Fast}}, "the core base, and the device has the core fast");
  check({.design = {.config = {.log_block = 5}}}, "LOG_BLOCK 4, and the device has LOG_BLOCK 5");
  check({.simulation = {.target = Target::UpstreamHls}}, "has the target upstream-hls");
}

TEST_CASE("inputs that do not fit are refused by name") {
  const SmallNetwork small;
  Device device = open_device();
  Runner runner(device, small.compiled);
  SmallInputs two(2);
  const SmallInputs three(3);
  const View image = two.views()[0];
  const View floor = two.views()[1];
  CHECK_THROWS_WITH(runner.run({image}), ContainsSubstring("(image, floor), and got 1"));
  CHECK_THROWS_WITH(runner.run({floor, floor}), ContainsSubstring("takes float32, not int8"));
  CHECK_THROWS_WITH(runner.run({{two.image, {2, 5, 2, 3}}, floor}),
                    ContainsSubstring("takes the shape [1, 2, 3, 5]"));
  CHECK_THROWS_WITH(runner.run({image, three.views()[1]}), ContainsSubstring("\"floor\" 3"));
  two.image[7] = NAN;
  CHECK_THROWS_WITH(runner.run({image, floor}), ContainsSubstring("\"image\": value 7 is not a"));
}

TEST_CASE("the layers of a run share out its cycles and traffic, and their names stay text") {
  const SmallNetwork small;
  const SmallInputs inputs(1);
  Device device = open_device();
  Runner runner(device, small.compiled);
  runner.run(inputs.views());  // So that the recording does not start at cycle 0.
  Recorder recorder(device);
  const Counters counters = runner.run(inputs.views()).run.counters;
  Profile profile = recorder.take();
  models::name_layers(profile, small.compiled);

  const std::vector<LayerCost> costs = layer_costs(profile, critical_path(profile));
  REQUIRE(costs.size() == 3);
  CHECK(costs[0].cycles + costs[1].cycles == counters.cycles());
  CHECK(std::min(costs[0].cycles, costs[1].cycles) > 0);
  CHECK(costs[0].utilisation == 2.0 * 3 * 5 * 7 / double(256 * costs[0].cycles));
  uint64_t bytes = 0;
  for (auto i = size_t(Counter::InpLoadBytes); i <= size_t(Counter::OutStoreBytes); ++i) {
    bytes += counters.values[i];
  }
  CHECK(costs[0].dram_bytes + costs[1].dram_bytes == bytes);

  CHECK_THAT(layer_table(profile), ContainsSubstring("<b>first</b>?[2J"));
  std::ostringstream report;
  write_report(report, profile, "small");
  CHECK_THAT(report.str(), ContainsSubstring("&lt;b>first") && !ContainsSubstring("<b>first"));
  std::ostringstream trace;
  write_trace(trace, profile);
  CHECK_THAT(trace.str(), ContainsSubstring(R"("name":"<b>first</b>\u001b[2J")"));
}

}  // namespace
}  // namespace vtakit::test
