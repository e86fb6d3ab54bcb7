#pragma once

#include <bitset>
#include <functional>
#include <map>
#include <vector>

#include "graph.hpp"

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
  /// Takes a fold's state, a tap's value and the number of taps after it, and gives the next state.
  using Step = std::function<Lane(const Lane& state, const Lane& value, const Lane& taps_left)>;

  /// Over the result's shape.
  LanePass(Graph& graph, Shape shape, Blocking blocking);

  /// An operand that broadcasts to the result.
  Lane read(const Tensor& tensor);
  /// Folds a window of x into each result. A window along x's columns must step by whole blocks.
  /// A pass has at most one fold, before any read.
  Lane fold(const Tensor& x, Blocking blocking, std::map<size_t, Axis> windows, int32_t initial,
            const Step& step, Interval range);
  Tensor write(const Lane& value, DType type);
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
    LaneProgram start;
    LaneProgram step;
    LaneProgram body;
  };
  class Generator;

  Graph& graph_;
  Layout layout_;
  Formula formula_;
  Plan plan_;
};

}  // namespace vtakit::ops
