// A result that nobody keeps needs its memory only from the first node that writes it to the last
// that reads it. Each takes the lowest gap that is free for that long.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

// The free parts of a memory without an end.
class Gaps {
 public:
  int64_t take(int64_t bytes) {
    const auto gap = std::ranges::find_if(
        gaps_, [&](const auto& span) { return span.second - span.first >= bytes; });
    const auto [first, end] = *gap;
    gaps_.erase(gap);
    if (first + bytes != end) gaps_[first + bytes] = end;
    return first;
  }

  void give_back(int64_t first, int64_t bytes) {
    int64_t end = first + bytes;
    if (const auto next = gaps_.extract(end)) end = next.mapped();
    const auto after = gaps_.lower_bound(first);
    const bool joins = after != gaps_.begin() && std::prev(after)->second == first;
    gaps_[joins ? std::prev(after)->first : first] = end;
  }

 private:
  std::map<int64_t, int64_t> gaps_{{0, INT64_MAX}};  // From each first byte to the end.
};

// Calls visit(ValueId) for the owner of each stretch of scratch memory that a node touches.
template <class Visit>
void for_each_scratch_value(const Graph& graph, const Node& node, Visit visit) {
  for (const auto* ports : {&node.inputs, &node.outputs}) {
    for (const Port& port : *ports) {
      const std::optional<Value::Within>& within = graph.values[port.value].within;
      const ValueId owner = within ? within->whole : port.value;
      if (!graph.values[owner].is_kept) visit(owner);
    }
  }
}

}  // namespace

void plan_scratch(Graph& graph) {
  const auto bytes_of = [&](const Value& value) {
    const Config& config = graph.config();
    return aligned(Stored(value.layouts[0], value.type, config).bytes(config), config);
  };
  std::vector<const Node*> last_users(graph.values.size());
  for (const Node& node : graph.nodes) {
    for_each_scratch_value(graph, node, [&](ValueId id) { last_users[id] = &node; });
  }

  Gaps gaps;
  for (const Node& node : graph.nodes) {
    for_each_scratch_value(graph, node, [&](ValueId id) {
      Value& value = graph.values[id];
      if (value.scratch_offset) return;
      const int64_t offset = value.scratch_offset.emplace(gaps.take(bytes_of(value)));
      graph.scratch_bytes = std::max(graph.scratch_bytes, offset + bytes_of(value));
    });
    for_each_scratch_value(graph, node, [&](ValueId id) {
      if (last_users[id] != &node) return;
      last_users[id] = nullptr;
      gaps.give_back(graph.values[id].scratch_offset.value_or(0), bytes_of(graph.values[id]));
    });
  }
}

}  // namespace vtakit::ops
