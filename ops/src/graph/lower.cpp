// The last step of the compiler: a region of memory for each copy, and instructions for each node.

#include "codegen/repack.hpp"
#include "graph/passes.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

class Lowering {
 public:
  explicit Lowering(const Graph& graph)
      : graph_(graph),
        config_(graph.config()),
        made_{.design = graph.hardware().design, .target = graph.hardware().target} {}

  Executable run() && {
    for (const Value& value : graph_.values) add_value(value);
    if (graph_.scratch_bytes != 0) scratch_ = add_region(graph_.scratch_bytes);

    ConstantTable constants(config_, uint32_t(next_address_));
    for (std::span<const Node> rest = graph_.nodes; !rest.empty();) {
      const auto end = std::ranges::upper_bound(rest, rest[0].stage, {}, &Node::stage);
      add_stage({rest.begin(), end}, constants);
      rest = {end, rest.end()};
    }
    made_.table = constants.bytes();
    if (!made_.table.empty()) add_region(std::ssize(made_.table));
    return std::move(made_);
  }

 private:
  size_t add_region(int64_t bytes) {
    const int64_t address = std::exchange(next_address_, next_address_ + aligned(bytes, config_));
    if (next_address_ > UINT32_MAX) refuse("the tensors do not fit the device's 4 GiB");
    made_.regions.push_back({uint32_t(address), uint32_t(bytes)});
    return made_.regions.size() - 1;
  }

  void add_value(const Value& value) {
    made_.values.push_back({value.source, value.type, value.shape, {}, value.constant});
    if (!value.is_kept) return;
    for (const Layout& layout : value.layouts) {
      const size_t region = add_region(Stored(layout, value.type, config_).bytes(config_));
      made_.values.back().copies.push_back({layout, region});
    }
  }

  Location locate(const Port& port) const {
    const auto [id, copy, first] =
        graph_.values[port.value].within.value_or(Value::Within{port.value, port.copy, 0});
    const Value& value = graph_.values[id];
    const int64_t address = value.scratch_offset
                                ? made_.regions[scratch_].address + *value.scratch_offset
                                : made_.regions[made_.values[id].copies[copy].region].address;
    return {first + address / config_.element_bytes(port.layout.memory),
            volume(element_extents(value.layouts[copy], config_))};
  }

  Stored stored(const Port& port) const {
    Stored tensor(port.layout, graph_.values[port.value].type, config_);
    tensor.move_to(locate(port));
    return tensor;
  }

  std::vector<Stored> all_ports(const Node& node) const {
    std::vector<Stored> tensors;
    for (const Port& input : node.inputs) tensors.push_back(stored(input));
    for (const Port& output : node.outputs) tensors.push_back(stored(output));
    return tensors;
  }

  void add_stage(std::span<const Node> nodes, ConstantTable& constants) {
    Executable::Stage& stage = made_.stages.emplace_back();
    Emitter emitter(graph_.hardware(), constants);
    for (const Node& node : nodes) {
      if (const auto* how = std::get_if<Rearrangement>(&node.op)) {
        stage.host_work.push_back({node.inputs[0].value, node.outputs[0].value, *how});
      } else if (const auto* domain = std::get_if<DomainCheck>(&node.op)) {
        made_.checks.push_back({node.inputs[0].value, *domain});
      } else {
        stage.marks.push_back({emitter.size(), node.layers});
        emit_node(emitter, node);
        for (const Port& output : node.outputs) {
          if (graph_.values[output.value].is_kept) stage.results.push_back(output.value);
        }
      }
    }
    if (!stage.marks.empty()) stage.program = emitter.finish();
  }

  void emit_node(Emitter& emitter, const Node& node) const {
    if (const auto* product = std::get_if<ProductOp>(&node.op)) {
      emit(emitter, contraction_of(node, *product), product->choice.schedule,
           product->keeps_weights);
    } else if (const auto* lanes = std::get_if<LaneOp>(&node.op)) {
      emit(emitter, work_of(node, *lanes));
    } else if (const auto* recurrent = std::get_if<RecurrentOp>(&node.op)) {
      emit(emitter, recurrent->cell, element_extents(node.inputs[0].layout, config_),
           {recurrent->cell, all_ports(node)});
    } else if (const auto* repack = std::get_if<RepackOp>(&node.op)) {
      const Port& from = node.inputs[0];
      const Port& to = node.outputs[0];
      emit(emitter, Repack{{from.layout, stored(from)}, {to.layout, stored(to)}, repack->order});
    } else if (const auto& gather = std::get<GatherOp>(node.op); !gather.is_in_place) {
      emit(emitter, gather_of(node, gather));
    }
  }

  Contraction contraction_of(const Node& node, const ProductOp& op) const {
    Contraction contraction = op.contraction;
    const std::vector<Stored*> tensors = contraction.tensors();
    for (size_t i = 0; i < node.inputs.size(); ++i) tensors[i]->move_to(locate(node.inputs[i]));
    contraction.output.move_to(locate(node.outputs[0]));
    return contraction;
  }

  LaneWork work_of(const Node& node, const LaneOp& op) const {
    const Layout& result = node.outputs[0].layout;
    LaneWork work{.extents = element_extents(result, config_),
                  .body = &op.body,
                  .requantisation = op.requantisation};
    const std::optional<size_t> column = result.blocking.column;
    for (const Port& input : node.inputs) {
      const bool spreads = column && input.layout.shape[*column] < result.shape[*column];
      work.operands.push_back({stored(input), spreads});
    }
    for (const Port& output : node.outputs) work.results.push_back(stored(output));
    if (op.fold) {
      work.fold = &*op.fold;
      const std::optional<size_t> folded_column = node.inputs[0].layout.blocking.column;
      if (folded_column && op.fold->windows.contains(*folded_column))
        work.across_lanes = folded_column;
    }
    return work;
  }

  Gather gather_of(const Node& node, const GatherOp& op) const {
    const Port& result = node.outputs[0];
    Gather gather{.extents = element_extents(result.layout, config_),
                  .axis = op.axis,
                  .is_across_lanes = result.layout.blocking.column == op.axis,
                  .picks = op.picks,
                  .result = stored(result)};
    for (const Port& input : node.inputs) gather.operands.push_back(stored(input));
    return gather;
  }

  const Graph& graph_;
  const Config& config_;
  Executable made_;
  int64_t next_address_ = 0;
  size_t scratch_ = 0;  // Its region.
};

}  // namespace

Executable lower(const Graph& graph) { return Lowering(graph).run(); }

}  // namespace vtakit::ops
