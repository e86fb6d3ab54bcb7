#include "codegen/contraction.hpp"

#include <algorithm>

namespace vtakit::ops {
namespace {

Index with(Index index, std::initializer_list<size_t> axes, int64_t value) {
  for (const size_t axis : axes) index[axis] = value;
  return index;
}

// A buffer that holds the tiles of one tensor that were loaded last.
class TileCache {
 public:
  TileCache(Emitter& emitter, const Stored& tensor, int64_t base, int64_t slots, int64_t slot_size)
      : emitter_(emitter),
        tensor_(tensor),
        base_(base),
        slot_size_(slot_size),
        held_(size_t(slots)) {}

  int64_t plane_size() const { return slot_size_ / tensor_.planes(); }

  // Where the lowest plane of a box lies on chip.
  Grid fetch(const Grid& from, const Index& count) {
    const Key key{from.base, from.distinct(count)};
    // Tiles are mostly wanted in the order in which they came.
    const auto holds = [&](size_t slot) { return held_[slot] == key; };
    size_t tried = 0;
    for (; tried < held_.size() && !holds(latest_); ++tried) latest_ = (latest_ + 1) % held_.size();
    const bool missing = tried == held_.size();
    if (missing) latest_ = loads_++ % held_.size();
    const Grid chip = from.compact(count, base_ + int64_t(latest_) * slot_size_);
    for (int plane = 0; missing && plane < tensor_.planes(); ++plane) {
      emitter_.load(tensor_.memory, count, chip + plane * plane_size(),
                    from + plane * tensor_.plane_elements);
    }
    held_[latest_] = key;
    return chip;
  }

 private:
  using Key = std::pair<int64_t, Index>;

  Emitter& emitter_;
  const Stored& tensor_;
  int64_t base_;
  int64_t slot_size_;
  std::vector<Key> held_;
  size_t latest_ = 0;
  size_t loads_ = 0;
};

// The outputs of a tile that are alike modulo each axis's period. They lie together in the
// accumulators, so that a transposed convolution's loops are gapless, and pair.
struct Part {
  Index first;
  Index count;
  std::vector<Grid> registers;  // The sums, then the temporaries.
  // For int16: the sums of each plane with the constant, and of the constant with itself.
  std::array<Grid, 2> input_sums;
  std::array<Grid, 2> weight_sums;
  Grid constant_sum;
};

class Generator {
 public:
  Generator(Emitter& emitter, const Hardware& hardware, const Contraction& contraction,
            const Schedule& schedule)
      : emitter_(emitter),
        problem_(contraction),
        schedule_(schedule),
        tiling_(contraction, schedule),
        products_per_tap_(contraction.products_per_tap(hardware.config())),
        order_(contraction.sum_order(hardware.design.core)),
        inputs_(emitter, contraction.input, 0, schedule.input_slots, tiling_.input_slot),
        weights_(emitter, contraction.weights, 0, schedule.weight_slots, tiling_.weight_slot),
        constant_input_{hardware.depth(Memory::Inp) - 1},
        constant_weight_{hardware.depth(Memory::Wgt) - 1},
        free_(schedule.sum_slots * tiling_.sum_slot) {
    for (size_t i = 0; i < 3; ++i) period_[kSpatial + i] = contraction.axes[i].period();
    for (const Stored& word : contraction.words) {
      const int64_t size = volume(word.grid.distinct(tiling_.output));
      words_.emplace_back(emitter, word, std::exchange(free_, free_ + size), 1, size);
    }
  }

  void run() {
    if (is_wide()) {
      emitter_.load(Memory::Inp, Box{}.count, constant_input_, problem_.constants[0].grid);
      emitter_.load(Memory::Wgt, Box{}.count, constant_weight_, problem_.constants[1].grid);
    }
    // The outer loops cut the groups and either the columns or the rest; the inner ones finish.
    const Index extents = problem_.output_extents();
    Index band = schedule_.columns_outside ? extents : tiling_.output;
    band[kGroup] = tiling_.output[kGroup];
    band[kColumn] = (schedule_.columns_outside ? tiling_.output : extents)[kColumn];
    for_each_tile(extents, band, [&](const Box& outer) {
      for_each_tile(outer.count, tiling_.output, [&](Box tile) {
        std::ranges::transform(tile.first, outer.first, tile.first.begin(), std::plus());
        compute(tile);
      });
    });
  }

 private:
  using Runs = std::span<const Axis::Run>;

  bool is_wide() const { return problem_.planes() > 1; }

  void compute(const Box& tile) {
    lay_out(tile);
    for (const Part& part : parts_) {
      for (int i = 0; i < problem_.sums(); ++i) {
        emitter_.reset(part.count, part.registers[size_t(i)]);
      }
    }
    if (is_wide()) reset_offset_sums();
    int64_t products = 0;
    for_each_tile(problem_.reduction_extents(), tiling_.reduction, [&](const Box& step) {
      const int64_t more = volume(step.count) * products_per_tap_;
      if (problem_.sums() > 1 && products + more > Contraction::kProductsBetweenCarries) {
        for (const Part& part : parts_) {
          if (is_wide()) add_offset_sums(part);
          problem_.carry.emit(emitter_, {part.count, part.registers});
        }
        if (is_wide()) reset_offset_sums();
        products = 0;
      }
      products += more;
      accumulate(tile, step);
    });
    for (const Part& part : parts_) finish(part);
  }

  void lay_out(const Box& tile) {
    parts_.clear();
    int64_t sums = tiles_++ % schedule_.sum_slots * tiling_.sum_slot;
    int64_t shared = free_;
    const auto take = [&](int64_t& next, const Index& count,
                          std::initializer_list<size_t> without) {
      const Grid grid = Grid{0, with(order_.stride, without, 0)}.compact(count, next);
      next += volume(with(count, without, 1));
      return grid;
    };
    std::ranges::transform(period_, tile.count, phases_.begin(), std::ranges::min);
    for_each_index(phases_, [&](const Index& phase) {
      Part& part = parts_.emplace_back();
      for (size_t axis = 0; axis < kMaxRank; ++axis) {
        part.first[axis] = tile.first[axis] + phase[axis];
        part.count[axis] = ceil_div(tile.count[axis] - phase[axis], period_[axis]);
      }
      for (int i = 0; i < problem_.registers(); ++i) {
        part.registers.push_back(take(i < problem_.sums() ? sums : shared, part.count, {}));
      }
    });
    offset_sums_ = {shared};
    for (Part& part : std::span(parts_).first(is_wide() ? parts_.size() : 0)) {
      for (Grid& grid : part.input_sums) grid = take(shared, part.count, {kColumn});
      for (Grid& grid : part.weight_sums) grid = take(shared, part.count, {kRow});
      part.constant_sum = take(shared, part.count, {kGroup, kRow, kColumn});
    }
    offset_sums_.count = shared - offset_sums_.first;
  }

  // One step of the reduction. Taps that meet the same outputs share an instruction.
  void accumulate(const Box& tile, const Box& step) {
    Box input = tile;
    Box weights = step;
    Index spacing = extents_of({1});
    std::array<std::vector<Axis::Run>, 3> runs;
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      const Axis& axis = problem_.axes[i];
      runs[i] = axis.runs({tile.first[at], tile.count[at]}, {step.first[at], step.count[at]});
      if (runs[i].empty()) return;
      const Span reach = axis.reach(runs[i]);
      if (problem_.skips_inputs(i, tiling_.reduction[at])) spacing[at] = axis.advance();
      input.first[at] = reach.first;
      input.count[at] = ceil_div(reach.count, spacing[at]);
      for (Axis::Run& run : runs[i]) {
        run = {run.output - tile.first[at], run.count, run.tap - step.first[at],
               (run.input - reach.first) / spacing[at]};
      }
    }
    input.first[kDepth] = step.first[kDepth];
    input.count[kDepth] = step.count[kDepth];
    for (const size_t axis : {kGroup, kColumn}) {
      weights.first[axis] = tile.first[axis];
      weights.count[axis] = tile.count[axis];
    }
    const Grid src =
        inputs_.fetch(problem_.input.grid.from(input.first).every(spacing), input.count);
    const Grid wgt = weights_.fetch(problem_.weights.grid.from(weights.first), weights.count);

    Index advance = extents_of({1});
    for (size_t i = 0; i < 3; ++i) {
      advance[kSpatial + i] = problem_.axes[i].advance() / spacing[kSpatial + i];
    }
    for_each_class(runs[0], [&](Runs deep) {
      for_each_class(runs[1], [&](Runs high) {
        for_each_class(runs[2], [&](Runs wide) {
          multiply({deep, high, wide}, step.count[kDepth], src, advance, wgt);
        });
      });
    });
  }

  template <class Visit>
  static void for_each_class(Runs runs, Visit visit) {
    while (!runs.empty()) {
      const auto end = std::ranges::find_if_not(
          runs, [&](const Axis::Run& run) { return run.has_outputs_of(runs[0]); });
      visit(Runs(runs.begin(), end));
      runs = {end, runs.end()};
    }
  }

  void multiply(const std::array<Runs, 3>& runs, int64_t depth, Grid src, const Index& advance,
                Grid wgt) {
    Index phase{};
    Index first{};
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      phase[at] = runs[i][0].output % period_[at];
      first[at] = runs[i][0].output / period_[at];
    }
    const Part& part = parts_[size_t(Grid::row_major(phases_).from(phase).base)];
    Index count = with(part.count, {kDepth}, depth);
    taps_.assign(1, {});
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      count[at] = runs[i][0].count;
      const size_t before = taps_.size();
      for (size_t tap = 0; tap < before; ++tap) {
        for (const Axis::Run& run : runs[i]) {
          taps_.push_back({0, taps_[tap].src + uint32_t(run.input * src.stride[at]),
                           taps_[tap].wgt + uint32_t(run.tap * wgt.stride[at])});
        }
      }
      taps_.erase(taps_.begin(), taps_.begin() + ptrdiff_t(before));
      wgt.stride[at] = 0;
    }
    src = src.every(advance);

    for (int a = 0; a < problem_.planes(); ++a) {
      for (int b = 0; b < problem_.planes(); ++b) {
        emitter_.gemm(count, part.registers[size_t(a) + size_t(b)].from(first),
                      src + a * inputs_.plane_size(), wgt + b * weights_.plane_size(), taps_);
      }
    }
    if (!is_wide()) return;
    const auto without = [&](uint32_t MicroOp::*index, std::vector<MicroOp> taps) {
      for (MicroOp& tap : taps) tap.*index = 0;
      return taps;
    };
    const auto input_taps = without(&MicroOp::wgt, taps_);
    const auto weight_taps = without(&MicroOp::src, taps_);
    for (int plane = 0; plane < 2; ++plane) {
      emitter_.gemm(with(count, {kColumn}, 1), part.input_sums[size_t(plane)].from(first),
                    src + plane * inputs_.plane_size(), constant_weight_, input_taps);
      emitter_.gemm(with(count, {kRow}, 1), part.weight_sums[size_t(plane)].from(first),
                    constant_input_, wgt + plane * weights_.plane_size(), weight_taps);
    }
    emitter_.gemm(with(count, {kGroup, kRow, kColumn}, 1), part.constant_sum.from(first),
                  constant_input_, constant_weight_, without(&MicroOp::src, input_taps));
  }

  void reset_offset_sums() {
    emitter_.reset(extents_of({offset_sums_.count}), {offset_sums_.first, {1}});
  }

  // The constant is half the offset, so each sum with it counts twice, and its square four times.
  void add_offset_sums(const Part& part) {
    const Index per_row = with(part.count, {kColumn}, 1);
    const Index per_column = with(part.count, {kRow}, 1);
    emitter_.alu(AluOp::Shr, with(per_row, {kGroup, kRow}, 1), part.constant_sum, Immediate{-1});
    emitter_.alu(AluOp::Add, per_column, part.weight_sums[0], part.constant_sum);
    for (size_t plane = 0; plane < 2; ++plane) {
      emitter_.alu(AluOp::Shr, per_row, part.input_sums[plane], Immediate{-1});
      emitter_.alu(AluOp::Shr, per_column, part.weight_sums[plane], Immediate{-1});
      emitter_.alu(AluOp::Add, part.count, part.registers[plane], part.input_sums[plane]);
      emitter_.alu(AluOp::Add, part.count, part.registers[plane], part.weight_sums[plane]);
    }
  }

  void finish(const Part& part) {
    if (is_wide()) add_offset_sums(part);
    const auto in_dram = [&](const Grid& grid) { return grid.from(part.first).every(period_); };
    std::vector<Grid> words;
    words.reserve(words_.size());
    for (size_t i = 0; i < words_.size(); ++i) {
      words.push_back(words_[i].fetch(in_dram(problem_.words[i].grid), part.count));
    }
    const auto store = [&](const Grid& from, int /*output*/, int plane) {
      emitter_.store(part.count, in_dram(problem_.output.plane(plane)), from);
    };
    problem_.epilogue.emit(emitter_, {part.count, part.registers, words, {}, store});
  }

  Emitter& emitter_;
  const Contraction& problem_;
  const Schedule& schedule_;
  Tiling tiling_;
  int64_t products_per_tap_;
  Grid order_;
  Index period_ = extents_of({1});
  TileCache inputs_;
  TileCache weights_;
  std::vector<TileCache> words_;
  Grid constant_input_;
  Grid constant_weight_;
  int64_t free_;  // The first accumulator after the sums and the words.
  int64_t tiles_ = 0;

  // Of the current tile.
  Index phases_{};
  std::vector<Part> parts_;
  Span offset_sums_;
  std::vector<MicroOp> taps_;
};

}  // namespace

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
  return core == Core::Fast ? Grid{0, {6, 4, 5, 3, 2, 1}} : output.grid;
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
  if (contraction.planes() > 1) {
    shared_accumulators +=
        2 * (tile / schedule.columns + tile / schedule.rows) + deep * high * wide;
  }
}

void emit(Emitter& emitter, const Hardware& hardware, const Contraction& contraction,
          const Schedule& schedule) {
  Generator(emitter, hardware, contraction, schedule).run();
}

}  // namespace vtakit::ops
