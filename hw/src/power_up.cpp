#include "power_up.hpp"

#include <climits>
#include <mutex>
#include <random>

namespace vtakit::hw {

void power_up(VerilatedContext& context, std::optional<uint64_t> seed,
              const std::function<void()>& construct) {
  Verilated::threadContextp(&context);  // Where the model looks for these settings.
  if (!seed) return construct();

  // Seeding one context restarts Verilator's generator in every thread.
  static std::mutex seeding;
  const std::lock_guard lock(seeding);
  constexpr int kRandomBits = 2;
  context.randReset(kRandomBits);
  context.randSeed(1 + int(std::mt19937_64(*seed)() % INT_MAX));  // It takes 0 for "any".
  construct();
}

}  // namespace vtakit::hw
