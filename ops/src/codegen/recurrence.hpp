#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/emitter.hpp"
#include "codegen/layout.hpp"

// All the steps of an LSTM or a GRU, for hardware that has the extension.

namespace vtakit::ops {

enum class CellKind : uint8_t {
  Lstm,
  Gru,            ///< The reset gate multiplies the state's product.
  GruResetFirst,  ///< It multiplies the state.
};

/// The gates are in ONNX's order. The last takes tanh, and the others the sigmoid.
constexpr int64_t gates_of(CellKind kind) { return kind == CellKind::Lstm ? 4 : 3; }

// The bits after the point, in each kind of value.
inline constexpr int kArgumentPoint = 10;  ///< Of a sigmoid. That of tanh has one more.
inline constexpr int kGatePoint = 13;
inline constexpr int kCellPoint = 12;
inline constexpr int kHiddenPoint = 15;
inline constexpr int kByteStatePoint = 7;  ///< The hidden state as a product takes it.

/// What a recurrent layer does, apart from where its tensors lie.
///
/// A gate's argument is ((share >> share shift) + weights x byte state) >> sum shift. The *share*
/// is the input's product, with the biases. Each row has its own two shifts, of either sign.
struct Cell {
  CellKind kind = CellKind::Lstm;
  bool reverse = false;
  /// The shares' shift of each gate and then the sums', wherever all its rows have the same.
  std::vector<std::optional<int>> common_shifts;
  /// Of an LSTM: whether the cell times a gate may be past 32 bits.
  bool has_long_cell = false;
  /// Of CellKind::Gru: the bits after the point in the last gate's state product, once shifted.
  /// That gate's share is shifted straight to an argument.
  int recalled_point = 0;
  bool has_first_hidden = false;
  bool has_first_cell = false;
};

/// The axes of every tensor below but the weights, which are a matrix. Only a product has a depth.
enum CellAxis : uint8_t { kCellStep, kCellBatch, kCellGate, kCellUnit, kCellDepth };

struct CellTensors {
  /// Takes a node's inputs and then its outputs, in the order below, without those that it lacks.
  CellTensors(const Cell& cell, std::span<const Stored> ports);

  Stored shares;  ///< Each is too great by the offsets of its planes, which cancels them.
  Stored weights;
  Stored shifts;                        ///< The shares' as step 0, and the sums' as step 1.
  std::optional<Stored> recalled_bias;  ///< Of CellKind::Gru, in words.
  std::optional<Stored> first_hidden;
  std::optional<Stored> first_cell;

  Stored all_hidden;
  Stored last_hidden;
  Stored byte_states;  ///< Scratch: the state as step 0, and what a reset leaves of it as step 1.
  Stored remainders;   ///< Scratch, with room for one step's gates.
  std::optional<Stored> last_cell;
};

/// Whether the buffers have room for a state of so many elements.
bool has_room_for_cell(const Hardware& hardware, CellKind kind, int64_t units);
/// `extents` are those of the shares, in elements.
void emit(Emitter& emitter, const Cell& cell, const Index& extents, const CellTensors& tensors);

}  // namespace vtakit::ops
