#pragma once

#include "graph/graph.hpp"

namespace vtakit::ops {

/// The nodes with which the device brings one of its results into another layout, or none if it
/// cannot. They are laid out already. The graph gains their values, and the last is the one wanted.
std::vector<Node> spell_out_repacking(Graph& graph, ValueId result, const Layout& wanted);

}  // namespace vtakit::ops
