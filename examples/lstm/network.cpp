#include "network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "default_data.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/isa/table.hpp"

namespace lstm {
namespace {

constexpr size_t kAnyRows = 0;

template <class T>
std::vector<T> parse(std::string_view text, size_t rows) {
  const vtakit::Table table =
      vtakit::parse_table(text, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  if (table.columns != kUnits || (rows != kAnyRows && table.rows != rows)) {
    throw vtakit::Error(fmt::format("there are {} rows of {} values, and should be {} of {}",
                                    table.rows, table.columns, rows == kAnyRows ? table.rows : rows,
                                    kUnits));
  }
  return {table.values.begin(), table.values.end()};
}

constexpr int64_t wrap16(int64_t value) { return int16_t(value); }
constexpr int64_t relu32(int64_t value) { return std::max(int32_t(value), int32_t{0}); }

// wrap16(max(0, W x + U h + b))
int64_t gate(const Network& network, size_t cell, size_t which, size_t unit, const Vector& x,
             const Vector& h) {
  const size_t w = ((2 * cell * kGates + which) * kUnits + unit) * kUnits;
  const size_t u = w + size_t{kGates} * kUnits * kUnits;
  int64_t sum = network.biases[(cell * kGates + which) * kUnits + unit];
  for (size_t k = 0; k < kUnits; ++k)
    sum += network.weights[w + k] * x[k] + network.weights[u + k] * h[k];
  return wrap16(relu32(sum));
}

}  // namespace

std::vector<int8_t> parse_weights(std::string_view text) {
  return parse<int8_t>(text, size_t{kCells} * 2 * kGates * kUnits);
}
std::vector<int32_t> parse_biases(std::string_view text) {
  return parse<int32_t>(text, size_t{kCells} * kGates);
}
std::vector<int8_t> parse_inputs(std::string_view text) { return parse<int8_t>(text, kAnyRows); }

Network default_network() {
  return {parse_weights(kDefaultWeights), parse_biases(kDefaultBiases),
          parse_inputs(kDefaultInputs)};
}

std::vector<Hidden> run_on_host(const Network& network, uint32_t steps) {
  std::vector<Hidden> history;
  Hidden h{};
  std::array<std::array<int32_t, kUnits>, kCells> c{};
  for (size_t step = 0; step < steps; ++step) {
    Vector x;
    std::copy_n(&network.inputs[step % network.input_rows() * kUnits], kUnits, x.begin());
    for (size_t cell = 0; cell < kCells; ++cell) {
      const Vector before = h[cell];
      for (size_t unit = 0; unit < kUnits; ++unit) {
        const auto of = [&](size_t which) { return gate(network, cell, which, unit, x, before); };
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
