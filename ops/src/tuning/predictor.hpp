#pragma once

#include <cmath>
#include <map>

#include "codegen/contraction.hpp"

namespace vtakit::ops {

/// What a schedule is expected to cost. Its parts are in cycles, over the whole run.
struct Forecast {
  /// Loads or stores: the time that their data takes, and how many instructions wait for memory.
  struct Traffic {
    double beats = 0;
    double bursts = 0;
    double instructions = 0;
  };

  double cycles = 0;
  double multiplying = 0;
  double epilogue = 0;
  double instructions = 0;
  double micro_op_loads = 0;
  double tiles = 0;
  double steps = 0;
  Traffic input;
  Traffic weights;
  Traffic output;
  Traffic operands;  ///< Of the epilogue.
};

/// The cycle model's rules in closed form: a fraction of a microsecond for a schedule, where
/// writing its program and timing that takes a millisecond.
class Predictor {
 public:
  Predictor(const Contraction& contraction, const Design& design);

  /// Stops early, with only a lower bound, once that is past `limit`.
  Forecast operator()(const Schedule& schedule, const Tiling& tiling, double limit = INFINITY);

 private:
  // Totals along one axis, over every tile of outputs and of taps.
  struct AxisTotals {
    double steps = 0;    // Pairs of tiles that meet at all.
    double inputs = 0;   // Loaded.
    double classes = 0;  // Of meetings that share an instruction.
    double meetings = 0;
    double work = 0;
    double pairs = 0;  // The work, with each meeting's halved and rounded up.
  };

  // How often things happen under a schedule.
  struct Counts {
    double group_tiles;
    double row_tiles;
    double column_tiles;
    double pixel_tiles = 1;  // Of rows and positions.
    double steps_per_tile = 1;
    double gemms_per_step = 1;
    double parts = 1;        // Of a tile.
    double kinds = 1;        // Of tile, each with micro-ops of its own.
    double input_share = 1;  // Of the tiles, which load their input.
    double weight_share = 1;
    std::array<const AxisTotals*, 3> axes{};
    AxisTotals all{1, 1, 1, 1, 1, 1};  // Their product.
  };

  const AxisTotals& totals(size_t axis, int64_t outputs, int64_t taps);
  Counts count(const Schedule& schedule);
  void add_arithmetic(const Schedule& schedule, const Counts& c, Forecast& f) const;
  void add_transfers(const Schedule& schedule, const Tiling& tiling, const Counts& c,
                     Forecast& f) const;
  double overlap(const Schedule& schedule, const Counts& c, const Forecast& f) const;
  double issue_ratio(const Schedule& schedule, const std::array<const AxisTotals*, 3>& axes) const;
  Forecast::Traffic traffic(const Stored& tensor, const Index& tile, const Grid& order,
                            double tiles, double elements, const Grid& scales = {}) const;
  double parameter_cycles(const Schedule& schedule, const Counts& c) const;
  double time(const Forecast::Traffic& traffic, double outstanding) const;

  const Contraction& problem_;
  Design design_;
  double epilogue_cycles_;
  std::map<std::array<int64_t, 3>, AxisTotals> totals_;
};

}  // namespace vtakit::ops
