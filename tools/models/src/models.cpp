#include "models/models.hpp"

#include <fmt/core.h>

#include <fstream>

#include "vtakit/network/file.hpp"
#include "vtakit/sim/estimate.hpp"
#ifdef VTAKIT_HAS_ONNX
#include "vtakit/onnx/compile.hpp"
#endif

namespace vtakit::models {
namespace {

using Mark = ops::Executable::Mark;

// For each layer, the one whose row shows it: itself, unless it only ever runs behind another.
std::vector<size_t> leaders_of(const network::CompiledNetwork& network) {
  std::vector<size_t> leaders(network.layers.size());
  for (size_t layer = 0; layer < leaders.size(); ++layer) leaders[layer] = layer;
  std::vector<bool> leads(leaders.size());
  for (const ops::Executable::Stage& stage : network.executable->stages) {
    for (const Mark& mark : stage.marks) {
      if (mark.layers.empty()) continue;
      leads[mark.layers.front()] = true;
      for (const size_t layer : mark.layers) leaders[layer] = leads[layer] ? layer : mark.layers[0];
    }
  }
  return leaders;
}

}  // namespace

std::optional<network::CompiledNetwork> read_if_compiled(const std::filesystem::path& file) {
  // A look into a pipe would take its start away.
  if (std::error_code absent; !is_regular_file(file, absent)) return std::nullopt;
  std::array<char, 16> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  if (!network::is_network_file({start.data(), start.size()})) return std::nullopt;
  return network::read_network(file);
}

network::CompiledNetwork compile(const std::filesystem::path& file,
                                 [[maybe_unused]] const Design& design,
                                 [[maybe_unused]] Target target,
                                 [[maybe_unused]] const ops::Tuning& tuning,
                                 [[maybe_unused]] const network::InputShapes& shapes) {
  if (read_if_compiled(file)) {
    throw Error(
        fmt::format("{} is compiled already, for one design; give the ONNX model", file.string()));
  }
#ifdef VTAKIT_HAS_ONNX
  design.validate();
  return onnx::compile(file, design, target, tuning, shapes);
#else
  throw Error(fmt::format(
      "{} is no compiled network, and this build reads no ONNX: run `vtakit compile` on a PC, or "
      "install libonnx-dev and build again",
      file.string()));
#endif
}

void require_no_shapes(const network::InputShapes& shapes) {
  if (shapes.named.empty()) return;
  throw Error("the network is compiled already, for one shape; give the ONNX model");
}

Counters estimate(const network::CompiledNetwork& network) {
  Counters total;
  for (const ops::Executable::Stage& stage : network.executable->stages) {
    if (stage.program) total += sim::estimate(network.executable->design, *stage.program);
  }
  return total;
}

void name_layers(Profile& profile, const network::CompiledNetwork& network) {
  const std::vector<size_t> leaders = leaders_of(network);
  std::vector<size_t> rows(leaders.size());
  for (size_t layer = 0; layer < leaders.size(); ++layer) {
    if (leaders[layer] != layer) continue;
    rows[layer] = profile.layers.size();
    profile.layers.push_back({network.layers[layer].name, {}, network.layers[layer].is_on_host});
  }
  for (size_t layer = 0; layer < leaders.size(); ++layer) {
    const network::Layer& part = network.layers[layer];
    Profile::Layer& row = profile.layers[rows[leaders[layer]]];
    row.operators.insert(row.operators.end(), part.operators.begin(), part.operators.end());
    row.macs += part.macs;
  }

  size_t earlier_instructions = 0;
  for (const ops::Executable::Stage& stage : network.executable->stages) {
    for (const Mark& mark : stage.marks) {
      if (mark.layers.empty()) continue;
      profile.layer_starts.push_back(
          {earlier_instructions + mark.first_instruction, rows[mark.layers.front()]});
    }
    if (stage.program) earlier_instructions += stage.program->instructions.size();
  }
}

}  // namespace vtakit::models
