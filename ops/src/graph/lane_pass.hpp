#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <vector>

#include "operators/format.hpp"

namespace vtakit::ops {

using AxisSet = std::bitset<kMaxRank>;

/// The blocking for a pass over `shape`: that of a result which is already on the device, or else
/// that of a convolution's data, unless another is far denser. Reduced axes stay out of the rows,
/// and if they can out of the columns.
Blocking choose_blocking(const Shape& shape, const std::vector<Tensor>& operands,
                         AxisSet reduced = {});

/// One pass of lane arithmetic over a tensor, a tile at a time: every operator that is no product.
/// Read the operands, write the results, then call finish().
///
/// Planes enter the accumulators through GEMM with an identity. That works on every target, lets
/// the loads overlap the arithmetic, and with another matrix moves values across lanes.
class LanePass {
 public:
  /// How a window's values become one. It lives in one or more lanes, its states.
  struct Fold {
    std::vector<int32_t> initial;
    /// What each state holds once it has met a value.
    std::vector<Interval> ranges;
    /// Takes the states, a tap's value and the number of taps after it, and gives the next states.
    std::function<std::vector<Lane>(std::vector<Lane> states, const Wide& value,
                                    const Lane& taps_left)>
        step;
  };

  /// Over the result's shape.
  LanePass(Graph& graph, Shape shape, Blocking blocking);

  /// An operand that broadcasts to the result.
  Real read(const Tensor& tensor);
  /// Its low 32 bits, with no bounds but its type's. Those hold in spare lanes too, as they must
  /// for a value that steers a shift.
  Lane read_lane(const Tensor& tensor);
  /// Folds a window of x into each result, and returns the states. A window along x's columns must
  /// step by whole blocks. A pass has at most one fold, before any read.
  std::vector<Lane> fold(const Tensor& x, Blocking blocking, std::map<size_t, Axis> windows,
                         const Fold& how);
  Tensor write(const Wide& value, DType type);
  Tensor write(const Wide& mantissa, const NumberFormat& format) {
    return format.label(write(mantissa, format.type));
  }
  void finish();

 private:
  struct Operand {
    Stored stored;
    Grid selector;
  };
  struct Plan {
    Index extents;
    std::vector<Operand> operands;  // A fold's comes first.
    std::vector<Stored> results;
    std::map<size_t, Axis> windows;
    std::optional<size_t> across_lanes;  // The window along the columns.
    std::vector<Grid> lane_selectors;    // For each of its taps.
    int states = 0;
    LaneProgram start;
    LaneProgram step;
    LaneProgram body;
  };
  class Generator;

  int add_operand(const Tensor& tensor);

  Graph& graph_;
  Layout layout_;
  Formula formula_;
  Plan plan_;
};

}  // namespace vtakit::ops
