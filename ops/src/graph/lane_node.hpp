#pragma once

#include <functional>
#include <map>
#include <vector>

#include "arithmetic/wide.hpp"
#include "graph/graph.hpp"

namespace vtakit::ops {

/// Builds a LaneOp: read the operands, write the results, then call finish().
class LaneNode {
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

  /// Over the result's shape. Without a blocking, choose_layouts picks one.
  LaneNode(Graph& graph, Shape shape, std::optional<Blocking> blocking = {});

  /// An operand that broadcasts to the result.
  Real read(const Tensor& tensor);
  /// Its low 32 bits, with no bounds but its type's. Those hold in spare lanes too, as they must
  /// for a value that steers a shift.
  Lane read_lane(const Tensor& tensor);
  /// A tensor of bytes as DRAM has it, so a uint8 less 128.
  Lane read_byte(const Tensor& tensor);
  /// Folds a window of x into each result, and returns the states. A window along x's columns must
  /// step by whole blocks. A node has at most one fold, before any read, and then needs a blocking.
  std::vector<Lane> fold(const Tensor& x, Blocking blocking, std::map<size_t, Axis> windows,
                         const Fold& how);
  Tensor write(const Wide& value, DType type);
  /// The node's only result, which the STORE makes of these lanes.
  Tensor write_requantised(Requantisation how, DType type, const Lane& value,
                           const std::optional<Lane>& addend = {});
  /// Adds the node to the graph. Throws Error if it cannot fit the accumulators.
  void finish();

 private:
  int add_operand(const Tensor& tensor);
  Tensor add_result(DType type);

  Graph& graph_;
  Layout layout_;
  LaneOp op_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace vtakit::ops
