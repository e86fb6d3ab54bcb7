#include "infer_text.hpp"

#include <fmt/core.h>

#include "vtakit/profile/layers.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit::cli {

std::string terminals_as_text(const network::CompiledNetwork& network) {
  std::string text;
  const auto add = [&](const char* heading, const network::Terminal& terminal) {
    text += fmt::format("{:9}{}: {} {}\n", heading, printable(terminal.name), name(terminal.type),
                        ops::to_string(terminal.shape));
  };
  for (const network::Terminal& input : network.inputs) add("input", input);
  for (const network::Terminal& output : network.outputs) add("output", output);
  return text;
}

std::vector<JsonObject> terminals_as_json(const std::vector<network::Terminal>& terminals) {
  std::vector<JsonObject> items;
  items.reserve(terminals.size());
  for (const network::Terminal& one : terminals) {
    items.push_back({{"name", one.name}, {"dtype", name(one.type)}, {"shape", one.shape}});
  }
  return items;
}

std::vector<JsonObject> layers_as_json(const Profile& profile) {
  const std::vector<LayerCost> costs = layer_costs(profile, critical_path(profile));
  std::vector<JsonObject> items;
  for (size_t i = 0; i < costs.size(); ++i) {
    const Profile::Layer& layer = profile.layers[i];
    items.push_back({{"name", layer.name},
                     {"operators", layer.operators},
                     {"on", layer.is_on_host ? "host" : "vta"},
                     {"cycles", costs[i].cycles},
                     {"utilisation", costs[i].utilisation},
                     {"dram_bytes", costs[i].dram_bytes},
                     {"bound", costs[i].bound}});
  }
  return items;
}

}  // namespace vtakit::cli
