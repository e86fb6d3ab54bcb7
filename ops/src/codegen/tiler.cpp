// The loop nest of a contraction: which tiles are loaded, multiplied and stored, and in which
// order.

#include <algorithm>

#include "codegen/contraction.hpp"
#include "codegen/plane_feeder.hpp"
#include "codegen/tile_cache.hpp"

namespace vtakit::ops {
namespace {

using Meetings = std::span<const Axis::Meeting>;

// The stretches of sorted meetings that have the same outputs. The one with the most comes first,
// since it may begin every sum.
std::vector<Meetings> classes_of(Meetings meetings) {
  std::vector<Meetings> classes;
  while (!meetings.empty()) {
    const auto end = std::ranges::find_if_not(
        meetings, [&](const Axis::Meeting& other) { return other.has_outputs_of(meetings[0]); });
    classes.emplace_back(meetings.begin(), end);
    meetings = {end, meetings.end()};
  }
  const auto outputs = [](Meetings some) { return some[0].count; };
  std::ranges::iter_swap(classes.begin(), std::ranges::max_element(classes, {}, outputs));
  return classes;
}

// Neighbouring outputs of a box that lie in one zone.
struct ZoneSpan {
  Span outputs;
  int64_t zone = 0;
};

std::vector<ZoneSpan> zone_spans(const std::vector<int64_t>& zones, Span outputs, int64_t period) {
  std::vector<ZoneSpan> spans;
  for (int64_t i = 0; i < outputs.count; ++i) {
    const int64_t zone = zones[size_t(outputs.first + i * period)];
    if (spans.empty() || spans.back().zone != zone) spans.push_back({{i, 0}, zone});
    ++spans.back().outputs.count;
  }
  return spans;
}

class Tiler {
 public:
  Tiler(Emitter& emitter, const Contraction& contraction, const Schedule& schedule,
        bool keeps_weights)
      : emitter_(emitter),
        problem_(contraction),
        schedule_(schedule),
        tiling_(contraction, schedule),
        order_(contraction.sum_order(emitter.hardware().design.core)),
        wants_weights_first_(emitter.size() != 0),
        inputs_(emitter, contraction.input, 0, schedule.input_slots, tiling_.input_slot),
        weights_(emitter, contraction.weights, 0, schedule.weight_slots, tiling_.weight_slot),
        feeder_(emitter, {.first_input = schedule.input_slots * tiling_.input_slot,
                          .first_weight = Room(contraction, emitter.hardware()).weights - 1}),
        summer_(emitter, contraction.summation),
        writer_(emitter, contraction.requantisation),
        first_temporary_(schedule.sum_slots * tiling_.sum_slot) {
    for (size_t i = 0; i < 3; ++i) period_[kSpatial + i] = contraction.axes[i].period();
    const auto cache_for = [&](const Stored& words, const Index& tile) {
      const int64_t size = volume(words.grid.distinct(tile));
      return TileCache(emitter, words, std::exchange(first_temporary_, first_temporary_ + size), 1,
                       size);
    };
    for (const Stored& words : contraction.words)
      words_.push_back(cache_for(words, tiling_.output));
    if (const auto& zero_point = contraction.zero_point) {
      zero_point_words_.emplace(cache_for(zero_point->words, zero_point->extents(tiling_.output)));
    }
    if (!wants_weights_first_) return;
    inputs_.start_clear_of_last_load();
    if (!keeps_weights) weights_.start_clear_of_last_load();
  }

  // The outer loops cut the groups and either the columns or the rest; the inner ones finish.
  void run() {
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
  void compute(const Box& tile) {
    const int64_t first_spare = lay_out(tile);
    summer_.begin_tile(boxes_, order_, first_spare);
    const int64_t products_per_tap = problem_.products_per_tap(emitter_.hardware().config());
    for_each_tile(problem_.reduction_extents(), tiling_.reduction, [&](const Box& step) {
      summer_.make_room(volume(step.count) * products_per_tap);
      accumulate(tile, step);
    });
    for (size_t i = 0; i < boxes_.size(); ++i) {
      summer_.finish(i);
      if (problem_.zero_point) add_zero_point(boxes_[i], *problem_.zero_point);
      finish(boxes_[i]);
    }
  }

  // Gives a box of its own to the outputs that are alike modulo each axis's period, so that a
  // transposed convolution's loops are gapless, and pair. With a period of 2, outputs 0 to 4 lie as
  // 0, 2, 4 and then 1, 3. Returns the first accumulator that is still free.
  int64_t lay_out(const Box& tile) {
    boxes_.clear();
    int64_t next_sum = tiles_++ % schedule_.sum_slots * tiling_.sum_slot;
    int64_t next_temporary = first_temporary_;
    std::ranges::transform(period_, tile.count, phases_.begin(), std::ranges::min);
    for_each_index(phases_, [&](const Index& phase) {
      OutputBox& box = boxes_.emplace_back();
      for (size_t axis = 0; axis < kMaxRank; ++axis) {
        box.first[axis] = tile.first[axis] + phase[axis];
        box.count[axis] = ceil_div(tile.count[axis] - phase[axis], period_[axis]);
      }
      for (int i = 0; i < problem_.registers(); ++i) {
        int64_t& next = i < problem_.sums() ? next_sum : next_temporary;
        box.registers.push_back(order_.compact(box.count, next));
        next += volume(box.count);
      }
    });
    return next_temporary;
  }

  // One step of the reduction. Taps that meet the same outputs share an instruction.
  void accumulate(const Box& tile, const Box& step) {
    Box input = tile;
    Box weights = step;
    Index spacing = kOneElement;  // Between the inputs that are loaded.
    Index advance = kOneElement;  // Among those, from one output's to the next's.
    std::array<std::vector<Axis::Meeting>, 3> meetings;
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      const Axis& axis = problem_.axes[i];
      meetings[i] =
          axis.meetings({tile.first[at], tile.count[at]}, {step.first[at], step.count[at]});
      if (meetings[i].empty()) return;
      const Span reach = axis.reach(meetings[i]);
      (problem_.skips_inputs(i, tiling_.reduction[at]) ? spacing : advance)[at] = axis.advance();
      input.first[at] = reach.first;
      input.count[at] = ceil_div(reach.count, spacing[at]);
      for (Axis::Meeting& meeting : meetings[i]) {  // From here on they count within the tiles.
        meeting.output -= tile.first[at];
        meeting.tap -= step.first[at];
        meeting.input = (meeting.input - reach.first) / spacing[at];
      }
    }
    input.first[kDepth] = step.first[kDepth];
    input.count[kDepth] = step.count[kDepth];
    for (const size_t axis : {kGroup, kColumn}) {
      weights.first[axis] = tile.first[axis];
      weights.count[axis] = tile.count[axis];
    }

    const auto fetch_weights = [&] {
      return weights_.fetch(problem_.weights.grid.from(weights.first), weights.count);
    };
    // The first input may have to wait for the work before, and the weights need not.
    if (std::exchange(wants_weights_first_, false)) fetch_weights();
    const Grid src = fetch_input(input, spacing);
    const Grid wgt = fetch_weights();
    const std::array classes{classes_of(meetings[0]), classes_of(meetings[1]),
                             classes_of(meetings[2])};
    for (const Meetings deep : classes[0]) {
      for (const Meetings high : classes[1]) {
        for (const Meetings wide : classes[2]) {
          multiply({deep, high, wide}, step.count[kDepth], src, advance, wgt);
        }
      }
    }
  }

  Grid fetch_input(Box box, const Index& spacing) {
    Frame frame{.row_axis = kSpatial + 1};
    if (const std::optional<LoadedPadding>& padding = problem_.padding) {
      // Leaves the box's first index among the real inputs, and gives its padding on both sides.
      const auto cut = [&](size_t axis, Span real) {
        const int64_t first = box.first[axis] - real.first;
        const int64_t count = box.count[axis];
        box.first[axis] = std::clamp<int64_t>(first, 0, real.count - 1);
        return std::pair(uint32_t(std::clamp<int64_t>(-first, 0, count)),
                         uint32_t(std::clamp<int64_t>(first + count - real.count, 0, count)));
      };
      std::tie(frame.pad.top, frame.pad.bottom) = cut(kSpatial + 1, padding->real[0]);
      std::tie(frame.pad.left, frame.pad.right) = cut(kSpatial + 2, padding->real[1]);
      frame.fill = padding->fill;
    }
    return inputs_.fetch(problem_.input.grid.from(box.first).every(spacing), box.count, frame);
  }

  void multiply(const std::array<Meetings, 3>& meetings, int64_t depth, const Grid& src,
                const Index& advance, Grid wgt) {
    Index phase{};
    Index first{};
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      phase[at] = meetings[i][0].output % period_[at];
      first[at] = meetings[i][0].output / period_[at];
    }
    const auto box = size_t(Grid::row_major(phases_).from(phase).base);
    Index count = with(boxes_[box].count, {kDepth}, depth);
    taps_.assign(1, {});
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      count[at] = meetings[i][0].count;
      const size_t before = taps_.size();
      for (size_t tap = 0; tap < before; ++tap) {
        for (const Axis::Meeting& meeting : meetings[i]) {
          taps_.push_back({.src = taps_[tap].src + uint32_t(meeting.input * src.stride[at]),
                           .wgt = taps_[tap].wgt + uint32_t(meeting.tap * wgt.stride[at])});
        }
      }
      taps_.erase(taps_.begin(), taps_.begin() + ptrdiff_t(before));
      wgt.stride[at] = 0;
    }
    summer_.multiply(box, first, count, {src.every(advance), inputs_.plane_size()},
                     {wgt, weights_.plane_size()}, taps_);
  }

  void add_zero_point(const OutputBox& box, const ZeroPointSums& zero_point) {
    const std::initializer_list<size_t> positions{kSpatial, kSpatial + 1, kSpatial + 2};
    const Grid words = zero_point_words_->fetch(
        zero_point.words.grid.from(with(box.first, positions, 0)), zero_point.extents(box.count));
    std::array<std::vector<ZoneSpan>, 3> spans;
    for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
      spans[i] = zone_spans(zero_point.zones[i], {box.first[at], box.count[at]}, period_[at]);
    }
    const Index choices =
        extents_of({std::ssize(spans[0]), std::ssize(spans[1]), std::ssize(spans[2])});
    for_each_index(choices, [&](const Index& choice) {
      Box outputs{{}, box.count};
      Index zone{};
      for (size_t i = 0, at = kSpatial; i < 3; ++i, ++at) {
        const ZoneSpan& span = spans[i][size_t(choice[i])];
        outputs.first[at] = span.outputs.first;
        outputs.count[at] = span.outputs.count;
        zone[at] = span.zone;
      }
      const std::array of_axes{zone[kSpatial], zone[kSpatial + 1], zone[kSpatial + 2]};
      if (of_axes == zero_point.plain_zone) return;
      emitter_.alu(AluOp::Add, outputs.count, box.registers[0].from(outputs.first),
                   Grid{words.from(zone).base, with(words.stride, positions, 0)});
    });
  }

  void finish(const OutputBox& box) {
    const auto in_dram = [&](const Grid& grid) { return grid.from(box.first).every(period_); };
    std::vector<Grid> words;
    words.reserve(words_.size());
    for (size_t i = 0; i < words_.size(); ++i) {
      words.push_back(words_[i].fetch(in_dram(problem_.words[i].grid), box.count));
    }
    const auto add_operand = [&](const Grid& to, int operand, int plane, Combine combine) {
      feeder_.add(box.count, to, in_dram(problem_.operands[size_t(operand)].plane(plane)),
                  identity_selector(emitter_.hardware().config()), combine);
    };
    const auto store = [&](const Grid& from, int /*output*/, int plane, const Grid* addend) {
      writer_.store(box.first, box.count, in_dram(problem_.output.plane(plane)), from, addend);
    };
    problem_.epilogue.emit(emitter_, {box.count, box.registers, words, add_operand, store});
  }

  Emitter& emitter_;
  const Contraction& problem_;
  const Schedule& schedule_;
  Tiling tiling_;
  Grid order_;
  Index period_ = kOneElement;
  bool wants_weights_first_;
  TileCache inputs_;
  TileCache weights_;
  std::vector<TileCache> words_;
  std::optional<TileCache> zero_point_words_;
  PlaneFeeder feeder_;
  Summer summer_;
  ResultWriter writer_;
  int64_t first_temporary_;  // In the accumulators, after the sums and the words.
  int64_t tiles_ = 0;

  // Of the current tile.
  Index phases_{};
  std::vector<OutputBox> boxes_;
  std::vector<MicroOp> taps_;
};

}  // namespace

void emit(Emitter& emitter, const Contraction& contraction, const Schedule& schedule,
          bool keeps_weights) {
  Tiler(emitter, contraction, schedule, keeps_weights).run();
}

}  // namespace vtakit::ops
