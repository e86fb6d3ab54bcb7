// A product's layouts follow from GEMM. Every other node takes that of a result which it reads, so
// that little has to be repacked. The host packs an input once for each layout that is asked for.

#include "graph/passes.hpp"
#include "graph/reductions.hpp"
#include "graph/repacking.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {
namespace {

// How many times as many elements a blocking may take, where it saves other work.
constexpr int64_t kMostDilution = 3;

class LayoutChooser {
 public:
  explicit LayoutChooser(Graph& graph) : graph_(graph), config_(graph.config()) {}

  void run() {
    leave_last_transposes_to_host();
    for (Node& node : std::exchange(graph_.nodes, {})) {
      const auto* reduction = std::get_if<ReduceOp>(&node.op);
      if (reduction == nullptr) {
        place(std::move(node));
        continue;
      }
      const Blocking blocking = choose(node.inputs[0].layout.shape, node.inputs, reduction->axes);
      for (Node& step : spell_out_reduction(graph_, node, blocking)) place(std::move(step));
    }
    graph_.nodes = std::move(placed_);
  }

 private:
  // The host moves values as it unpacks them, which takes neither cycles nor another launch.
  void leave_last_transposes_to_host() {
    std::vector<bool> is_read_on_device(graph_.values.size());
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      const auto* repack = std::get_if<RepackOp>(&node->op);
      if (repack != nullptr && !is_read_on_device[node->outputs[0].value]) {
        node->op = permuted(as_it_is(node->inputs[0].layout.shape), repack->order);
        Value& result = graph_.values[node->outputs[0].value];
        result.source = Source::Host;
        result.is_kept = true;
      }
      if (node->is_on_host()) continue;
      for (const Port& input : node->inputs) is_read_on_device[input.value] = true;
    }
  }

  int64_t count_elements(const Shape& shape, const Blocking& blocking) const {
    return volume(element_extents({Memory::Inp, shape, blocking}, config_));
  }

  // The blocking under which a result of the device can be read where it lies.
  std::optional<Blocking> own_blocking(const Port& port) const {
    const Value& value = graph_.values[port.value];
    if (value.source != Source::Device) return std::nullopt;
    const Shape& shape = port.layout.shape;
    // The index past the last axis stands for none.
    const auto axis = [&](size_t i) { return i < shape.size() ? std::optional(i) : std::nullopt; };
    for (size_t row = shape.size() + 1; row-- > 0;) {
      for (size_t column = shape.size() + 1; column-- > 0;) {
        if (axis(row) && row == column) continue;
        const Layout layout{Memory::Inp, shape, {axis(row), axis(column)}};
        if (are_alike(layout, value.layouts[0], config_)) return layout.blocking;
      }
    }
    return std::nullopt;
  }

  // Failing that, the one in which neighbouring lanes stay neighbours, unless it leaves most of
  // them spare. [5, Column 48] seen as [5, 2, 24] has them along the last axis.
  std::optional<Blocking> nearest_blocking(const Port& port) const {
    const Value& value = graph_.values[port.value];
    if (value.source != Source::Device) return std::nullopt;
    if (const auto own = own_blocking(port)) return own;
    const Layout& layout = value.layouts[0];
    const Shape& shape = port.layout.shape;
    const auto seen = [&](std::optional<size_t> blocked) -> std::optional<size_t> {
      if (!blocked || layout.shape[*blocked] == 1) return std::nullopt;
      const int64_t stride = Grid::row_major(extents_of(layout.shape)).stride[*blocked];
      const Index strides = Grid::row_major(extents_of(shape)).stride;
      const auto is_within = [&](int64_t other) { return other <= stride; };
      return size_t(std::ranges::find_if(strides, is_within) - strides.begin());
    };
    const Blocking nearest{config_.batch() > 1 ? seen(layout.blocking.row) : std::nullopt,
                           seen(layout.blocking.column)};
    const bool is_dense = count_elements(shape, nearest) <=
                          kMostDilution * count_elements(layout.shape, layout.blocking);
    return is_dense && nearest.row != nearest.column ? std::optional(nearest) : std::nullopt;
  }

  // That of the largest result among the inputs; or else that of a convolution's data, unless
  // another is far denser. The axes that the work `mixes` stay out of the rows, and if they can out
  // of the columns, where each lane takes a step.
  Blocking choose(const Shape& shape, const std::vector<Port>& inputs, AxisSet mixes) const {
    const auto cost = [&](const Blocking& blocking) {
      if (blocking.row && mixes[*blocking.row]) return INT64_MAX;
      const int64_t elements = count_elements(shape, blocking);
      return elements * (blocking.column && mixes[*blocking.column] ? config_.block() : 1);
    };
    std::optional<Blocking> adopted;
    int64_t most_values = 0;
    for (const Port& input : inputs) {
      const auto own = nearest_blocking(input);
      const int64_t values = count_values(input.layout.shape);
      if (!own || cost(*own) == INT64_MAX || values <= most_values) continue;
      if (!own->column && values != count_values(shape)) continue;
      adopted = own;
      most_values = values;
    }
    if (adopted || shape.empty()) return adopted.value_or(Blocking{});

    const bool has_rows = config_.batch() > 1;
    Blocking usual{std::nullopt, shape.size() > 1 ? 1 : 0};
    if (has_rows && shape.size() > 1) usual.row = 0;
    Blocking densest{std::nullopt, 0};
    for (size_t column = 0; column < shape.size(); ++column) {
      for (size_t row = 0; row < shape.size(); ++row) {
        const Blocking other{has_rows && row != column ? std::optional(row) : std::nullopt, column};
        if (cost(other) < cost(densest)) densest = other;
      }
    }
    return cost(usual) / 8 <= cost(densest) ? usual : densest;
  }

  static void set_blocking(Node& node, const Blocking& blocking) {
    for (Port& port : node.inputs) port.layout.blocking = blocking;
    for (Port& port : node.outputs) port.layout.blocking = blocking;
  }

  void lay_out(Node& node, const LaneOp& op) const {
    const Layout& result = node.outputs[0].layout;
    if (!op.has_blocking) set_blocking(node, choose(result.shape, node.inputs, {}));
    const std::optional<size_t> row = result.blocking.row;
    if (!row || config_.batch() == 1) return;
    // GEMM can spread a value over the columns, but only the host over the rows.
    for (Port& input : std::span(node.inputs).subspan(op.fold ? 1 : 0)) {
      input.layout.repeats = input.layout.shape[*row] < result.shape[*row];
    }
  }

  void lay_out(Node& node, const GatherOp& op) const {
    const Shape& shape = node.outputs[0].layout.shape;
    Blocking blocking = choose(shape, node.inputs, {});
    if (blocking.row == op.axis) blocking = choose(shape, node.inputs, AxisSet().set(op.axis));
    set_blocking(node, blocking);
  }

  void lay_out(Node& node, const RepackOp& op) const {
    Layout& operand = node.inputs[0].layout;
    const Shape& shape = operand.shape;
    Blocking& blocking = operand.blocking;
    blocking =
        choose(shape, node.inputs, op.plain_axis ? AxisSet().set(*op.plain_axis) : AxisSet());
    if (op.plain_axis && blocking.column == op.plain_axis && config_.batch() == 1) {
      int64_t fewest = kMostDilution * count_elements(shape, blocking);
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        const int64_t elements = count_elements(shape, {.column = axis});
        if (axis == op.plain_axis || elements > fewest) continue;
        fewest = elements;
        blocking = {.column = axis};
      }
    }
    Blocking& moved = node.outputs[0].layout.blocking;
    for (size_t axis = 0; axis < op.order.size(); ++axis) {
      if (op.order[axis] == blocking.row) moved.row = axis;
      if (op.order[axis] == blocking.column) moved.column = axis;
    }
  }

  void place(Node node) {
    if (node.is_on_host()) {
      graph_.values[node.inputs[0].value].is_kept = true;
    } else {
      if (const auto* lanes = std::get_if<LaneOp>(&node.op)) lay_out(node, *lanes);
      if (const auto* gather = std::get_if<GatherOp>(&node.op)) lay_out(node, *gather);
      if (const auto* repack = std::get_if<RepackOp>(&node.op)) lay_out(node, *repack);
      for (Port& input : node.inputs) find_copy(input, node);
      for (const Port& output : node.outputs) graph_.values[output.value].layouts = {output.layout};
    }
    placed_.push_back(std::move(node));
  }

  void find_copy(Port& port, const Node& reader) {
    const auto is_alike = [&](const Layout& other) {
      return are_alike(other, port.layout, config_);
    };
    if (const Value& value = graph_.values[port.value];
        value.source == Source::Device && !is_alike(value.layouts[0])) {
      port.value = repacked(port, reader);
    }
    std::vector<Layout>& layouts = graph_.values[port.value].layouts;
    port.copy = size_t(std::ranges::find_if(layouts, is_alike) - layouts.begin());
    if (port.copy == layouts.size()) layouts.push_back(port.layout);
  }

  // The same values, in a form that can give the port its layout.
  ValueId repacked(const Port& port, const Node& reader) {
    for (const ValueId earlier : repacked_[port.value]) {
      if (are_alike(graph_.values[earlier].layouts[0], port.layout, config_)) return earlier;
    }
    std::vector<Node> steps = spell_out_repacking(graph_, port.value, port.layout);
    if (steps.empty()) return through_host(port.value, reader);
    for (Node& step : steps) {
      step.layers = reader.layers;
      repacked_[port.value].push_back(step.outputs[0].value);
      placed_.push_back(std::move(step));
    }
    return repacked_[port.value].back();
  }

  // The same values, as the host has fetched them.
  ValueId through_host(ValueId id, const Node& reader) {
    const auto [fetched, is_new] = fetched_.try_emplace(id, graph_.values.size());
    if (is_new) {
      const Shape shape = graph_.values[id].shape;
      graph_.values.push_back({Source::Host, graph_.values[id].type, shape});
      place({as_it_is(shape), {{id}}, {{fetched->second}}, reader.layers});
    }
    return fetched->second;
  }

  Graph& graph_;
  const Config& config_;
  std::vector<Node> placed_;
  std::map<ValueId, ValueId> fetched_;
  std::map<ValueId, std::vector<ValueId>> repacked_;  // By the device.
};

}  // namespace

void choose_layouts(Graph& graph) { LayoutChooser(graph).run(); }

}  // namespace vtakit::ops
