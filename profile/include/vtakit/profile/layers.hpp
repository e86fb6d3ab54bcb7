#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "vtakit/runtime/critical_path.hpp"

// A run of a network, layer by layer. Layers go by their positions in Profile::layers.

namespace vtakit {

/// The layer of each instruction. Empty if the profile has no layers on the device.
std::vector<size_t> layer_of_each_instruction(const Profile& profile);

/// Layers overlap, so each gets the time from the end of all instructions before it to the end of
/// its own. The spans cover the run without a gap.
struct LayerSpan {
  size_t layer = 0;
  uint64_t begin = 0;
  uint64_t end = 0;
};
std::vector<LayerSpan> layer_spans(const Profile& profile);

struct LayerCost {
  uint64_t cycles = 0;
  /// Its multiply-accumulates, or those executed if fewer, over the most that fit in its cycles.
  double utilisation = 0;
  uint64_t dram_bytes = 0;  ///< Loaded and stored.
  std::string_view bound;   ///< Empty if nothing of it lies on the critical path.
};
std::vector<LayerCost> layer_costs(const Profile& profile, const std::vector<Stretch>& path);

/// Name, operators, cycles, share, utilisation, traffic and bound, as text. The headings come
/// first.
using LayerRow = std::array<std::string, 7>;
std::vector<LayerRow> layer_rows(const Profile& profile, const std::vector<Stretch>& path);
/// Those rows for a terminal, in lines that each end in a newline.
std::string layer_table(const Profile& profile);

}  // namespace vtakit
