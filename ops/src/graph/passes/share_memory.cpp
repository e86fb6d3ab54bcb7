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

  // Whether `count` picks from `first` on take one operand's indices in order.
  bool are_in_order(int64_t first, int64_t count, Pick from) const {
    return first + count <= std::ssize(picks_) &&
           std::ranges::all_of(picks_.subspan(size_t(first), size_t(count)), [&](const Pick& pick) {
             return pick.operand == from.operand && pick.index == from.index++;
           });
  }

  bool share_slice() {
    const ValueId result = node_.outputs[0].value;
    const Pick first = picks_[0];
    if (!is_movable(result) || !starts_element(first.index)) return false;
    if (!are_in_order(0, std::ssize(picks_), first)) return false;
    const Port& whole = node_.inputs[first.operand];
    values_[result].within = {whole.value, whole.copy, element_of(first.index)};
    return true;
  }

  bool share_concatenation() {
    std::map<ValueId, int64_t> starts;
    int64_t next = 0;
    for (size_t i = 0; i < node_.inputs.size(); ++i) {
      const Port& part = node_.inputs[i];
      const int64_t length = part.layout.shape[axis_];
      if (!is_movable(part.value) || !starts_element(next)) return false;
      if (!are_in_order(next, length, {i, 0}) || !starts.emplace(part.value, next).second)
        return false;
      next += length;
    }
    if (next != std::ssize(picks_)) return false;
    for (const auto& [part, start] : starts) {
      values_[part].within = {node_.outputs[0].value, 0, element_of(start)};
    }
    return true;
  }

  std::vector<Value>& values_;
  const Node& node_;
  std::span<const Pick> picks_;
  size_t axis_;
  int64_t indices_per_element_ = 1;
  int64_t outside_ = 1;  // The elements along the axes before this one,
  int64_t inside_ = 1;   // and after it.
};

}  // namespace

void share_memory(Graph& graph) {
  for (Node& node : graph.nodes) {
    auto* gather = std::get_if<GatherOp>(&node.op);
    if (gather != nullptr) gather->is_in_place = MemorySharer(graph, node, *gather).share();
  }
}

}  // namespace vtakit::ops
