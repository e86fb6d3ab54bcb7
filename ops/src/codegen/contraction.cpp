#include "codegen/contraction.hpp"

#include <algorithm>

namespace vtakit::ops {

Index ZeroPointSums::extents(Index tile) const {
  for (size_t i = 0; i < zones.size(); ++i) tile[kSpatial + i] = zone_counts[i];
  return words.grid.distinct(tile);
}

int64_t Contraction::products_per_tap(const Config& config) const {
  int64_t products = config.block();
  for (const Axis& axis : axes) products *= ceil_div(axis.phases, axis.input_step);
  return products;
}

Index Contraction::output_extents() const {
  return extents_of({groups, rows, columns, axes[0].outputs, axes[1].outputs, axes[2].outputs});
}

Index Contraction::reduction_extents() const {
  return extents_of({1, 1, 1, axes[0].taps, axes[1].taps, axes[2].taps, depth});
}

// The output's order makes for long stores. The fast core pairs only along an odd stride, so there
// the rows lie inside the columns.
Grid Contraction::sum_order(Core core) const {
  if (core != Core::Fast) return output.grid;
  return Grid::in_order({kGroup, kColumn, kRow, kSpatial, kSpatial + 1, kSpatial + 2});
}

std::vector<Stored*> Contraction::tensors() {
  std::vector<Stored*> all{&input, &weights};
  if (zero_point) all.push_back(&zero_point->words);
  for (Stored& word : words) all.push_back(&word);
  for (Stored& operand : operands) all.push_back(&operand);
  all.push_back(&output);
  return all;
}

Tiling::Tiling(const Contraction& contraction, const Schedule& schedule) {
  const auto& [deep, high, wide] = schedule.outputs;
  const auto& taps = schedule.taps;
  output = extents_of({schedule.groups, schedule.rows, schedule.columns, deep, high, wide});
  reduction = extents_of({1, 1, 1, taps[0], taps[1], taps[2], schedule.depth});
  input = extents_of({schedule.groups, schedule.rows, 1, 1, 1, 1, schedule.depth});
  for (size_t i = 0; i < 3; ++i) {
    const Axis& axis = contraction.axes[i];
    const int64_t reach = axis.widest_reach(schedule.outputs[i], taps[i]);
    input[kSpatial + i] =
        contraction.skips_inputs(i, taps[i]) ? ceil_div(reach, axis.advance()) : reach;
  }
  input = contraction.input.grid.distinct(input);
  weights = with(with(reduction, {kGroup}, schedule.groups), {kColumn}, schedule.columns);
  weights = contraction.weights.grid.distinct(weights);

  const int64_t tile = volume(output);
  input_slot = contraction.planes() * volume(input);
  weight_slot = contraction.planes() * volume(weights);
  sum_slot = contraction.sums() * tile;
  shared_accumulators = contraction.registers() * tile - sum_slot;
  for (const Stored& word : contraction.words) {
    shared_accumulators += volume(word.grid.distinct(output));
  }
  if (contraction.zero_point)
    shared_accumulators += volume(contraction.zero_point->extents(output));
  shared_accumulators += contraction.summation.spare_accumulators(output);
  if (!contraction.operands.empty()) shared_inputs = tile;
}

Room::Room(const Contraction& contraction, const Hardware& hardware)
    : inputs(hardware.depth(Memory::Inp) - (contraction.planes() - 1)),
      weights(hardware.depth(Memory::Wgt) - (contraction.planes() - 1)),
      accumulators(hardware.depth(Memory::Acc) -
                   (contraction.epilogue.multiplies() ? hardware.scratch() : 0)) {}

void require_room(const Contraction& contraction, const Hardware& hardware) {
  const Room room(contraction, hardware);
  const Tiling smallest(contraction, {});
  const auto require = [&](Memory buffer, int64_t needed, int64_t free) {
    hardware.require_room(buffer, needed + hardware.depth(buffer) - free);
  };
  require(Memory::Inp, smallest.input_slot + smallest.shared_inputs, room.inputs);
  require(Memory::Wgt, smallest.weight_slot, room.weights);
  require(Memory::Acc, smallest.sum_slot + smallest.shared_accumulators, room.accumulators);
}

}  // namespace vtakit::ops
