#include "tuning/schedules.hpp"

#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// Tile sizes up to `most`, rising by about `ratio`. Of each rung it takes the size that cuts
// `extent` most evenly.
std::vector<int64_t> tile_sizes(int64_t extent, int64_t most, double ratio) {
  std::vector<int64_t> sizes;
  const auto waste = [&](int64_t size) { return ceil_div(extent, size) * size - extent; };
  most = std::min(most, extent);
  for (int64_t low = 1, high = 1; low <= most; low = high + 1) {
    high = std::min(most, std::max(low, int64_t(double(low) * ratio)));
    int64_t best = 0;
    for (int64_t size = low; size <= high; ++size) {
      const bool is_tight = ceil_div(extent, ceil_div(extent, size)) == size;
      if (is_tight && (best == 0 || waste(size) <= waste(best))) best = size;
    }
    if (best != 0) sizes.push_back(best);
  }
  return sizes;
}

// Tiles of some axes, innermost first, in which an axis grows only once those inside it are whole.
// Each is larger than the one before.
template <size_t N>
std::vector<std::array<int64_t, N>> ladder(const std::array<int64_t, N>& extents, int64_t most,
                                           double ratio) {
  std::array<int64_t, N> tile;
  tile.fill(1);
  std::vector<std::array<int64_t, N>> tiles{tile};
  for (size_t axis = 0; axis < N; most /= extents[axis++]) {
    for (const int64_t size : tile_sizes(extents[axis], most, ratio)) {
      tile[axis] = size;
      if (size > 1) tiles.push_back(tile);
    }
    if (tile[axis] != extents[axis]) break;
  }
  return tiles;
}

// Width, height, depth and rows. Beside the ladder's there are tiles of part of several lines,
// which have less of a halo.
std::vector<std::array<int64_t, 4>> pixel_tiles(const Contraction& problem, int64_t most) {
  const int64_t width = problem.axes[2].outputs;
  const int64_t height = problem.axes[1].outputs;
  auto tiles = ladder<4>({width, height, problem.axes[0].outputs, problem.rows}, most, 1.15);
  for (const int64_t part : tile_sizes(width, std::min(most, width - 1), 1.6)) {
    if (part < 6 && width > 6) continue;
    for (const int64_t lines : tile_sizes(height, most / part, 1.3)) {
      if (lines > 1 && 4 * lines >= part) tiles.push_back({part, lines, 1, 1});
    }
  }
  // Large tiles tend to be better, and a good one that comes early saves work on the rest.
  std::ranges::stable_sort(tiles, std::greater(),
                           [](const auto& tile) { return volume(extents_of(tile)); });
  return tiles;
}

// Each loop order, with double buffers where they fit; and with an operand kept for its next use.
template <class Visit>
void for_each_buffering(const Contraction& problem, const Room& room, Schedule schedule,
                        const Tiling& tiling, Visit visit) {
  const int64_t steps = count_tiles(problem.reduction_extents(), tiling.reduction);
  const int64_t tiles = count_tiles(problem.output_extents(), tiling.output);
  const int64_t column_tiles = ceil_div(problem.columns, schedule.columns);
  const int64_t pixel_tiles = tiles / column_tiles / ceil_div(problem.groups, schedule.groups);
  schedule.sum_slots = std::min<int64_t>(
      {2, tiles, (room.accumulators - tiling.shared_accumulators) / tiling.sum_slot});

  const auto slot_counts = [&](int64_t fit, int64_t to_keep, int64_t uses) {
    const int64_t usual = std::min<int64_t>(fit, 2);
    return std::array{usual, uses > 1 && usual < to_keep && to_keep <= fit ? to_keep : 0};
  };
  for (const bool columns_outside : {false, true}) {
    if (columns_outside && (column_tiles == 1 || pixel_tiles == 1)) break;
    schedule.columns_outside = columns_outside;
    for (const int64_t inputs :
         slot_counts((room.inputs - tiling.shared_inputs) / tiling.input_slot,
                     steps * (columns_outside ? pixel_tiles : 1), column_tiles)) {
      for (const int64_t weights :
           slot_counts(room.weights / tiling.weight_slot,
                       steps * (columns_outside ? 1 : column_tiles), pixel_tiles)) {
        schedule.input_slots = inputs;
        schedule.weight_slots = weights;
        if (inputs != 0 && weights != 0) visit(schedule, tiling);
      }
    }
  }
}

}  // namespace

void for_each_schedule(const Contraction& contraction, const Hardware& hardware,
                       const std::function<void(const Schedule&, const Tiling&)>& visit) {
  const Room room(contraction, hardware);
  require_room(contraction, hardware);

  const auto& [deep, high, wide] = contraction.axes;
  int64_t longest_step = room.weights;
  if (contraction.sums() > 1) {
    const int64_t fit =
        Summation::kProductsBetweenCarries / contraction.products_per_tap(hardware.config());
    if (fit == 0) refuse("the upscaling is too great for exact sums");
    longest_step = std::min(longest_step, fit);
  }
  const auto channels = ladder<2>({contraction.columns, contraction.groups}, room.weights, 1.25);
  const auto reductions =
      ladder<4>({wide.taps, high.taps, deep.taps, contraction.depth}, longest_step, 1.5);
  const int64_t whole_kernel = wide.taps * high.taps * deep.taps;

  for (const auto& pixels : pixel_tiles(contraction, room.accumulators)) {
    for (const auto& [columns, groups] : channels) {
      Schedule schedule{groups, pixels[3], columns, 1, {pixels[2], pixels[1], pixels[0]}};
      if (!room.holds({contraction, schedule})) break;
      // Short steps are all overhead, so only the longest few that fit are tried.
      int64_t longest = 0;
      for (auto step = reductions.rbegin(); step != reductions.rend(); ++step) {
        schedule.taps = {(*step)[2], (*step)[1], (*step)[0]};
        schedule.depth = (*step)[3];
        const Tiling tiling(contraction, schedule);
        if (!room.holds(tiling)) continue;
        const int64_t length = volume(tiling.reduction);
        longest = std::max(longest, length);
        if (length * (length < whole_kernel ? 4 : 32) < longest) break;
        for_each_buffering(contraction, room, schedule, tiling, visit);
      }
    }
  }
}

}  // namespace vtakit::ops
