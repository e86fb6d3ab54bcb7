// Where everything outside an axis has one element, neighbouring slices along it are neighbours in
// memory. A slice is then a part of its operand, and the operands of a concatenation can be written
// straight into their parts of its result. The channels of one image lie so, and the steps of a
// sequence.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

class MemorySharer {
 public:
  MemorySharer(Graph& graph, const Node& node, const GatherOp& op)
      : values_(graph.values), node_(node), picks_(op.picks), axis_(op.axis) {
    const Layout& layout = node.outputs[0].layout;
    const Index extents = element_extents(layout, graph.config());
    if (layout.blocking.column == axis_) indices_per_element_ = graph.config().block();
    for (size_t axis = 0; axis < kMaxRank; ++axis) {
      if (axis != axis_) (axis < axis_ ? outside_ : inside_) *= extents[axis];
    }
  }

  bool share() { return outside_ == 1 && (share_slice() || share_concatenation()); }

 private:
  bool is_movable(ValueId id) const { return !values_[id].is_kept && !values_[id].within; }
  bool starts_element(int64_t index) const { return index % indices_per_element_ == 0; }
  int64_t element_of(int64_t index) const { return index / indices_per_element_ * inside_; }

  bool share_slice() {
    const ValueId result = node_.outputs[0].value;
    const Picks& picks = picks_[0];
    if (picks_.size() != 1 || picks.step != 1) return false;
    if (!is_movable(result) || !starts_element(picks.first)) return false;
    const Port& whole = node_.inputs[picks.operand];
    values_[result].within = {whole.value, whole.copy, element_of(picks.first)};
    return true;
  }

  bool share_concatenation() {
    std::map<ValueId, int64_t> starts;
    int64_t next = 0;
    for (const Picks& picks : picks_) {
      const Port& part = node_.inputs[picks.operand];
      const bool takes_all = picks.step == 1 && picks.count == part.layout.shape[axis_];
      if (!takes_all || !is_movable(part.value) || !starts_element(next)) return false;
      if (!starts.emplace(part.value, next).second) return false;
      next += picks.count;
    }
    for (const auto& [part, start] : starts) {
      values_[part].within = {node_.outputs[0].value, 0, element_of(start)};
    }
    return true;
  }

  std::vector<Value>& values_;
  const Node& node_;
  std::span<const Picks> picks_;
  size_t axis_;
  int64_t indices_per_element_ = 1;
  int64_t outside_ = 1;  // The elements along the axes before this one,
  int64_t inside_ = 1;   // and after it.
};

// Makes a part of a part a part of the outermost whole.
void flatten(std::vector<Value>& values, ValueId id) {
  std::vector<Value::Within*> path;
  for (auto* within = &values[id].within; *within; within = &values[(*within)->whole].within) {
    path.push_back(&**within);
  }
  for (size_t i = path.size(); i-- > 1;) {
    *path[i - 1] = {path[i]->whole, path[i]->layout, path[i]->first + path[i - 1]->first};
  }
}

}  // namespace

void share_memory(Graph& graph) {
  for (Node& node : graph.nodes) {
    auto* gather = std::get_if<GatherOp>(&node.op);
    if (gather != nullptr) gather->is_in_place = MemorySharer(graph, node, *gather).share();
  }
  for (ValueId id = 0; id < graph.values.size(); ++id) flatten(graph.values, id);
}

}  // namespace vtakit::ops
