#include "vtakit/profile/layers.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "vtakit/runtime/units.hpp"

namespace vtakit {
namespace {

// The end of a name such as /layer1/layer1.0/conv1/Conv tells most.
std::string last_part(const std::string& text, size_t longest) {
  constexpr std::string_view kDots = "...";
  if (text.size() <= longest) return text;
  size_t first = text.size() - longest + kDots.size();
  while ((text[first] & 0xC0) == 0x80) ++first;  // Inside a character of UTF-8.
  return std::string(kDots) + text.substr(first);
}

}  // namespace

std::vector<size_t> layer_of_each_instruction(const Profile& profile) {
  const std::vector<Profile::LayerStart>& starts = profile.layer_starts;
  std::vector<size_t> layers(starts.empty() ? 0 : profile.retirements.size());
  size_t current = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    while (current + 1 < starts.size() && starts[current + 1].instruction <= i) ++current;
    layers[i] = starts[current].layer;
  }
  return layers;
}

std::vector<LayerSpan> layer_spans(const Profile& profile) {
  const std::vector<size_t> layers = layer_of_each_instruction(profile);
  std::vector<LayerSpan> spans;
  uint64_t now = profile.first_cycle;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (spans.empty() || spans.back().layer != layers[i]) spans.push_back({layers[i], now});
    spans.back().end = now = std::max(now, profile.retirements[i].end);
  }
  if (!spans.empty()) {
    spans.back().end = std::max(now, profile.first_cycle + profile.counters.cycles());
  }
  return spans;
}

std::vector<LayerCost> layer_costs(const Profile& profile, const std::vector<Stretch>& path) {
  const Design& design = profile.design;
  const Codec codec(design.config);
  const std::vector<size_t> layers = layer_of_each_instruction(profile);
  std::vector<LayerCost> costs(profile.layers.size());
  if (layers.empty()) return costs;

  for (const auto& [layer, begin, end] : layer_spans(profile)) costs[layer].cycles += end - begin;
  std::vector<uint64_t> executed_macs(costs.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    const Effort effort = effort_of(codec, profile.retirements[i].bits);
    costs[layers[i]].dram_bytes += effort.bytes;
    if (effort.work != Work::Gemm) continue;
    executed_macs[layers[i]] += effort.micro_ops * design.config.lanes() * design.config.block();
  }
  std::vector<std::vector<Stretch>> paths(costs.size());
  for (const Stretch& stretch : path) paths[layers[stretch.instruction]].push_back(stretch);

  for (size_t layer = 0; layer < costs.size(); ++layer) {
    LayerCost& cost = costs[layer];
    const uint64_t macs = std::min(profile.layers[layer].macs, executed_macs[layer]);
    // A short layer may do some of its work in the time of the one before.
    const uint64_t room = std::max(cost.cycles * design.peak_macs(), executed_macs[layer]);
    cost.utilisation = room == 0 ? 0 : double(macs) / double(room);
    cost.bound = bound_of(profile, paths[layer]);
  }
  return costs;
}

std::vector<LayerRow> layer_rows(const Profile& profile, const std::vector<Stretch>& path) {
  const std::vector<LayerCost> costs = layer_costs(profile, path);
  std::vector<LayerRow> rows{
      {"layer", "operators", "cycles", "share", "utilisation", "traffic", "bound by"}};
  for (size_t i = 0; i < costs.size(); ++i) {
    const Profile::Layer& layer = profile.layers[i];
    const LayerCost& cost = costs[i];
    const std::string name = printable(layer.name);
    const std::string operators = printable(fmt::format("{}", fmt::join(layer.operators, " ")));
    if (cost.cycles == 0 && cost.dram_bytes == 0) {
      rows.push_back({name, operators, layer.is_on_host ? "on host" : "0"});
      continue;
    }
    rows.push_back({name, operators, with_commas(cost.cycles),
                    percentage(cost.cycles, profile.counters.cycles()),
                    layer.macs == 0 ? "" : fmt::format("{:.1f}%", 100 * cost.utilisation),
                    byte_size(double(cost.dram_bytes)), std::string(cost.bound)});
  }
  return rows;
}

std::string layer_table(const Profile& profile) {
  constexpr size_t kWidestColumn = 36;
  std::vector<LayerRow> rows = layer_rows(profile, critical_path(profile));
  std::array<size_t, std::tuple_size_v<LayerRow>> widths{};
  for (LayerRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      row[column] = last_part(row[column], kWidestColumn);
      widths[column] = std::max(widths[column], row[column].size());
    }
  }
  std::string text;
  for (const LayerRow& row : rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const bool is_number = column >= 2 && column + 1 < row.size();
      text += is_number ? fmt::format("{:>{}}  ", row[column], widths[column])
                        : fmt::format("{:{}}  ", row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace vtakit
