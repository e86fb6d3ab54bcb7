// The emitter never loads a weight that is in place already. So a recurrent layer reads its weights
// once, if each tile of them has a slot of its own.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

// None if they do not fit.
std::optional<int64_t> slots_for_all(const Contraction& contraction, const Schedule& schedule,
                                     const Hardware& hardware) {
  const Tiling tiling(contraction, schedule);
  Index all = contraction.reduction_extents();
  all[kGroup] = contraction.groups;
  all[kColumn] = contraction.columns;
  const int64_t tiles = count_tiles(contraction.weights.grid.distinct(all), tiling.weights);
  if (tiles * tiling.weight_slot > Room(contraction, hardware).weights) return std::nullopt;
  return tiles;
}

}  // namespace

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
    Schedule schedule = product->choice.schedule;
    if (!slots_for_all(contraction, schedule, graph.hardware())) {
      // A ragged last tile leaves part of its slot empty, which may be all that is missing.
      while (contraction.columns % schedule.columns != 0) --schedule.columns;
      while (contraction.depth % schedule.depth != 0) --schedule.depth;
    }
    const std::optional<int64_t> slots = slots_for_all(contraction, schedule, graph.hardware());
    if (!slots) continue;
    schedule.weight_slots = *slots;
    product->choice.schedule = schedule;
    product->keeps_weights = true;
  }
}

}  // namespace vtakit::ops
