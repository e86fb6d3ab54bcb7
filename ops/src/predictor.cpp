#include "predictor.hpp"

#include <cmath>

namespace vtakit::ops {
namespace {

// From docs/core.md.
constexpr double kGemmOverhead = 10;
constexpr double kAluOverhead = 7;
constexpr double kTransferOverhead = 5;
constexpr double kBurstBeats = 16;
constexpr double kReadsInFlight = 8;
constexpr double kWritesInFlight = 16;
constexpr double kUopsInOneLoad = 128;

// Calls visit(Span, weight) for the first tile, the last, and one that stands for the rest.
template <class Visit>
void sample_tiles(int64_t extent, int64_t tile, Visit visit) {
  const int64_t tiles = ceil_div(extent, tile);
  const auto sample = [&](int64_t index, int64_t weight) {
    if (weight > 0)
      visit(Span{index * tile, std::min(tile, extent - index * tile)}, double(weight));
  };
  sample(0, 1);
  sample(tiles / 2, tiles - 2);
  sample(tiles - 1, std::min<int64_t>(tiles - 1, 1));
}

// The micro-ops of a step's kernels: what is left once the two longest axes have become loops.
double unrolled(Index tile) {
  for (int loop = 0; loop < 2; ++loop) *std::ranges::max_element(tile) = 1;
  return double(volume(tile));
}

}  // namespace

Predictor::Predictor(const Contraction& contraction, const Design& design)
    : problem_(contraction),
      design_(design),
      epilogue_cycles_(contraction.epilogue.cycles(design)) {
  // The resets, and for int16 the four sums with the offset.
  epilogue_cycles_ +=
      double(contraction.sums() + 4 * (contraction.planes() - 1)) / design.issue_width();
}

const Predictor::AxisTotals& Predictor::totals(size_t axis, int64_t outputs, int64_t taps) {
  const auto [found, is_new] = totals_.try_emplace({int64_t(axis), outputs, taps});
  AxisTotals& total = found->second;
  if (!is_new) return total;
  const Axis& along = problem_.axes[axis];
  const int64_t spacing = problem_.skips_inputs(axis, taps) ? along.advance() : 1;
  sample_tiles(along.outputs, outputs, [&](Span output, double output_weight) {
    sample_tiles(along.taps, taps, [&](Span tap, double tap_weight) {
      const double weight = output_weight * tap_weight;
      const std::vector<Axis::Run> runs = along.runs(output, tap);
      total.steps += runs.empty() ? 0 : weight;
      total.inputs += weight * double(ceil_div(along.reach(runs).count, spacing));
      for (size_t i = 0; i < runs.size(); ++i) {
        const bool starts_class =
            i == 0 || runs[i].output != runs[i - 1].output || runs[i].count != runs[i - 1].count;
        total.classes += starts_class ? weight : 0;
        total.runs += weight;
        total.work += weight * double(runs[i].count);
        total.pairs += weight * double(ceil_div(runs[i].count, 2));
      }
    });
  });
  if (total.steps == 0) total = {1, 1, 1, 1, 1, 1};  // The samples met only padding.
  return total;
}

// Issue cycles for each micro-op. The fast core pairs along the innermost axis that shares weights,
// and if that one's extent is odd, its last slice along the next.
double Predictor::issue_ratio(const Schedule& schedule,
                              const std::array<const AxisTotals*, 3>& axes) const {
  if (design_.core != Core::Fast) return 1;
  double waste = 1;
  for (size_t i = axes.size(); i-- > 0;) {
    waste *= 2 * axes[i]->pairs / axes[i]->work - 1;
    if (ceil_div(schedule.outputs[i], problem_.axes[i].period()) % 2 == 0) return (1 + waste) / 2;
  }
  const int64_t whole_tiles = problem_.rows / schedule.rows;
  const int64_t odd_tiles = whole_tiles * (schedule.rows % 2) + problem_.rows % schedule.rows % 2;
  return (1 + waste * double(odd_tiles) / double(problem_.rows)) / 2;
}

Forecast::Traffic Predictor::traffic(const Stored& tensor, const Index& tile, const Grid& order,
                                     double tiles, double elements) const {
  const Rectangles cut(tile, order, tensor.grid);
  const bool two_ports = tensor.memory == Memory::Wgt && design_.core == Core::Fast;
  const double bytes = design_.config.element_bytes(tensor.memory) / (two_ports ? 2.0 : 1.0);
  const double element_beats = std::max(bytes * 8 / design_.bus_bits, 1.0);
  const double row_beats = two_ports ? element_beats : element_beats * double(cut.width);
  const double beats = tensor.planes() * elements * element_beats;
  return {beats, beats / row_beats * std::ceil(row_beats / kBurstBeats),
          tensor.planes() * tiles * double(volume(cut.rest))};
}

double Predictor::time(const Forecast::Traffic& traffic, double outstanding) const {
  const double latency = design_.memory_latency + kTransferOverhead;
  const double later_bursts = std::max(traffic.bursts - outstanding * traffic.instructions, 0.0);
  return traffic.instructions * latency +
         std::max(traffic.beats, (later_bursts * latency + traffic.beats) / outstanding);
}

Forecast Predictor::operator()(const Schedule& schedule, const Tiling& tiling, double limit) {
  const Contraction& p = problem_;
  const auto cuts = [](int64_t extent, int64_t tile) { return double(ceil_div(extent, tile)); };
  const double group_tiles = cuts(p.groups, schedule.groups);
  const double column_tiles = cuts(p.columns, schedule.columns);
  const double depth_tiles = cuts(p.depth, schedule.depth);
  const double row_tiles = cuts(p.rows, schedule.rows);

  AxisTotals all{1, 1, 1, 1, 1, 1};
  std::array<const AxisTotals*, 3> axes{};
  double position_tiles = 1;
  double parts = 1;
  double borders = 1;  // Kinds of tile, each with micro-ops of its own.
  for (size_t i = 0; i < 3; ++i) {
    const AxisTotals& one = *(axes[i] = &totals(i, schedule.outputs[i], schedule.taps[i]));
    all = {all.steps * one.steps, all.inputs * one.inputs, all.classes * one.classes,
           all.runs * one.runs, all.work * one.work};
    position_tiles *= cuts(p.axes[i].outputs, schedule.outputs[i]);
    parts *= double(std::min(p.axes[i].period(), schedule.outputs[i]));
    const bool is_plain = p.axes[i].taps == 1 && p.axes[i].outputs % schedule.outputs[i] == 0;
    borders *= is_plain ? 1
                        : std::min(cuts(p.axes[i].outputs, schedule.outputs[i]),
                                   p.axes[i].taps == 1 ? 2.0 : 3.0);
  }
  const double pixel_tiles = row_tiles * position_tiles;
  const double steps_per_tile = std::max(depth_tiles * all.steps / position_tiles, 1.0);

  Forecast f;
  f.tiles = group_tiles * pixel_tiles * column_tiles;
  f.steps = f.tiles * steps_per_tile;
  const bool wide = p.planes() > 1;
  const double products =
      wide ? 4 + 2 * column_tiles / double(p.columns) + 2 * row_tiles / double(p.rows) : 1;
  const double gemms = f.steps * all.classes / all.steps * (wide ? 9 : 1);
  f.multiplying = double(p.groups * p.rows * p.columns * p.depth) * all.work * products *
                  issue_ratio(schedule, axes);

  const auto outputs = double(volume(p.output_extents()));
  const double alus = f.tiles * parts * double(p.epilogue.instructions() + (wide ? 12 : 0));
  f.epilogue = outputs * epilogue_cycles_ + alus * kAluOverhead;
  f.cycles = f.multiplying + gemms * kGemmOverhead + f.epilogue;
  if (f.cycles > limit) return f;

  // An operand is loaded once if its slots hold every tile until the next use.
  const auto share_loaded = [&](int64_t slots, bool stationary, double others, double uses) {
    return double(slots) >= steps_per_tile * (stationary ? 1 : others) ? 1 / uses : 1;
  };
  const double input_share =
      share_loaded(schedule.input_slots, !schedule.columns_outside, pixel_tiles, column_tiles);
  const double weight_share =
      share_loaded(schedule.weight_slots, schedule.columns_outside, column_tiles, pixel_tiles);

  const Index weight_extents = p.reduction_extents();
  f.input = traffic(p.input, tiling.input, p.input.grid, f.steps * input_share,
                    double(p.groups * p.rows * p.depth) * all.inputs * column_tiles * input_share);
  f.weights =
      traffic(p.weights, tiling.weights, p.weights.grid, f.steps * weight_share,
              double(p.groups * p.columns * volume(weight_extents)) * pixel_tiles * weight_share);
  f.output = traffic(p.output, tiling.output, p.sum_order(design_.core), f.tiles * parts, outputs);
  if (p.axes[2].period() > 1) {  // A row at a time, and an element a burst.
    f.output.bursts = p.output.planes() * outputs;
    f.output.instructions = f.output.bursts / cuts(schedule.outputs[2], p.axes[2].period());
  }

  f.instructions =
      gemms + alus + f.input.instructions + f.weights.instructions + f.output.instructions;

  for (const Stored& word : p.words) {
    const Index tile = word.grid.distinct(tiling.output);
    const bool stays = volume(tile) == tile[kGroup] * tile[kColumn] &&
                       (schedule.columns_outside || column_tiles == 1);
    const double loads = stays ? group_tiles * column_tiles : f.tiles;
    f.epilogue +=
        time(traffic(word, tile, word.grid, loads, loads * double(volume(tile))), kReadsInFlight);
  }

  // Every combination of slots needs its own micro-ops, which stay on chip if they all fit.
  Index nest = tiling.output;
  nest[kDepth] = schedule.depth;
  const double step_uops = unrolled(nest) * all.runs / all.steps / parts * (wide ? 5 : 1);
  const auto slots = double(std::lcm(schedule.input_slots, schedule.weight_slots));
  const double combinations = std::min(f.steps, slots * double(schedule.sum_slots) * borders);
  const bool uops_stay = combinations * step_uops <= design_.config.depth(Memory::Uop);
  const double uops = (uops_stay ? combinations : f.steps) * step_uops;
  f.micro_op_loads =
      uops + std::ceil(uops / std::max(kUopsInOneLoad, step_uops * f.steps / gemms)) *
                 (design_.memory_latency + kTransferOverhead);

  // One step's loads and multiplies, and one tile's epilogue and stores.
  const double load_input = time(f.input, kReadsInFlight) / (f.steps * input_share);
  const double load_weights = time(f.weights, kReadsInFlight) / (f.steps * weight_share);
  const double multiply = (f.multiplying + gemms * kGemmOverhead + f.micro_op_loads) / f.steps;
  const double store = time(f.output, kWritesInFlight) / f.tiles;
  const double last_store = store / p.output.planes();  // The others hold up the epilogue.
  const double finish = f.epilogue / f.tiles + store - last_store;
  const double fetch =
      design_.core == Core::Fast ? 0 : f.instructions * 128 / design_.bus_bits / f.steps;

  const double n = steps_per_tile;
  const auto tile_time = [&](bool loads_input, bool loads_weights, bool is_first) {
    const double input = loads_input ? load_input : 0;
    const double weights = loads_weights ? load_weights : 0;
    const double load = input + weights + fetch;
    const double waits =
        (schedule.input_slots == 1 ? input : 0) + (schedule.weight_slots == 1 ? weights : 0);
    const double step = std::max(multiply + waits, load);
    if (is_first) return load + (n - 1) * step + multiply + finish;
    // Two steps' operands can arrive during the epilogue before.
    const double early = std::min(n, waits > 0 ? 1.0 : 2.0);
    const double busy =
        (n - early) * step + early * multiply + finish + (schedule.sum_slots == 1 ? last_store : 0);
    return std::max({busy, n * step, store});
  };
  f.cycles = 3.0 * design_.memory_latency + tile_time(true, true, true) -
             tile_time(true, true, false) + last_store;
  for (const bool input : {true, false}) {
    for (const bool weights : {true, false}) {
      const double share =
          (input ? input_share : 1 - input_share) * (weights ? weight_share : 1 - weight_share);
      if (share > 0) f.cycles += share * f.tiles * tile_time(input, weights, false);
    }
  }
  return f;
}

}  // namespace vtakit::ops
