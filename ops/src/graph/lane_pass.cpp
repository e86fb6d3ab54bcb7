#include "graph/lane_pass.hpp"

#include "tuning/schedules.hpp"

namespace vtakit::ops {
namespace {

// Long enough to hide an instruction's overhead, and short enough for loads to overlap early.
constexpr int64_t kLargestTile = 256;

// The tensor with axes of 1 in front, up to `rank`.
Tensor with_rank(const Tensor& tensor, size_t rank) {
  Shape shape = tensor.shape();
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return Graph::reshaped(tensor, shape);
}

}  // namespace

Blocking choose_blocking(const Shape& shape, const std::vector<Tensor>& operands, AxisSet reduced) {
  const Graph& graph = Graph::of(operands.front());
  const auto cost = [&](const Blocking& blocking) {
    if (blocking.row && reduced[*blocking.row]) return INT64_MAX;
    const int64_t elements = volume(Layout{Memory::Inp, shape, blocking}.extents(graph.config()));
    return elements * (blocking.column && reduced[*blocking.column] ? graph.config().block() : 1);
  };
  std::optional<Blocking> adopted;
  int64_t most_values = 0;
  for (const Tensor& operand : operands) {
    const auto own = graph.blocking_of(with_rank(operand, shape.size()));
    const int64_t values = count_values(operand.shape());
    if (!own || cost(*own) == INT64_MAX || values <= most_values) continue;
    if (!own->column && values != count_values(shape)) continue;
    adopted = own;
    most_values = values;
  }
  if (adopted || shape.empty()) return adopted.value_or(Blocking{});

  const bool has_rows = graph.config().batch() > 1;
  Blocking usual{std::nullopt, shape.size() > 1 ? 1 : 0};
  if (has_rows && shape.size() > 1) usual.row = 0;
  Blocking densest{std::nullopt, 0};
  for (size_t column = 0; column < shape.size(); ++column) {
    for (size_t row = 0; row < shape.size(); ++row) {
      const Blocking other{has_rows && row != column ? std::optional(row) : std::nullopt, column};
      if (cost(other) < cost(densest)) densest = other;
    }
  }
  return cost(usual) / 8 <= cost(densest) ? usual : densest;
}

class LanePass::Generator {
 public:
  Generator(const Hardware& hardware, Plan plan)
      : plan_(std::move(plan)), block_(hardware.config().block()) {
    const int64_t scratch =
        plan_.body.multiplies() || plan_.step.multiplies() ? hardware.scratch() : 0;
    const int64_t registers =
        std::max({plan_.start.registers(), plan_.step.registers(), plan_.body.registers()});
    require_room(hardware, Memory::Acc, registers + scratch);
    // Two banks of registers let one tile be stored while the next is computed.
    const int64_t room = (hardware.depth(Memory::Acc) - scratch) / registers;
    banks_ = room >= 32 ? 2 : 1;
    int64_t left = std::clamp<int64_t>(std::min(room / banks_, hardware.depth(Memory::Inp) / 4), 1,
                                       kLargestTile);
    for (size_t axis = kMaxRank; axis-- > 0; left /= tile_[axis]) {
      tile_[axis] = ceil_div(plan_.extents[axis], ceil_div(plan_.extents[axis], left));
    }
    input_slots_ = std::min<int64_t>(hardware.depth(Memory::Inp) / volume(tile_), 4);
    registers_.resize(size_t(registers));
  }

  void operator()(Emitter& emitter) {
    emitter_ = &emitter;
    selectors_ = {};
    int64_t tiles = 0;
    for_each_tile(plan_.extents, tile_, [&](const Box& tile) {
      int64_t next = tiles++ % banks_ * int64_t(registers_.size());
      for (Grid& grid : registers_) grid = Grid::row_major(tile.count, next++ * volume(tile_));
      if (!plan_.windows.empty()) fold(tile);
      const auto add_operand = [&](const Grid& to, int operand, int plane) {
        const auto& [stored, selector] = plan_.operands[size_t(operand)];
        add_plane(tile.count, to, stored.plane(plane).from(tile.first), selector);
      };
      const auto store = [&](const Grid& from, int result, int plane) {
        emitter.store(tile.count, plan_.results[size_t(result)].plane(plane).from(tile.first),
                      from);
      };
      plan_.body.emit(emitter, {tile.count, registers_, {}, add_operand, store});
    });
  }

 private:
  void add_plane(const Index& count, const Grid& to, const Grid& from, const Grid& selector) {
    const Grid staged = from.compact(count, loads_++ % input_slots_ * volume(tile_));
    emitter_->load(Memory::Inp, count, staged, from);
    if (selectors_[slot_] != selector) slot_ = 1 - slot_;
    if (selectors_[slot_] != selector) {
      emitter_->load(Memory::Wgt, Box{}.count, {int64_t(slot_)}, selector);
    }
    selectors_[slot_] = selector;
    emitter_->gemm(count, to, staged, {int64_t(slot_)});
  }

  // Each tap updates the states of the part of the tile for which it is no padding.
  void fold(const Box& tile) {
    for (const Grid& state : std::span(registers_).first(size_t(plan_.states)))
      emitter_->reset(tile.count, state);
    plan_.start.emit(*emitter_, {tile.count, registers_});
    Index taps = extents_of({1});
    for (const auto& [at, axis] : plan_.windows) taps[at] = axis.taps;
    int64_t taps_left = volume(taps);
    std::vector<Grid> registers(registers_.size());
    for_each_index(taps, [&](const Index& tap) {
      --taps_left;
      Box part{{}, tile.count};
      Index source = tile.first;
      Index steps = extents_of({1});
      Grid selector = plan_.operands[0].selector;
      for (const auto& [at, axis] : plan_.windows) {
        const auto runs = axis.runs({tile.first[at], tile.count[at]}, {tap[at], 1});
        if (runs.empty()) return;
        const int64_t lanes = at == plan_.across_lanes ? block_ : 1;
        if (at == plan_.across_lanes) selector = plan_.lane_selectors[size_t(tap[at])];
        part.first[at] = runs[0].output - tile.first[at];
        part.count[at] = runs[0].count;
        source[at] = runs[0].input / lanes;
        steps[at] = axis.output_step / lanes;
      }
      std::ranges::transform(registers_, registers.begin(),
                             [&](const Grid& grid) { return grid.from(part.first); });
      const auto add_tap = [&](const Grid& to, int /*operand*/, int plane) {
        add_plane(part.count, to, plan_.operands[0].stored.plane(plane).from(source).every(steps),
                  selector);
      };
      plan_.step.emit(*emitter_, {part.count, registers, {}, add_tap, {}, int32_t(taps_left)});
    });
  }

  Plan plan_;
  int64_t block_;
  Index tile_{};
  int64_t banks_;
  int64_t input_slots_;

  Emitter* emitter_ = nullptr;
  std::vector<Grid> registers_;
  int64_t loads_ = 0;
  std::array<std::optional<Grid>, 2> selectors_;  // What the first two weight tiles hold.
  size_t slot_ = 0;                               // The one used last.
};

LanePass::LanePass(Graph& graph, Shape shape, Blocking blocking)
    : graph_(graph),
      layout_{Memory::Inp, std::move(shape), blocking},
      formula_(graph.hardware().target) {
  count_values(layout_.shape);
  plan_.extents = layout_.extents(graph.config());
}

int LanePass::add_operand(const Tensor& tensor) {
  Layout layout = layout_;
  layout.shape = with_rank(tensor, layout_.shape.size()).shape();
  const auto spreads = [&](std::optional<size_t> axis) {
    return axis && layout.shape[*axis] < layout_.shape[*axis];
  };
  layout.repeats = graph_.config().batch() > 1 && spreads(layout.blocking.row);
  const Grid selector = spreads(layout.blocking.column) ? graph_.selector(0) : graph_.selector();
  plan_.operands.push_back({graph_.place(tensor, layout), selector});
  return int(plan_.operands.size()) - 1;
}

Real LanePass::read(const Tensor& tensor) {
  return {load(formula_, add_operand(tensor), tensor.type(), graph_.bounds(tensor)),
          tensor.fraction_bits()};
}

Lane LanePass::read_lane(const Tensor& tensor) {
  return formula_.load(add_operand(tensor), tensor.type());
}

std::vector<Lane> LanePass::fold(const Tensor& x, Blocking blocking, std::map<size_t, Axis> windows,
                                 const Fold& how) {
  plan_.operands.push_back(
      {graph_.place(x, {Memory::Inp, x.shape(), blocking}), graph_.selector()});
  int64_t taps = 1;
  for (const auto& [at, axis] : windows) {
    taps *= axis.taps;
    if (at != blocking.column) continue;
    plan_.across_lanes = at;
    for (int64_t lane = 0; lane < axis.taps; ++lane) {
      plan_.lane_selectors.push_back(graph_.selector(lane));
    }
  }
  plan_.windows = std::move(windows);

  plan_.states = int(how.initial.size());
  Formula first(graph_.hardware().target);
  Formula next(graph_.hardware().target);
  std::vector<Lane> states;
  std::vector<Lane> results;
  for (int i = 0; i < plan_.states; ++i) {
    first.keep(i, first.state(i) + how.initial[size_t(i)]);
    states.push_back(next.state(i));
    results.push_back(formula_.state(i, how.ranges[size_t(i)]));
  }
  const Wide value = load(next, 0, x.type(), graph_.bounds(x));
  states = how.step(states, value, next.tap(taps));
  for (int i = 0; i < plan_.states; ++i) next.keep(i, states[size_t(i)]);
  plan_.start = {first, plan_.states};
  plan_.step = {next, plan_.states};
  return results;
}

Tensor LanePass::write(const Wide& value, DType type) {
  const auto [tensor, stored] = graph_.result(type, layout_.shape, layout_);
  store(formula_, int(plan_.results.size()), type, value);
  plan_.results.push_back(stored);
  return tensor;
}

void LanePass::finish() {
  plan_.body = {formula_, plan_.states};
  graph_.on_device(Generator(graph_.hardware(), std::move(plan_)));
}

}  // namespace vtakit::ops
