// A network from `vtakit compile`, with no operating system. It prints each sample's best class.

#include <algorithm>
#include <array>
#include <cstdio>

#include "vtakit/driver/bare_metal.hpp"
#include "vtakit/network/file.hpp"
#include "vtakit/network/quantisation.hpp"
#include "vtakit/network/runner.hpp"

// From network_files.S.
extern "C" const char network_begin[], network_end[], samples_begin[], samples_end[];

namespace {

using namespace vtakit;

alignas(kPageBytes) std::array<std::byte, 1 << 20> dma_memory;

// The values of a .npy file follow ten bytes, and a header whose length is the last two of those.
ops::View samples_for(const network::Terminal& input) {
  const char* values = samples_begin + 10 + uint8_t(samples_begin[8]) + 256 * samples_begin[9];
  ops::Shape shape = input.shape;
  shape[0] = (samples_end - values) / (ops::count_values(shape) * size_of(input.type));
  return {values, input.type, shape};
}

void run() {
  Device device(std::make_shared<BareMetal>(dma_memory, kZynq7000Caches));
  network::Runner runner(device, network::parse_network({network_begin, network_end}));
  const auto [outputs, result] = runner.run({samples_for(runner.network().inputs[0])});

  const auto samples = size_t(outputs[0].shape()[0]);
  const ops::Array probabilities = network::softmax(outputs[0], 1);
  const std::span<const float> all = probabilities.values<float>();
  const size_t classes = all.size() / samples;
  for (size_t sample = 0; sample < samples; ++sample) {
    const std::span<const float> scores = all.subspan(sample * classes, classes);
    const auto best = std::ranges::max_element(scores);
    std::printf("%.1f%% %d\n", 100.0 * *best, int(best - scores.begin()));
  }
  std::printf("%lu cycles each\n", static_cast<unsigned long>(result.counters.cycles() / samples));
}

}  // namespace

int main() {
  try {
    run();
    return 0;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
