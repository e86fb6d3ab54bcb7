#include "codegen/lane_work.hpp"

#include "codegen/plane_feeder.hpp"

namespace vtakit::ops {
namespace {

int64_t registers_of(const LaneProgram& body, const FoldProgram* fold) {
  if (fold == nullptr) return body.registers();
  return std::max({body.registers(), fold->start.registers(), fold->step.registers()});
}

int64_t scratch_of(const Hardware& hardware, const LaneProgram& body, const FoldProgram* fold) {
  return body.multiplies() || (fold != nullptr && fold->step.multiplies()) ? hardware.scratch() : 0;
}

class LaneTiler {
 public:
  LaneTiler(Emitter& emitter, const LaneWork& work)
      : emitter_(emitter),
        config_(emitter.hardware().config()),
        work_(work),
        registers_(size_t(registers_of(*work.body, work.fold))),
        tile_(emitter.hardware(), work.extents, std::ssize(registers_),
              emitter.hardware().depth(Memory::Acc) -
                  scratch_of(emitter.hardware(), *work.body, work.fold)),
        feeder_(emitter, volume(tile_.extents)),
        writer_(emitter, work.requantisation) {}

  void run() {
    int64_t tiles = 0;
    for_each_tile(work_.extents, tile_.extents, [&](const Box& tile) {
      int64_t next = tiles++ % tile_.banks * std::ssize(registers_);
      for (Grid& grid : registers_) {
        grid = Grid::row_major(tile.count, next++ * volume(tile_.extents));
      }
      if (work_.fold != nullptr) fold(tile, *work_.fold);
      const auto add_operand = [&](const Grid& to, int operand, int plane, Combine combine) {
        const auto& [stored, spreads] = work_.operands[size_t(operand)];
        feeder_.add(tile.count, to, stored.plane(plane).from(tile.first),
                    spreads ? spreading_selector(config_, 0) : identity_, combine);
      };
      const auto store = [&](const Grid& from, int result, int plane, const Grid* addend) {
        const Grid to = work_.results[size_t(result)].plane(plane).from(tile.first);
        writer_.store(tile.first, tile.count, to, from, addend);
      };
      work_.body->emit(
          emitter_,
          {.count = tile.count, .registers = registers_, .add_plane = add_operand, .store = store});
    });
  }

 private:
  void fold(const Box& tile, const FoldProgram& program) {
    for (const Grid& state : std::span(registers_).first(size_t(program.states))) {
      emitter_.reset(tile.count, state);
    }
    program.start.emit(emitter_, {tile.count, registers_});
    Index taps = kOneElement;
    for (const auto& [at, axis] : program.windows) taps[at] = axis.taps;
    int64_t taps_left = volume(taps);
    for_each_index(taps, [&](const Index& tap) { fold_tap(tile, program, tap, --taps_left); });
  }

  // Updates the states of the part of the tile for which the tap is no padding.
  void fold_tap(const Box& tile, const FoldProgram& program, const Index& tap, int64_t taps_left) {
    Box part{{}, tile.count};
    Index source = tile.first;
    Index steps = kOneElement;
    for (const auto& [at, axis] : program.windows) {
      const auto meetings = axis.meetings({tile.first[at], tile.count[at]}, {tap[at], 1});
      if (meetings.empty()) return;
      const int64_t lanes = at == work_.across_lanes ? config_.block() : 1;
      part.first[at] = meetings[0].output - tile.first[at];
      part.count[at] = meetings[0].count;
      source[at] = meetings[0].input / lanes;
      steps[at] = axis.output_step / lanes;
    }
    std::vector<Grid> registers = registers_;
    for (Grid& grid : registers) grid = grid.from(part.first);
    const Selector selector =
        work_.across_lanes ? spreading_selector(config_, tap[*work_.across_lanes]) : identity_;
    const auto add_tap = [&](const Grid& to, int /*operand*/, int plane, Combine combine) {
      const Grid from = work_.operands[0].stored.plane(plane).from(source).every(steps);
      feeder_.add(part.count, to, from, selector, combine);
    };
    program.step.emit(emitter_, {.count = part.count,
                                 .registers = registers,
                                 .add_plane = add_tap,
                                 .tap = int32_t(taps_left)});
  }

  Emitter& emitter_;
  const Config& config_;
  const LaneWork& work_;
  const Selector identity_ = identity_selector(config_);
  std::vector<Grid> registers_;
  FedTile tile_;
  PlaneFeeder feeder_;
  ResultWriter writer_;
};

}  // namespace

int64_t accumulators_needed(const Hardware& hardware, const LaneProgram& body,
                            const FoldProgram* fold) {
  return registers_of(body, fold) + scratch_of(hardware, body, fold);
}

void emit(Emitter& emitter, const LaneWork& work) { LaneTiler(emitter, work).run(); }

}  // namespace vtakit::ops
