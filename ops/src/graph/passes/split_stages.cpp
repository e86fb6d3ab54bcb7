// A stage is some work for the host and then one launch, so the host cannot use a result of its
// own stage. Checks wait until the end of the run.

#include "graph/passes.hpp"

namespace vtakit::ops {

void split_stages(Graph& graph) {
  size_t stage = 0;
  std::vector<std::optional<size_t>> launched_in(graph.values.size());
  for (Node& node : graph.nodes) {
    const bool rearranges = std::holds_alternative<Rearrangement>(node.op);
    if (rearranges && launched_in[node.inputs[0].value] == stage) ++stage;
    node.stage = stage;
    if (node.is_on_host()) continue;
    for (const Port& output : node.outputs) launched_in[output.value] = stage;
  }
}

}  // namespace vtakit::ops
