// Whatever element-wise nodes make of one tensor of bytes has only 256 outcomes. The host works
// those out, and if they are bytes too, the extension's table takes the place of the nodes.

#include "graph/passes.hpp"

namespace vtakit::ops {
namespace {

// Anything cheaper hides behind its own loads and stores, and may fuse with the node after it.
constexpr double kLeastCyclesSaved = 4;

// A value as a function of a tensor of bytes, its root.
struct Function {
  ValueId root = 0;
  std::vector<requantiser::Table> planes;
  double cycles = 0;  // For each element, from the root to here.
  std::vector<size_t> layers;
};

class Tabulator {
 public:
  explicit Tabulator(Graph& graph) : graph_(graph), is_requantised_(graph.values.size()) {}

  void run() {
    for (Node& node : graph_.nodes) {
      if (std::optional<Function> function = function_of(node)) {
        const bool is_worth_it =
            function->cycles >= kLeastCyclesSaved || is_requantised_[function->root];
        if (function->planes.size() == 1 && is_worth_it) make_lookup(node, *function);
        functions_.emplace(node.outputs[0].value, std::move(*function));
      }
      if (requantisation_of(node) != nullptr) is_requantised_[node.outputs[0].value] = true;
    }
    drop_unread_nodes();
  }

 private:
  std::optional<Function> function_of(ValueId id) const {
    if (const auto known = functions_.find(id); known != functions_.end()) return known->second;
    if (size_of(graph_.values[id].type) != 1) return std::nullopt;
    Function identity{id, {{}}};
    int byte = INT8_MIN;
    for (int8_t& entry : identity.planes[0]) entry = int8_t(byte++);
    return identity;
  }

  std::optional<Function> function_of(const Node& node) const {
    const auto* op = std::get_if<LaneOp>(&node.op);
    if (op == nullptr || op->fold || node.outputs.size() != 1 || node.inputs.empty()) {
      return std::nullopt;
    }
    Function result{.cycles = op->body.cycles(graph_.hardware().design), .layers = node.layers};
    std::vector<Function> operands;
    for (const Port& input : node.inputs) {
      std::optional<Function> operand = function_of(input.value);
      if (!operand || input.layout.shape != node.outputs[0].layout.shape) return std::nullopt;
      if (!operands.empty() && operand->root != result.root) return std::nullopt;
      result.root = operand->root;
      result.cycles = std::min(result.cycles + operand->cycles, kLeastCyclesSaved);
      add_layers(result.layers, operand->layers);
      operands.push_back(std::move(*operand));
    }
    result.planes.resize(size_t(size_of(graph_.values[node.outputs[0].value].type)));
    for (size_t i = 0; i < result.planes[0].size(); ++i) {
      op->formula.evaluate(
          [&](int operand, int plane) {
            return operands[size_t(operand)].planes[size_t(plane)][i];
          },
          [&](int plane, int32_t value, int32_t addend) {
            result.planes[size_t(plane)][i] =
                op->requantisation ? (*op->requantisation)(value, int8_t(addend)) : int8_t(value);
          });
    }
    return result;
  }

  void make_lookup(Node& node, Function& function) const {
    LaneOp op{.formula = Formula(graph_.hardware().target),
              .has_blocking = std::get<LaneOp>(node.op).has_blocking,
              .requantisation = Requantisation{.table = function.planes[0]}};
    op.formula.store_unrounded(op.formula.load_byte(0, graph_.values[function.root].type));
    op.body = {op.formula, 0};
    node.op = std::move(op);
    node.inputs = {{function.root, node.outputs[0].layout}};
    node.layers = std::exchange(function.layers, {});
    std::ranges::sort(node.layers);
    function.cycles = kLeastCyclesSaved;
  }

  void drop_unread_nodes() {
    std::vector<bool> is_read(graph_.values.size());
    std::vector<Node> kept;
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      if (node->outputs.size() == 1) {
        const ValueId result = node->outputs[0].value;
        if (functions_.contains(result) && !is_read[result] && !graph_.values[result].is_kept)
          continue;
      }
      for (const Port& input : node->inputs) is_read[input.value] = true;
      kept.push_back(std::move(*node));
    }
    std::ranges::reverse(kept);
    graph_.nodes = std::move(kept);
  }

  Graph& graph_;
  std::map<ValueId, Function> functions_;
  std::vector<bool> is_requantised_;  // Of each value. Then a table can join its STORE.
};

}  // namespace

void tabulate(Graph& graph) {
  if (graph.hardware().has_extension()) Tabulator(graph).run();
}

}  // namespace vtakit::ops
