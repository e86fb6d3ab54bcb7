#include <set>

#include "model/model.hpp"

namespace vtakit::onnx {
namespace {

// The tensors whose values, or whatever is only quantised or reshaped from them, some node
// computes with.
std::set<std::string> computed_with(const Model& model) {
  static const std::set<std::string_view> kPassingOn{"QuantizeLinear",
                                                     "DequantizeLinear",
                                                     "com.microsoft.QuantizeLinear",
                                                     "com.microsoft.DequantizeLinear",
                                                     "Reshape",
                                                     "Flatten",
                                                     "Squeeze",
                                                     "Unsqueeze",
                                                     "Identity",
                                                     "Dropout"};
  std::set<std::string> names;
  for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
    if (node->op == "Shape" || node->op == "Size") continue;
    const auto is_computed_with = [&](const std::string& name) { return names.contains(name); };
    if (!kPassingOn.contains(node->op) || std::ranges::any_of(node->outputs, is_computed_with)) {
      names.insert(node->inputs.begin(), node->inputs.end());
    }
  }
  return names;
}

}  // namespace

void mark_inner_softmaxes(Model& model) {
  const std::set<std::string> used = computed_with(model);
  std::map<std::string, const Node*> sums;
  for (Node& node : model.nodes) {
    if (node.outputs.empty()) continue;
    if (node.op == "Add" && node.inputs.size() == 2) sums[node.outputs[0]] = &node;
    if (node.op != "Softmax" || node.inputs.empty() || !used.contains(node.outputs[0])) continue;
    node.op = kInnerSoftmax;
    node.inputs.resize(1);
    if (const auto sum = sums.find(node.inputs[0]); sum != sums.end()) {
      node.inputs = sum->second->inputs;
    }
  }
  drop_unused(model);
}

}  // namespace vtakit::onnx
