#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "codegen/contraction.hpp"
#include "codegen/gather.hpp"
#include "codegen/lane_work.hpp"
#include "codegen/recurrence.hpp"
#include "graph/knowledge.hpp"
#include "graph/shapes.hpp"
#include "vtakit/ops/executable.hpp"
#include "vtakit/ops/operators.hpp"

// The parts of a Graph. They are plain data. Operators write what is to be computed, and the passes
// fill in the members that say how and where.

namespace vtakit::ops {

/// The values of a tensor.
struct Value {
  Source source = Source::User;
  DType type = DType::Int8;
  Shape shape;
  std::optional<ConstantData> constant;
  Knowledge known;

  /// Whether the host may read it after a run.
  bool is_kept = true;

  /// From choose_layouts: one for each way in which it lies on the device.
  std::vector<Layout> layouts;
  /// From share_memory: it is some neighbouring elements of a value with memory of its own.
  struct Within {
    ValueId whole;
    size_t layout;  ///< An index among the whole's.
    int64_t first;
  };
  std::optional<Within> within;
  /// From plan_scratch: its place, in bytes, in the memory that short-lived values share.
  std::optional<int64_t> scratch_offset;
};

/// A value as a node reads or writes it.
struct Port {
  ValueId value = 0;
  /// Where the device has a choice, only the shape counts until choose_layouts.
  Layout layout;
  /// From choose_layouts: which of the value's layouts is alike.
  size_t copy = 0;
};

/// A matrix product or a convolution, with its epilogue. Its ports are Contraction::tensors().
struct ProductOp {
  Contraction contraction;  ///< With every tensor at address 0.
  Formula epilogue;
  /// For each axis of the result's port, the contraction's.
  std::vector<size_t> result_axes;

  Choice choice;               ///< From choose_schedules.
  bool keeps_weights = false;  ///< From keep_weights.
};

/// A formula for each value of a result: an element-wise operator, a pool, a step of a reduction.
struct LaneOp {
  Formula formula;
  LaneProgram body;  ///< The formula, compiled.
  std::optional<FoldProgram> fold;
  bool has_blocking = false;  ///< Whether its ports have theirs already.
  std::optional<Requantisation> requantisation;
};

/// A reduction. It becomes LaneOps, in a way that depends on how its operand lies.
struct ReduceOp {
  Reduction what = Reduction::Sum;
  AxisSet axes;
};

/// Slices of the inputs along one axis.
struct GatherOp {
  size_t axis = 0;
  std::vector<Picks> picks;
  bool is_in_place = false;  ///< From share_memory: it takes no instruction.
};

/// All the steps of a recurrent layer. Its ports are the CellTensors, and have their layouts.
struct RecurrentOp {
  Cell cell;
};

/// The same values in another layout (codegen/repack.hpp). An operator's has its axes in `order`.
/// Those that choose_layouts adds keep their order, and change the memory instead.
struct RepackOp {
  std::vector<size_t> order;
  /// An axis of the operand that is to be reduced, and so is best kept out of the lanes.
  std::optional<size_t> plain_axis;
};

struct Node {
  /// The last two run on the host.
  std::variant<ProductOp, LaneOp, ReduceOp, GatherOp, RecurrentOp, RepackOp, Rearrangement,
               DomainCheck>
      op;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// The layers of a network that it belongs to: several, if it was fused.
  std::vector<size_t> layers;
  size_t stage = 0;  ///< From split_stages.

  bool is_on_host() const {
    return std::holds_alternative<Rearrangement>(op) || std::holds_alternative<DomainCheck>(op);
  }
};

/// Null if the node stores its results as they are.
inline Requantisation* requantisation_of(Node& node) {
  std::optional<Requantisation>* found = nullptr;
  if (auto* product = std::get_if<ProductOp>(&node.op))
    found = &product->contraction.requantisation;
  if (auto* lanes = std::get_if<LaneOp>(&node.op)) found = &lanes->requantisation;
  return found != nullptr && *found ? &**found : nullptr;
}

inline void add_layers(std::vector<size_t>& layers, const std::vector<size_t>& more) {
  for (const size_t layer : more) {
    if (std::ranges::count(layers, layer) == 0) layers.push_back(layer);
  }
}

/// Numbers for the axes of a product's operand, moved to the contraction's axes. The others get
/// `otherwise`, and an axis that the contraction lacks is kMaxRank.
inline Index on_contraction_axes(const Index& numbers, const std::vector<size_t>& axes,
                                 int64_t otherwise) {
  Index moved;
  moved.fill(otherwise);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (axes[axis] != kMaxRank) moved[axes[axis]] = numbers[axis];
  }
  return moved;
}

/// A product's operand as its contraction sees it.
inline Stored stored_along(const std::vector<size_t>& axes, const Layout& layout, DType type,
                           const Config& config) {
  Stored stored(layout, type, config);
  stored.grid.stride = on_contraction_axes(stored.grid.stride, axes, 0);
  return stored;
}

}  // namespace vtakit::ops
