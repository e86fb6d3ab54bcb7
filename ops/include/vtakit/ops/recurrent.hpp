#pragma once

#include <optional>

#include "vtakit/ops/chain.hpp"

// Recurrent layers, by ONNX's formulas. docs/operators.md gives them.

namespace vtakit::ops {

/// A layer with H units for F features.
///
/// The weights and biases are floats, with H rows for each gate in ONNX's order: input, output,
/// forget and cell for an LSTM; update, reset and hidden for a GRU. The weights are rounded to
/// int8, with a scale for each row.
struct Recurrence {
  View input_weights;  ///< [gates x H, F]
  View state_weights;  ///< [gates x H, H]
  std::optional<View> input_bias;
  std::optional<View> state_bias;

  /// A value x of the input, with this taken off its mantissa, stands for x x scale.
  int32_t zero_point = 0;
  double scale = 1;

  /// The states [batch, H] before the first step, or else zeros. A run fails if `hidden` is past
  /// -1 or 1.
  std::optional<Tensor> hidden;
  std::optional<Tensor> cell;
  /// Whether to run from the last step to the first.
  bool reverse = false;
  /// Of a GRU: whether the reset gate multiplies the state's product, as in PyTorch, or the state.
  bool linear_before_reset = true;
};

/// The hidden states are int16 with an iwl of 0, and the cell is int32 with an iwl of 16.
struct RecurrentStates {
  Tensor all;                  ///< The hidden state after each step: [steps, batch, H].
  Tensor last;                 ///< [batch, H]
  std::optional<Tensor> cell;  ///< Of an LSTM, after its last step.
};

inline constexpr int64_t kMostRecurrentSteps = 1 << 15;

/// Over x [steps, batch, F], whose values have at most 16 bits.
RecurrentStates lstm_layer(const Tensor& x, const Recurrence& layer);
RecurrentStates gru_layer(const Tensor& x, const Recurrence& layer);

}  // namespace vtakit::ops
