#include "lstm/reference.hpp"

#include <algorithm>

#include "default_data.hpp"

namespace lstm {
namespace {

constexpr int64_t wrap16(int64_t value) { return int16_t(value); }
constexpr int64_t relu32(int64_t value) { return std::max(int32_t(value), int32_t{0}); }

// wrap16(max(0, W x + U h + b))
int64_t gate(const Data& data, size_t cell, size_t which, size_t unit, const Vector& x,
             const Vector& h) {
  const size_t w = ((2 * cell * kGates + which) * kUnits + unit) * kUnits;
  const size_t u = w + size_t{kGates} * kUnits * kUnits;
  int64_t sum = data.biases[(cell * kGates + which) * kUnits + unit];
  for (size_t k = 0; k < kUnits; ++k)
    sum += data.weights[w + k] * x[k] + data.weights[u + k] * h[k];
  return wrap16(relu32(sum));
}

}  // namespace

Data default_data() { return {kDefaultWeights, kDefaultBiases, kDefaultInputs}; }

std::vector<Hidden> run_on_host(const Data& data, uint32_t steps) {
  std::vector<Hidden> history;
  Hidden h{};
  std::array<std::array<int32_t, kUnits>, kCells> c{};
  for (size_t step = 0; step < steps; ++step) {
    Vector x;
    std::copy_n(&data.inputs[step % data.input_rows() * kUnits], kUnits, x.begin());
    for (size_t cell = 0; cell < kCells; ++cell) {
      const Vector before = h[cell];
      for (size_t unit = 0; unit < kUnits; ++unit) {
        const auto of = [&](size_t which) { return gate(data, cell, which, unit, x, before); };
        const int64_t f = of(0), i = of(1), g = of(2), o = of(3);
        c[cell][unit] = int32_t(f * wrap16(c[cell][unit]) + i * g);
        h[cell][unit] = int8_t(o * wrap16(relu32(c[cell][unit])));
      }
      x = h[cell];
    }
    history.push_back(h);
  }
  return history;
}

}  // namespace lstm
