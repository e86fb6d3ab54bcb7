// A graph as text, such as
//
//     %0 int8 [1, 3] = input
//     %1 int8 [3, 2] = constant
//     %2 int32 [1, 2] = product %0 %1

#include <fmt/format.h>

#include "graph/graph.hpp"

namespace vtakit::ops {
namespace {

struct OperationName {
  std::string operator()(const ProductOp& /*op*/) const { return "product"; }
  std::string operator()(const LaneOp& op) const { return op.fold ? "fold" : "lanes"; }
  std::string operator()(const ReduceOp& op) const {
    return std::string(kReductionNames.at(size_t(op.what)));
  }
  std::string operator()(const GatherOp& /*op*/) const { return "gather"; }
  std::string operator()(const RecurrentOp& /*op*/) const { return "recurrence"; }
  std::string operator()(const RepackOp& /*op*/) const { return "repack"; }
  std::string operator()(const Rearrangement& /*how*/) const { return "rearrange on the host"; }
  std::string operator()(const DomainCheck& /*check*/) const { return "check on the host"; }
};

std::string declaration(const Graph& graph, ValueId id) {
  const Value& value = graph.values[id];
  std::string text = fmt::format("%{} {} {}", id, name(value.type), to_string(value.shape));
  if (value.scratch_offset) text += fmt::format(" at scratch+{}", *value.scratch_offset);
  if (value.within) text += fmt::format(" within %{}", value.within->whole);
  return text;
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string text;
  for (ValueId id = 0; id < graph.values.size(); ++id) {
    const Value& value = graph.values[id];
    if (value.source != Source::User) continue;
    text += fmt::format("{} = {}\n", declaration(graph, id), value.constant ? "constant" : "input");
  }
  size_t stage = 0;
  for (const Node& node : graph.nodes) {
    if (node.stage > stage) text += fmt::format("launch {}:\n", (stage = node.stage) + 1);
    for (const Port& output : node.outputs) {
      text += declaration(graph, output.value) + (&output == &node.outputs.back() ? " = " : ", ");
    }
    text += std::visit(OperationName{}, node.op);
    for (const Port& input : node.inputs) text += fmt::format(" %{}", input.value);
    text += '\n';
  }
  return text;
}

}  // namespace vtakit::ops
