// A result that nobody keeps needs its memory only from the first node that writes it to the last
// that reads it. Each takes the lowest gap that is free for that long.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

ValueId outermost(const Graph& graph, ValueId id) {
  while (const auto& within = graph.values[id].within) id = within->whole;
  return id;
}

// Calls visit(ValueId) for the owner of each stretch of scratch memory that a node touches.
template <class Visit>
void for_each_scratch_value(const Graph& graph, const Node& node, Visit visit) {
  for (const auto* ports : {&node.inputs, &node.outputs}) {
    for (const Port& port : *ports) {
      const ValueId owner = outermost(graph, port.value);
      if (!graph.values[owner].is_kept) visit(owner);
    }
  }
}

}  // namespace

void plan_scratch(Graph& graph) {
  std::vector<const Node*> last_users(graph.values.size());
  for (const Node& node : graph.nodes) {
    for_each_scratch_value(graph, node, [&](ValueId id) { last_users[id] = &node; });
  }

  std::map<int64_t, int64_t> taken;  // From each first byte to the end.
  for (const Node& node : graph.nodes) {
    for_each_scratch_value(graph, node, [&](ValueId id) {
      Value& value = graph.values[id];
      if (value.scratch_offset) return;
      const int64_t bytes =
          aligned(Stored(value.layouts[0], value.type, graph.config()).bytes(graph.config()),
                  graph.config());
      int64_t offset = 0;
      for (auto next = taken.begin(); next != taken.end() && next->first < offset + bytes; ++next) {
        offset = next->second;
      }
      value.scratch_offset = offset;
      taken[offset] = offset + bytes;
      graph.scratch_bytes = std::max(graph.scratch_bytes, offset + bytes);
    });
    for_each_scratch_value(graph, node, [&](ValueId id) {
      if (last_users[id] == &node) taken.erase(graph.values[id].scratch_offset.value_or(-1));
    });
  }
}

}  // namespace vtakit::ops
