// The emitter never loads a weight that is in place already. So a recurrent layer reads its weights
// once, if each tile of them has a slot of its own.

#include "graph/passes.hpp"

namespace vtakit::ops {

void keep_weights(Graph& graph) {
  const auto weights_of = [](const Node& product) { return product.inputs[1].value; };
  std::vector<size_t> uses(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (std::holds_alternative<ProductOp>(node.op)) ++uses[weights_of(node)];
  }
  for (Node& node : graph.nodes) {
    auto* product = std::get_if<ProductOp>(&node.op);
    if (product == nullptr || uses[weights_of(node)] < 2) continue;
    const Contraction& contraction = product->contraction;
    Schedule& schedule = product->choice.schedule;
    const Tiling tiling(contraction, schedule);
    Index all = contraction.reduction_extents();
    all[kGroup] = contraction.groups;
    all[kColumn] = contraction.columns;
    const int64_t tiles = count_tiles(contraction.weights.grid.distinct(all), tiling.weights);
    if (tiles * tiling.weight_slot > Room(contraction, graph.hardware()).weights) continue;
    schedule.weight_slots = tiles;
    product->keeps_weights = true;
  }
}

}  // namespace vtakit::ops
