#pragma once

#include <array>
#include <optional>
#include <vector>

#include "codegen/layout.hpp"
#include "codegen/requantisation.hpp"
#include "codegen/summation.hpp"
#include "vtakit/ops/tuner.hpp"

namespace vtakit::ops {

/// The axes of a contraction's grids. The three spatial ones hold the output's positions, the
/// input's positions or the weights' taps.
enum ContractionAxis : size_t { kGroup, kRow, kColumn, kSpatial, kDepth = kSpatial + 3 };

/// What a zero point adds to the sums: a multiple of the sum of the weights that met an input.
///
/// That depends on an output's position only through its zone. A kernel of 3 with a padding of 1
/// has the zones 0, 1, 1, ..., 1, 2 along an axis: its first tap is padding, none is, or its last
/// is.
struct ZeroPointSums {
  Stored words;                               ///< Its spatial axes count zones.
  std::array<std::vector<int64_t>, 3> zones;  ///< Of each output position.
  std::array<int64_t, 3> zone_counts{};
  /// The zone that needs nothing added, if the epilogue takes care of its share everywhere.
  std::optional<std::array<int64_t, 3>> plain_zone;

  /// Of the words that a tile of outputs may need.
  Index extents(Index tile) const;
  bool operator==(const ZeroPointSums&) const = default;
};

/// Padding that is loaded and multiplied like any input, where it is otherwise skipped. The
/// contraction's last two axes then count it among their inputs.
struct LoadedPadding {
  std::array<Span, 2> real;  ///< The inputs that are in DRAM.
  int8_t fill = 0;
  bool operator==(const LoadedPadding&) const = default;
};

/// What every matrix product and convolution comes down to, in whole elements:
///
///     output[group, row, column, position] =
///         epilogue(sum over depth and taps of
///                  input[group, row, depth, position'] x weights[group, column, depth, tap])
struct Contraction {
  int64_t groups = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  std::array<Axis, 3> axes;

  Stored input;
  Stored weights;
  Stored output;
  Summation summation;
  std::optional<LoadedPadding> padding;
  std::optional<ZeroPointSums> zero_point;
  LaneProgram epilogue;          ///< Its states are the sums.
  std::vector<Stored> words;     ///< Its operands of int32 words, such as a bias.
  std::vector<Stored> operands;  ///< Its operands in planes, such as a residual.
  std::optional<Requantisation> requantisation;

  int planes() const { return summation.planes(); }
  int sums() const { return summation.sums(); }
  int registers() const { return std::max(epilogue.registers(), summation.carry.registers()); }
  /// The most products that one element of weights adds to a sum.
  int64_t products_per_tap(const Config& config) const;
  /// The extents of the output, and of the reduction.
  Index output_extents() const;
  Index reduction_extents() const;
  /// A grid whose axes are ordered as the sums lie in the accumulators.
  Grid sum_order(Core core) const;
  /// Whether a tile needs every advance()-th input along an axis, and only those are loaded.
  bool skips_inputs(size_t axis, int64_t tap_count) const {
    return axis + 1 < axes.size() && tap_count == 1 && axes[axis].phases == 1 && !padding;
  }
  /// The input, the weights, any zero point's words, the other words, the operands and the output.
  std::vector<Stored*> tensors();

  bool operator==(const Contraction&) const = default;
};

/// A Schedule's tiles, and the room that they take, in elements.
struct Tiling {
  Tiling(const Contraction& contraction, const Schedule& schedule);

  Index output;
  Index reduction;
  Index input;  ///< At most.
  Index weights;
  int64_t input_slot = 0;
  int64_t weight_slot = 0;
  int64_t sum_slot = 0;
  int64_t shared_inputs = 0;        ///< Through which the epilogue's operands pass.
  int64_t shared_accumulators = 0;  ///< Temporaries, words and the summation's spares.
};

/// The room in each buffer, less what a summation's constants and a target's MUL take.
struct Room {
  Room(const Contraction& contraction, const Hardware& hardware);

  bool holds(const Tiling& tiling) const {
    return tiling.input_slot + tiling.shared_inputs <= inputs && tiling.weight_slot <= weights &&
           tiling.sum_slot + tiling.shared_accumulators <= accumulators;
  }

  int64_t inputs;
  int64_t weights;
  int64_t accumulators;
};

/// Throws Error, naming the buffer, if not even the smallest tile fits.
void require_room(const Contraction& contraction, const Hardware& hardware);

/// With `keeps_weights`, each tile of weights has the same slot whenever it is used.
void emit(Emitter& emitter, const Contraction& contraction, const Schedule& schedule,
          bool keeps_weights = false);

}  // namespace vtakit::ops
