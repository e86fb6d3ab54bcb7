// The LSTM of examples/lstm with no operating system. Only the platform differs.

#include <array>
#include <cstdio>

#include "lstm/accelerated.hpp"
#include "vtakit/driver/bare_metal.hpp"

namespace {

using namespace vtakit;

alignas(kPageBytes) std::array<std::byte, 1 << 20> dma_memory;

bool run() {
  constexpr uint32_t kSteps = 1;
  Device device(std::make_shared<BareMetal>(dma_memory, kZynq7000Caches));
  const lstm::Data data = lstm::default_data();
  lstm::Accelerated accelerated(device, data, kSteps);
  accelerated.set_up();
  const RunResult result = accelerated.run();

  const std::vector<lstm::Hidden> h = accelerated.hidden();
  for (unsigned cell = 0; cell < lstm::kCells; ++cell) {
    std::printf("h%u =", cell + 1);
    for (const int8_t value : h.back()[cell]) std::printf("%5d", value);
    std::printf("\n");
  }
  const bool ok = h == lstm::run_on_host(data, kSteps);
  std::printf("%s the host reference", ok ? "equal to" : "DIFFERENT from");
  const auto cycles = static_cast<unsigned long>(result.counters.cycles());
  cycles != 0 ? std::printf(", in %lu cycles\n", cycles) : std::printf("\n");
  return ok;
}

}  // namespace

int main() {
  try {
    return run() ? 0 : 1;
  } catch (const std::exception& error) {
    std::printf("%s\n", error.what());
    return 1;
  }
}
