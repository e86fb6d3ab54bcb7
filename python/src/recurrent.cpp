#include "vtakit/ops/recurrent.hpp"

#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "shared_device.hpp"

// vtakit/recurrent.py gives this its public form.

namespace vtakit::python {
namespace {

// The pairs are those of the input and the state, and the hidden state and the cell.
std::vector<SharedTensor> recurrent_layer(const SharedChain& chain, const SharedTensor& x,
                                          bool is_lstm, const std::array<NumPyArray, 2>& weights,
                                          const std::array<std::optional<NumPyArray>, 2>& biases,
                                          const std::array<std::optional<SharedTensor>, 2>& states,
                                          int32_t zero_point, double scale, bool reverse,
                                          bool linear_before_reset) {
  std::vector<Borrowed> borrowed;
  const auto view_of = [&](const NumPyArray& array) { return borrowed.emplace_back(array).view(); };
  const auto bias_of = [&](const std::optional<NumPyArray>& array) {
    return array ? std::optional(view_of(*array)) : std::nullopt;
  };
  return chain.use([&, input = view_of(weights[0]), state = view_of(weights[1]),
                    input_bias = bias_of(biases[0]), state_bias = bias_of(biases[1])](ops::Chain&) {
    const auto tensor_of = [](const std::optional<SharedTensor>& given) {
      return given ? std::optional(given->tensor) : std::nullopt;
    };
    const ops::Recurrence layer{.input_weights = input,
                                .state_weights = state,
                                .input_bias = input_bias,
                                .state_bias = state_bias,
                                .zero_point = zero_point,
                                .scale = scale,
                                .hidden = tensor_of(states[0]),
                                .cell = tensor_of(states[1]),
                                .reverse = reverse,
                                .linear_before_reset = linear_before_reset};
    const ops::RecurrentStates made = (is_lstm ? ops::lstm_layer : ops::gru_layer)(x.tensor, layer);
    std::vector<SharedTensor> results{{chain, made.all}, {chain, made.last}};
    if (made.cell) results.push_back({chain, *made.cell});
    return results;
  });
}

}  // namespace

void bind_recurrent(nb::module_& m) { m.def("recurrent_layer", recurrent_layer); }

}  // namespace vtakit::python
