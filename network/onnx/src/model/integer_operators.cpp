// ONNX has two forms of a quantised model. In the QDQ form, plain operators stand between
// DequantizeLinear and QuantizeLinear. The QOperator form has one node for all three, and is turned
// into the other here, so that the rest of the importer knows only one.

#include <set>

#include "model/model.hpp"

namespace vtakit::onnx {
namespace {

// The name of a scale that the rewriting adds. No name from a file has a control character.
constexpr const char* kUnitScale = "\n1";

class Expansion {
 public:
  Expansion(const Node& node, std::vector<Node>& nodes) : node_(node), nodes_(nodes) {}

  std::string input(size_t index) const {
    return index < node_.inputs.size() ? node_.inputs[index] : "";
  }

  // An operand that is followed by its scale and zero point.
  std::string dequantise(size_t first, int64_t axis = 1) {
    return add("DequantizeLinear", {input(first), input(first + 1), input(first + 2)}, axis);
  }
  std::string centre(size_t operand, size_t zero_point, int64_t axis = 1) {
    return add("DequantizeLinear", {input(operand), kUnitScale, input(zero_point)}, axis);
  }
  // A bias has the scale of the products that it is added to.
  std::string dequantise_bias(size_t bias, size_t data_scale, size_t weight_scale) {
    if (input(bias).empty()) return "";
    const std::string scale = add("Mul", {input(data_scale), input(weight_scale)});
    return add("DequantizeLinear", {input(bias), scale}, -1);
  }

  std::string add(const char* op, std::vector<std::string> inputs, int64_t axis = 1) {
    std::string output = "\n" + std::to_string(nodes_.size()) + op;
    nodes_.push_back(
        {node_.name, op, std::move(inputs), {output}, {{"axis", {{axis}}}}, node_.written_op});
    return output;
  }
  // The plain operator, with the node's attributes.
  std::string apply(const char* op, std::vector<std::string> inputs) {
    std::string output = add(op, std::move(inputs));
    nodes_.back().attributes = node_.attributes;
    return output;
  }

  void quantise(const std::string& result, size_t scale) {
    add("QuantizeLinear", {result, input(scale), input(scale + 1)});
    static const std::set<std::string_view> rounding_last{
        "com.microsoft.QLinearAdd", "com.microsoft.QLinearMul", "com.microsoft.QLinearAveragePool"};
    nodes_.back().rounds_after_zero_point = rounding_last.contains(node_.op);
  }
  void keep_as_int32(const std::string& result) {
    constexpr int64_t kInt32Code = 6;
    add("QuantizeLinear", {result, kUnitScale});
    nodes_.back().attributes["output_dtype"] = {{kInt32Code}};
  }

 private:
  const Node& node_;
  std::vector<Node>& nodes_;
};

// Returns false if the node is not an operator on integers.
bool expand_node(const Node& node, std::vector<Node>& nodes) {
  static const std::map<std::string_view, const char*> unary{
      {"com.microsoft.QLinearAveragePool", "AveragePool"},
      {"com.microsoft.QLinearGlobalAveragePool", "GlobalAveragePool"},
      {"com.microsoft.QLinearLeakyRelu", "LeakyRelu"},
      {"com.microsoft.QLinearSigmoid", "Sigmoid"},
      {"com.microsoft.QLinearSoftmax", "Softmax"}};
  static const std::map<std::string_view, const char*> binary{{"com.microsoft.QLinearAdd", "Add"},
                                                              {"com.microsoft.QLinearMul", "Mul"},
                                                              {"QLinearMatMul", "MatMul"}};
  Expansion to(node, nodes);
  if (unary.contains(node.op)) {
    to.quantise(to.apply(unary.at(node.op), {to.dequantise(0)}), 3);
  } else if (binary.contains(node.op)) {
    to.quantise(to.apply(binary.at(node.op), {to.dequantise(0), to.dequantise(3, -1)}), 6);
  } else if (node.op == "QLinearConv") {
    to.quantise(
        to.apply("Conv", {to.dequantise(0), to.dequantise(3, 0), to.dequantise_bias(8, 1, 4)}), 6);
  } else if (node.op == "com.microsoft.QGemm") {
    const auto flip = node.attributes.find("transB");
    const bool flips = flip != node.attributes.end() && flip->second.integers != Shape{0};
    const std::string product = to.apply(
        "Gemm", {to.dequantise(0), to.dequantise(3, flips ? 0 : 1), to.dequantise_bias(6, 1, 4)});
    // Its alpha scales the bias too, and without an output's scale it gives floats.
    if (node.has("alpha")) nodes.back().attributes["beta"] = node.attributes.at("alpha");
    if (!to.input(7).empty()) to.quantise(product, 7);
  } else if (node.op == "com.microsoft.QLinearConcat") {
    std::vector<std::string> parts;
    for (size_t i = 2; i < node.inputs.size(); i += 3) parts.push_back(to.dequantise(i));
    to.quantise(to.apply("Concat", parts), 0);
  } else if (node.op == "ConvInteger") {
    to.keep_as_int32(to.apply("Conv", {to.centre(0, 2), to.centre(1, 3, 0)}));
  } else if (node.op == "MatMulInteger") {
    to.keep_as_int32(to.apply("MatMul", {to.centre(0, 2), to.centre(1, 3, -1)}));
  } else {
    return false;
  }
  nodes.back().outputs = node.outputs;
  return true;
}

}  // namespace

void expand_integer_operators(Model& model) {
  const auto one = [](int64_t) { return 1; };
  model.constants.emplace(kUnitScale, Constant::generate(DType::Float32, {}, one));
  std::vector<Node> nodes;
  for (Node& node : model.nodes) {
    if (!expand_node(node, nodes)) nodes.push_back(std::move(node));
  }
  model.nodes = std::move(nodes);
}

}  // namespace vtakit::onnx
