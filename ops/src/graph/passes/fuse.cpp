// A fused node goes on from its own result with the formula of the node after it, so the value
// between them never leaves the accumulators. The results are the same to the bit.
//
// A result that the STORE requantises is never in the accumulators, so only the STORE's own later
// stages can follow it: an addition, and then a table.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

// Keeps the time to compile a long chain in proportion to it.
constexpr size_t kLongestFormula = 2000;

// The node with `next` joined to it, unless the buffers or the layouts forbid that.
class Joiner {
 public:
  Joiner(const Graph& graph, const Node& first, const Node& next)
      : graph_(graph), joined_(first), next_(next), between_(first.outputs[0].value) {
    joined_.outputs[0].value = next.outputs[0].value;
    add_layers(joined_.layers, next.layers);
  }

  std::optional<Node> join() && {
    auto* product = std::get_if<ProductOp>(&joined_.op);
    const bool fits = product != nullptr ? join(*product) : join(std::get<LaneOp>(joined_.op));
    return fits ? std::optional(std::move(joined_)) : std::nullopt;
  }

 private:
  DType type_of(const Port& port) const { return graph_.values[port.value].type; }

  void go_on(Formula& formula, std::optional<Requantisation>& requantisation,
             const std::function<Lane(const Port&)>& read) const {
    const auto& next = std::get<LaneOp>(next_.op);
    if (requantisation) return add_stages(formula, *requantisation, *next.requantisation, read);
    const Lane between = formula.take_back_store(graph_.values[between_].type);
    formula.append(next.formula, [&](int operand) {
      const Port& port = next_.inputs[size_t(operand)];
      return port.value == between_ ? between : read(port);
    });
    requantisation = next.requantisation;
  }

  void add_stages(Formula& formula, Requantisation& own, const Requantisation& later,
                  const std::function<Lane(const Port&)>& read) const {
    if (later.adds) {
      const bool is_first = next_.inputs[0].value == between_;
      const Port& other = next_.inputs[is_first ? 1 : 0];
      own.adds = true;
      own.settings.addition = later.settings.addition;
      if (!is_first) std::swap(own.settings.addition.own, own.settings.addition.other);
      const Lane sum = formula.take_back_store(DType::Int32);
      formula.store_unrounded(sum, read(other) - plane_offset(type_of(other), 0));
    }
    if (later.table) own.append(*later.table);
  }

  bool join(LaneOp& op) {
    if (joined_.outputs[0].layout.shape != next_.outputs[0].layout.shape) return false;
    go_on(op.formula, op.requantisation, [&](Port port) {
      port.layout.blocking = joined_.outputs[0].layout.blocking;
      joined_.inputs.push_back(port);
      return op.formula.load(int(joined_.inputs.size()) - 1, type_of(port));
    });
    op.body = {op.formula, op.fold ? op.fold->states : 0};
    const Hardware& hardware = graph_.hardware();
    return accumulators_needed(hardware, op.body, op.fold ? &*op.fold : nullptr) <=
           hardware.depth(Memory::Acc);
  }

  // How a product would read an operand of the next node. What the host can pack and is smaller
  // than the result comes as words, which need no work to enter the lanes.
  std::optional<Layout> layout_beside_product(const Port& port) const {
    const Layout& result = joined_.outputs[0].layout;
    const auto shape =
        broadcast_view(port.layout.shape, next_.outputs[0].layout.shape, result.shape);
    if (!shape) return std::nullopt;
    if (*shape == result.shape) return result;
    if (graph_.values[port.value].source != Source::Device) {
      return Layout{
          .memory = Memory::Acc, .shape = *shape, .blocking = result.blocking, .repeats = true};
    }
    const auto spreads = [&](std::optional<size_t> axis) {
      return axis && (*shape)[*axis] != result.shape[*axis];
    };
    const bool has_rows = graph_.config().batch() > 1;
    if (spreads(result.blocking.column) || (has_rows && spreads(result.blocking.row)))
      return std::nullopt;
    return Layout{Memory::Inp, *shape, result.blocking};
  }

  bool join(ProductOp& op) {
    Contraction& contraction = op.contraction;
    const auto is_readable = [&](const Port& port) {
      return layout_beside_product(port).has_value();
    };
    if (!std::ranges::all_of(next_.inputs, is_readable)) return false;

    go_on(op.epilogue, contraction.requantisation, [&](const Port& port) {
      const Layout layout = layout_beside_product(port).value_or(Layout{});
      const DType type = type_of(port);
      const Stored stored = stored_along(op.result_axes, layout, type, graph_.config());
      if (layout.memory == Memory::Acc) {
        const auto after_words = joined_.inputs.end() - std::ssize(contraction.operands);
        joined_.inputs.insert(after_words, {port.value, layout});
        contraction.words.push_back(stored);
        return op.epilogue.word(int(contraction.words.size()) - 1, Interval::of(type));
      }
      joined_.inputs.push_back({port.value, layout});
      contraction.operands.push_back(stored);
      return op.epilogue.load(int(contraction.operands.size()) - 1, type);
    });
    contraction.epilogue = {op.epilogue, contraction.sums()};
    contraction.output.type = type_of(next_.outputs[0]);
    return Room(contraction, graph_.hardware()).holds({contraction, {}});
  }

  const Graph& graph_;
  Node joined_;
  const Node& next_;
  ValueId between_;
};

const Formula* formula_of(const Node& node) {
  if (const auto* product = std::get_if<ProductOp>(&node.op)) return &product->epilogue;
  const auto* lanes = std::get_if<LaneOp>(&node.op);
  return lanes != nullptr ? &lanes->formula : nullptr;
}

// Whether all that a node does to two different tensors of bytes, or to one, are stages that a
// STORE has still to come.
bool has_only_later_stages(const Requantisation& first, const Node& next) {
  const std::optional<Requantisation>& later = std::get<LaneOp>(next.op).requantisation;
  if (!later) return false;
  if (!later->adds) return later->table.has_value();
  return !first.adds && !first.table && next.inputs[0].value != next.inputs[1].value;
}

// Whether `next` works element by element on a result of `first` that is otherwise of no use.
bool may_follow(const Graph& graph, Node& first, const Node& next,
                const std::vector<size_t>& readers) {
  const auto* op = std::get_if<LaneOp>(&next.op);
  const Formula* formula = formula_of(first);
  if (op == nullptr || op->fold || formula == nullptr) return false;
  if (first.outputs.size() != 1 || next.outputs.size() != 1) return false;
  const Requantisation* requantisation = requantisation_of(first);
  if (requantisation != nullptr && !has_only_later_stages(*requantisation, next)) return false;
  if (formula->size() + op->formula.size() > kLongestFormula) return false;
  // A spare lane could steer such a shift out of the range that upstream's cores get right.
  if (is_upstream(graph.hardware().target) && op->formula.shifts_by_lane()) return false;

  const ValueId between = first.outputs[0].value;
  size_t reads = 0;
  for (const Port& port : next.inputs) {
    if (graph.values[port.value].type == DType::Int64) return false;  // It is more than a lane.
    if (port.value != between) continue;
    if (port.layout.shape != next.outputs[0].layout.shape) return false;
    ++reads;
  }
  return !graph.values[between].is_kept && reads == readers[between];
}

}  // namespace

// A node can only join the last of those that make its operands, as the others are ready by then.
void fuse(Graph& graph) {
  std::vector<size_t> readers(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const Port& input : node.inputs) ++readers[input.value];
  }
  std::vector<std::optional<size_t>> makers(graph.values.size());
  std::vector<Node> fused;
  for (Node& node : graph.nodes) {
    std::optional<size_t> last;
    for (const Port& input : node.inputs) last = std::max(last, makers[input.value]);
    std::optional<Node> joined;
    if (last && may_follow(graph, fused[*last], node, readers)) {
      joined = Joiner(graph, fused[*last], node).join();
    }
    const size_t at = joined ? *last : fused.size();
    for (const Port& output : node.outputs) makers[output.value] = at;
    if (joined) {
      fused[at] = std::move(*joined);
    } else {
      fused.push_back(std::move(node));
    }
  }
  graph.nodes = std::move(fused);
}

}  // namespace vtakit::ops
