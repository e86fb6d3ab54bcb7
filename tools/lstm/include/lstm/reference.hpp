#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace lstm {

inline constexpr uint32_t kCells = 3;
inline constexpr uint32_t kGates = 4;  ///< f, i, g, o
inline constexpr uint32_t kUnits = 16;

using Vector = std::array<int8_t, kUnits>;
/// h1, h2 and h3 after one step.
using Hidden = std::array<Vector, kCells>;

struct Data {
  std::vector<int8_t> weights;  ///< [cell][W or U][gate][output][input]
  std::vector<int32_t> biases;  ///< [cell][gate][output]
  std::vector<int8_t> inputs;   ///< [step][input], repeated for as long as steps go on

  uint32_t input_rows() const { return uint32_t(inputs.size() / kUnits); }
};

Data default_data();

/// What the accelerator has to match.
std::vector<Hidden> run_on_host(const Data& data, uint32_t steps);

}  // namespace lstm
