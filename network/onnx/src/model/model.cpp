#include "model/model.hpp"

#include <set>

#include "errors.hpp"

namespace vtakit::onnx {
namespace {

template <class T>
T single_value(const Node& node, std::string_view name, std::vector<T> Attribute::*list,
               const T& otherwise) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end()) return otherwise;
  const std::vector<T>& values = found->second.*list;
  if (values.size() != 1) refuse("its attribute {} is of the wrong kind", name);
  return values[0];
}

}  // namespace

int64_t Node::integer(std::string_view attribute, int64_t otherwise) const {
  return single_value(*this, attribute, &Attribute::integers, otherwise);
}

double Node::real(std::string_view attribute, double otherwise) const {
  const double value = single_value(*this, attribute, &Attribute::reals, otherwise);
  if (!std::isfinite(value)) refuse("its attribute {} is {}", attribute, value);
  return value;
}

std::string Node::text(std::string_view attribute, const std::string& otherwise) const {
  return single_value(*this, attribute, &Attribute::texts, otherwise);
}

Shape Node::integers(std::string_view attribute, const Shape& otherwise) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? otherwise : found->second.integers;
}

void drop_unused(Model& model) {
  std::set<std::string> used(model.outputs.begin(), model.outputs.end());
  std::vector<Node> kept;
  for (auto node = model.nodes.rbegin(); node != model.nodes.rend(); ++node) {
    for (std::string& output : node->outputs) {
      if (!used.contains(output)) output.clear();
    }
    if (std::ranges::all_of(node->outputs, &std::string::empty)) continue;
    used.insert(node->inputs.begin(), node->inputs.end());
    kept.push_back(std::move(*node));
  }
  std::ranges::reverse(kept);
  model.nodes = std::move(kept);
}

}  // namespace vtakit::onnx
