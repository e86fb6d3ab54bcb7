#pragma once

#include <verilated.h>

#include <cstdint>
#include <functional>
#include <optional>

namespace vtakit::hw {

/// Calls `construct`, which makes a Verilated model in `context`. Every register and memory of the
/// model starts at values drawn from the seed, or without one at zero.
void power_up(VerilatedContext& context, std::optional<uint64_t> seed,
              const std::function<void()>& construct);

}  // namespace vtakit::hw
