#include "tuning/predictor.hpp"

#include <cmath>

#include "vtakit/isa/timing.hpp"

namespace vtakit::ops {
namespace {

using timing::Issue;
using timing::kReadsInFlight;
using timing::kWritesInFlight;

// From the builder and the contraction.
constexpr double kUopsInOneLoad = 128;
constexpr double kWideGemms = 9;
constexpr double kWideAlus = 12;

double cuts(int64_t extent, int64_t tile) { return double(ceil_div(extent, tile)); }

// Calls visit(Span, weight) for the first tile, the last, and one that stands for the rest.
template <class Visit>
void sample_tiles(int64_t extent, int64_t tile, Visit visit) {
  const int64_t tiles = ceil_div(extent, tile);
  const auto sample = [&](int64_t index, int64_t weight) {
    if (weight > 0) {
      visit(Span{index * tile, std::min(tile, extent - index * tile)}, double(weight));
    }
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
  const int resets =
      contraction.summation.assigns ? 0 : contraction.sums() + 4 * (contraction.planes() - 1);
  epilogue_cycles_ += resets * timing::best_cycles_per_uop(design, Issue::Reset);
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
      const std::vector<Axis::Meeting> meetings = along.meetings(output, tap);
      total.steps += meetings.empty() ? 0 : weight;
      total.inputs += weight * double(ceil_div(along.reach(meetings).count, spacing));
      for (size_t i = 0; i < meetings.size(); ++i) {
        total.classes += i == 0 || !meetings[i].has_outputs_of(meetings[i - 1]) ? weight : 0;
        total.meetings += weight;
        total.work += weight * double(meetings[i].count);
        total.pairs += weight * double(ceil_div(meetings[i].count, 2));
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
  if (!timing::may_pair(design_, Issue::Gemm)) return 1;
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
                                     double tiles, double elements, const Grid& scales) const {
  const Rectangles cut(tile, order.compact(tile, 0), tensor.grid, scales);
  const double element_beats = timing::element_beats(design_, tensor.memory);
  const bool is_in_parts = timing::ports_for(design_, tensor.memory) > 1;
  const double row_beats = is_in_parts ? element_beats : element_beats * double(cut.width);
  const double beats = tensor.planes() * elements * element_beats;
  return {beats, beats / row_beats * std::ceil(row_beats / timing::kBurstBeats),
          tensor.planes() * tiles * double(volume(cut.rest))};
}

double Predictor::time(const Forecast::Traffic& traffic, double outstanding) const {
  const double latency = timing::transfer_overhead(design_);
  const double later_bursts = std::max(traffic.bursts - outstanding * traffic.instructions, 0.0);
  return traffic.instructions * latency +
         std::max(traffic.beats, (later_bursts * latency + traffic.beats) / outstanding);
}

Predictor::Counts Predictor::count(const Schedule& schedule) {
  const Contraction& p = problem_;
  Counts c{.group_tiles = cuts(p.groups, schedule.groups),
           .row_tiles = cuts(p.rows, schedule.rows),
           .column_tiles = cuts(p.columns, schedule.columns)};
  double position_tiles = 1;
  for (size_t i = 0; i < 3; ++i) {
    const Axis& axis = p.axes[i];
    const AxisTotals& one = totals(i, schedule.outputs[i], schedule.taps[i]);
    c.axes[i] = &one;
    c.all = {c.all.steps * one.steps, c.all.inputs * one.inputs, c.all.classes * one.classes,
             c.all.meetings * one.meetings, c.all.work * one.work};
    const double tiles = cuts(axis.outputs, schedule.outputs[i]);
    const bool is_ragged = axis.outputs % schedule.outputs[i] != 0;
    position_tiles *= tiles;
    c.parts *= double(std::min(axis.period(), schedule.outputs[i]));
    c.kinds *= std::min(tiles, axis.taps > 1 ? 3.0 : is_ragged ? 2.0 : 1.0);
  }
  c.pixel_tiles = c.row_tiles * position_tiles;
  c.steps_per_tile = std::max(cuts(p.depth, schedule.depth) * c.all.steps / position_tiles, 1.0);
  c.gemms_per_step = c.all.classes / c.all.steps * (p.planes() > 1 ? kWideGemms : 1);

  // An operand is loaded once if its slots hold every tile until the next use.
  const auto share_loaded = [&](int64_t slots, bool stationary, double others, double uses) {
    return double(slots) >= c.steps_per_tile * (stationary ? 1 : others) ? 1 / uses : 1;
  };
  c.input_share =
      share_loaded(schedule.input_slots, !schedule.columns_outside, c.pixel_tiles, c.column_tiles);
  c.weight_share =
      share_loaded(schedule.weight_slots, schedule.columns_outside, c.column_tiles, c.pixel_tiles);
  return c;
}

void Predictor::add_arithmetic(const Schedule& schedule, const Counts& c, Forecast& f) const {
  const Contraction& p = problem_;
  const bool wide = p.planes() > 1;
  f.tiles = c.group_tiles * c.pixel_tiles * c.column_tiles;
  f.steps = f.tiles * c.steps_per_tile;
  const double products =
      wide ? 4 + 2 * c.column_tiles / double(p.columns) + 2 * c.row_tiles / double(p.rows) : 1;
  f.multiplying = double(p.groups * p.rows * p.columns * p.depth) * c.all.work * products *
                      issue_ratio(schedule, c.axes) +
                  f.steps * c.gemms_per_step * timing::overhead(Issue::Gemm);
  if (p.summation.assigns) f.multiplying += f.tiles * timing::overhead(Issue::Gemm);
  const double alus =
      f.tiles * c.parts * (double(p.epilogue.instructions()) + (wide ? kWideAlus : 0));
  f.epilogue = double(volume(p.output_extents())) * epilogue_cycles_ +
               alus * timing::overhead(Issue::Immediate);
  f.instructions = f.steps * c.gemms_per_step + alus;
}

// The blocks of channels are loaded once if they all fit, or if the tiles take them in turn.
double Predictor::parameter_cycles(const Schedule& schedule, const Counts& c) const {
  if (!problem_.requantisation) return 0;
  const auto records = double(problem_.requantisation->channels.size());
  const bool stay =
      records <= design_.config.table_index() || schedule.columns_outside || c.column_tiles == 1;
  return records * (stay ? 1 : c.pixel_tiles);
}

void Predictor::add_transfers(const Schedule& schedule, const Tiling& tiling, const Counts& c,
                              Forecast& f) const {
  const Contraction& p = problem_;
  const double inputs = double(p.groups * p.rows * p.depth) * c.all.inputs * c.column_tiles;
  const double weights =
      double(p.groups * p.columns * volume(p.reduction_extents())) * c.pixel_tiles;
  const auto outputs = double(volume(p.output_extents()));
  f.input =
      traffic(p.input, tiling.input, p.input.grid, f.steps * c.input_share, inputs * c.input_share);
  f.weights = traffic(p.weights, tiling.weights, p.weights.grid, f.steps * c.weight_share,
                      weights * c.weight_share);
  f.output = traffic(p.output, tiling.output, p.sum_order(design_.core), f.tiles * c.parts, outputs,
                     p.requantisation ? p.requantisation->blocks : Grid{});
  if (p.padding) {  // Each image is a LOAD of its own.
    const Index& tile = tiling.input;
    f.input.instructions =
        f.steps * c.input_share * double(volume(with(tile, {kSpatial + 1, kSpatial + 2}, 1)));
  }
  for (const Stored& operand : p.operands) {
    const Forecast::Traffic one =
        traffic(operand, tiling.output, operand.grid, f.tiles * c.parts, outputs);
    f.operands = {f.operands.beats + one.beats, f.operands.bursts + one.bursts,
                  f.operands.instructions + one.instructions};
  }
  f.epilogue += parameter_cycles(schedule, c);
  if (p.axes[2].period() > 1) {  // A row at a time, and an element a burst.
    f.output.bursts = p.output.planes() * outputs;
    f.output.instructions = f.output.bursts / cuts(schedule.outputs[2], p.axes[2].period());
  }
  f.instructions += f.input.instructions + f.weights.instructions + f.output.instructions;

  for (const Stored& word : p.words) {
    const Index tile = word.grid.distinct(tiling.output);
    const bool stays = volume(tile) == tile[kGroup] * tile[kColumn] &&
                       (schedule.columns_outside || c.column_tiles == 1);
    const double loads = stays ? c.group_tiles * c.column_tiles : f.tiles;
    f.epilogue +=
        time(traffic(word, tile, word.grid, loads, loads * double(volume(tile))), kReadsInFlight);
  }

  // Every combination of slots needs its own micro-ops, which stay on chip if they all fit.
  Index nest = tiling.output;
  nest[kDepth] = schedule.depth;
  const double step_uops =
      unrolled(nest) * c.all.meetings / c.all.steps / c.parts * (p.planes() > 1 ? 5 : 1);
  const auto slots =
      double(std::lcm(schedule.input_slots, schedule.weight_slots) * schedule.sum_slots);
  const double combinations = std::min(f.steps, slots * c.kinds);
  const bool uops_stay = combinations * step_uops <= design_.config.depth(Memory::Uop);
  const double uops = (uops_stay ? combinations : f.steps) * step_uops;
  const double uop_loads = std::ceil(uops / std::max(kUopsInOneLoad, step_uops / c.gemms_per_step));
  f.micro_op_loads = uops + uop_loads * timing::transfer_overhead(design_);
}

// The three modules side by side: the time of a tile, for each set of operands that it may load.
double Predictor::overlap(const Schedule& schedule, const Counts& c, const Forecast& f) const {
  const double load_input = time(f.input, kReadsInFlight) / (f.steps * c.input_share);
  const double load_weights = time(f.weights, kReadsInFlight) / (f.steps * c.weight_share);
  const double fetch = timing::shares_read_port(design_)
                           ? f.instructions * timing::instruction_beats(design_) / f.steps
                           : 0;
  const double multiply = (f.multiplying + f.micro_op_loads) / f.steps;
  const double requantising =
      problem_.requantisation ? f.output.instructions * timing::kRequantiserLatency : 0;
  const double store = (time(f.output, kWritesInFlight) + requantising) / f.tiles;
  const double load_operands = time(f.operands, kReadsInFlight) / f.tiles;
  const double last_store = store / problem_.output.planes();  // The others hold up the epilogue.
  const double finish = f.epilogue / f.tiles + store - last_store;

  const auto tile_time = [&, n = c.steps_per_tile](double input, double weights, bool is_first) {
    const double load = input + weights + fetch;
    const double waits =
        (schedule.input_slots == 1 ? input : 0) + (schedule.weight_slots == 1 ? weights : 0);
    const double step = std::max(multiply + waits, load);
    if (is_first) return load + (n - 1) * step + multiply + finish;
    // With double buffers, two steps' operands arrive during the epilogue before.
    const double early = std::min(n, waits > 0 ? 1.0 : 2.0);
    const double busy = (n - early) * step + early * multiply + finish;
    return std::max({busy + (schedule.sum_slots == 1 ? last_store : 0), n * step,
                     n * load + load_operands, store});
  };
  double cycles = 3.0 * design_.memory_latency + tile_time(load_input, load_weights, true) -
                  tile_time(load_input, load_weights, false) + last_store;
  for (const auto& [input, input_share] :
       {std::pair(load_input, c.input_share), {0, 1 - c.input_share}}) {
    for (const auto& [weights, weight_share] :
         {std::pair(load_weights, c.weight_share), {0, 1 - c.weight_share}}) {
      cycles += f.tiles * input_share * weight_share * tile_time(input, weights, false);
    }
  }
  return cycles;
}

Forecast Predictor::operator()(const Schedule& schedule, const Tiling& tiling, double limit) {
  const Counts counts = count(schedule);
  Forecast forecast;
  add_arithmetic(schedule, counts, forecast);
  forecast.cycles = forecast.multiplying + forecast.epilogue;
  if (forecast.cycles > limit) return forecast;
  add_transfers(schedule, tiling, counts, forecast);
  forecast.cycles = overlap(schedule, counts, forecast);
  return forecast;
}

}  // namespace vtakit::ops
