#include "refusals.hpp"

#include "limits.hpp"

namespace vtakit::onnx {

void Refusals::add(const std::string& name, const std::string& op, const std::string& reason,
                   bool needs_quantising) {
  const std::string node = fmt::format("'{}' ({})", name, op);
  // An operator on integers has become several nodes of one name.
  if (all_.empty() || all_.back().node != node) all_.push_back({node, reason, needs_quantising});
}

void Refusals::raise(const Model& model, const std::filesystem::path& file) const {
  const auto is_quantisation = [](const Node& node) { return node.op.ends_with("uantizeLinear"); };
  const bool is_float = std::ranges::none_of(model.nodes, is_quantisation) &&
                        std::ranges::any_of(all_, &Refusal::needs_quantising);
  std::string message;
  if (is_float) {
    message = fmt::format(
        "this is a float model, and the accelerator runs quantised ones. Quantise it with\n"
        "  python -m vtakit.calibrate {} SAMPLES.npy -o {}",
        file.string(), std::filesystem::path(file).replace_extension(".int8.onnx").string());
  }
  if (model.opset < kOldestOpset) {
    // Older operators take other inputs, so what was refused of them would only mislead.
    refuse("{}{}its opset is {}; convert it to {} or later with onnx.version_converter", message,
           is_float ? "\nBut first: " : "", model.opset, kOldestOpset);
  }
  std::string list;
  size_t count = 0;
  for (const Refusal& refusal : all_) {
    if (is_float && refusal.needs_quantising) continue;
    list += fmt::format("\n  {}: {}", refusal.node, refusal.reason);
    ++count;
  }
  if (count != 0) {
    message += fmt::format("{}{} {} cannot run:{}", is_float ? "\nEven then, " : "", count,
                           count == 1 ? "node" : "nodes", list);
  }
  if (!message.empty()) throw Error(message);
}

}  // namespace vtakit::onnx
