#include "graph/passes.hpp"
#include "tuning/search.hpp"

namespace vtakit::ops {

const Choice& Scheduler::operator()(const Contraction& contraction, const Hardware& hardware) {
  Contraction key = contraction;
  key.epilogue = key.epilogue.without_constants();
  if (key.requantisation) key.requantisation = key.requantisation->without_constants();
  const Index extents = contraction.output_extents();
  for (auto [entry, end] = known_.equal_range(extents); entry != end; ++entry) {
    if (entry->second.first == key) return entry->second.second;
  }
  const Choice choice = choose(contraction, hardware, tuning_, runner_);
  return known_.emplace(extents, std::pair(std::move(key), choice))->second.second;
}

void choose_schedules(Graph& graph, Scheduler& scheduler) {
  for (Node& node : graph.nodes) {
    auto* product = std::get_if<ProductOp>(&node.op);
    if (product != nullptr) product->choice = scheduler(product->contraction, graph.hardware());
  }
}

}  // namespace vtakit::ops
