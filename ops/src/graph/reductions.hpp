#pragma once

#include "graph/graph.hpp"

namespace vtakit::ops {

/// The LaneOps that do the work of a ReduceOp whose operand has this blocking. The graph gains
/// their values, and must have no nodes at the time.
std::vector<Node> spell_out_reduction(Graph& graph, const Node& node, Blocking blocking);

}  // namespace vtakit::ops
