#pragma once

#include <array>
#include <string>
#include <vector>

#include "codegen/axis.hpp"
#include "codegen/lane_program.hpp"
#include "codegen/layout.hpp"
#include "vtakit/ops/tuner.hpp"

namespace vtakit::ops {

/// The axes of a contraction's grids. The three spatial ones hold the output's positions, the
/// input's positions or the weights' taps.
enum ContractionAxis : size_t { kGroup, kRow, kColumn, kSpatial, kDepth = kSpatial + 3 };

/// What every matrix product and convolution comes down to, in whole elements:
///
///     output[group, row, column, position] =
///         epilogue(sum over depth and taps of
///                  input[group, row, depth, position'] x weights[group, column, depth, tap])
///
/// An int16 is 256 x high + low + 128. Its product takes four of bytes, in three sums that weigh
/// 1, 2^8 and 2^16, and the 128s add sums of each operand with a constant. Where the last sum,
/// or an int8's only one, could pass 32 bits, it carries into an overflow sum of 2^16 times its
/// weight.
struct Contraction {
  /// The products that several sums can take before their carries must move up.
  static constexpr int64_t kProductsBetweenCarries = 1 << 14;
  /// In each lane of `constants`: 128 itself is no int8.
  static constexpr int8_t kHalfOffset = 64;

  int64_t groups = 1;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t depth = 1;
  std::array<Axis, 3> axes;

  Stored input;
  Stored weights;
  Stored output;
  std::vector<Stored> constants;  ///< For int16: an input element and a weight element.
  std::vector<Stored> words;      ///< The epilogue's operands.
  LaneProgram epilogue;           ///< Its states are the sums.
  LaneProgram carry;              ///< If there are several sums, and they are long.
  bool has_overflow_sum = false;

  int planes() const { return input.planes(); }
  int sums() const { return 2 * planes() - 1 + (has_overflow_sum ? 1 : 0); }
  int registers() const { return std::max(epilogue.registers(), carry.registers()); }
  /// The most products that one element of weights adds to a sum.
  int64_t products_per_tap(const Config& config) const;
  /// The extents of the output, and of the reduction.
  Index output_extents() const;
  Index reduction_extents() const;
  /// A grid whose axes are ordered as the sums lie in the accumulators.
  Grid sum_order(Core core) const;
  /// Whether a tile needs every advance()-th input along an axis, and only those are loaded.
  bool skips_inputs(size_t axis, int64_t tap_count) const {
    return axis + 1 < axes.size() && tap_count == 1 && axes[axis].phases == 1;
  }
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
  int64_t shared_accumulators = 0;  ///< Temporaries, the epilogue's operands, and offset sums.
};

void emit(Emitter& emitter, const Hardware& hardware, const Contraction& contraction,
          const Schedule& schedule);

}  // namespace vtakit::ops
