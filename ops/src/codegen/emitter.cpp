#include "codegen/emitter.hpp"

#include <numeric>
#include <utility>

#include "refuse.hpp"

namespace vtakit::ops {
namespace {

constexpr uint32_t kLongestLoop = (1U << 14) - 1;
constexpr int64_t kLongestTransfer = UINT16_MAX;
// A micro-op takes a cycle to load, but most kernels are used more than once.
constexpr double kMicroOpCycles = 0.25;
// Far more than a step of a loop takes on any core. A MUL may be made of shifts and adds.
constexpr uint64_t kAllowedPerStep = 16;
constexpr uint64_t kAllowedPerMultiply = 4096;

// Orders the axes that count by falling stride in `grid`, and says how many there are.
size_t order_axes(const Index& count, const Grid& grid, std::array<size_t, kMaxRank>& axes) {
  size_t used = 0;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (count[axis] == 1) continue;
    size_t at = used++;
    for (; at > 0 && grid.stride[axes[at - 1]] < grid.stride[axis]; --at) axes[at] = axes[at - 1];
    axes[at] = axis;
  }
  return used;
}

}  // namespace

struct Emitter::Nest {
  Nest(const Index& count, const Grid& dst, const Grid& src, const Grid& wgt,
       std::span<const MicroOp> offsets = kNoTaps)
      : first{uint32_t(dst.base), uint32_t(src.base), uint32_t(wgt.base)}, taps(offsets) {
    loops.fill({});
    std::array<size_t, kMaxRank> axes{};
    for (const size_t axis : std::span(axes).first(order_axes(count, dst, axes))) {
      const Loop loop{uint32_t(count[axis]), uint32_t(dst.stride[axis]), uint32_t(src.stride[axis]),
                      uint32_t(wgt.stride[axis])};
      Loop& last = loops[size == 0 ? 0 : size - 1];
      const uint32_t n = loop.count;
      if (size != 0 && last == Loop{last.count, n * loop.dst, n * loop.src, n * loop.wgt}) {
        last = {last.count * n, loop.dst, loop.src, loop.wgt};
      } else {
        loops[size++] = loop;
      }
    }
  }

  // The iterations of one loop before `at`, and those from there on.
  std::pair<Nest, Nest> split(size_t loop, uint32_t at) const {
    std::pair<Nest, Nest> parts{*this, *this};
    parts.first.loops[loop].count = at;
    parts.second.loops[loop].count -= at;
    parts.second.first = step(first, loops[loop], at);
    return parts;
  }

  static MicroOp step(const MicroOp& uop, const auto& by, uint32_t times = 1) {
    return {uop.dst + times * by.dst, uop.src + times * by.src, uop.wgt + times * by.wgt};
  }

  MicroOp first;
  std::span<const MicroOp> taps;
  std::array<Loop, kMaxRank + 2> loops;  // Those past `size` run once.
  size_t size = 0;
};

struct Emitter::Plan {
  size_t outer = 0;
  size_t inner = 0;
  std::optional<size_t> paired;
  uint64_t uops = 0;
  double cycles = 0;
};

// From the innermost on, axes join the rows and then the columns for as long as they follow on
// without a gap. The blocks of channels may step along the rows, or from row to row, but not both.
Rectangles::Rectangles(const Index& count, const Grid& chip, const Grid& dram, const Grid& scales)
    : rest(chip.distinct(count)) {
  std::array<size_t, kMaxRank> axes{};
  size_t left = order_axes(rest, chip, axes);
  const auto take_while_spaced = [&](int64_t spacing, int64_t chip_spacing,
                                     ScalesStep if_stepping) {
    const bool steps = left > 0 && scales.stride[axes[left - 1]] == 1 && step == ScalesStep::Never;
    int64_t taken = 1;
    for (; left > 0; --left) {
      const size_t axis = axes[left - 1];
      if (dram.stride[axis] != taken * spacing || chip.stride[axis] != taken * chip_spacing) break;
      if (scales.stride[axis] != (steps ? taken : 0)) break;
      taken *= std::exchange(rest[axis], 1);
    }
    if (steps && taken > 1) step = if_stepping;
    return taken;
  };
  width = take_while_spaced(1, 1, ScalesStep::EachElement);
  stride = left > 0 ? dram.stride[axes[left - 1]] : 0;
  height = stride <= kLongestTransfer ? take_while_spaced(stride, width, ScalesStep::EachRow) : 1;
}

void Hardware::require_room(Memory buffer, int64_t needed) const {
  if (needed <= depth(buffer)) return;
  refuse("this operator needs at least {} elements in the {} buffer, which holds {}", needed,
         name(buffer), depth(buffer));
}

Emitter::Emitter(const Hardware& hardware, ConstantTable& constants)
    : hardware_(hardware),
      constants_(constants),
      builder_(hardware.config(), hardware.target),
      held_scales_(kChannelBlocks, -1) {
  const int64_t first = hardware.depth(Memory::Acc) - hardware.scratch();
  if (hardware.scratch() != 0 && first >= 0) {
    builder_.reserve_scratch({uint32_t(first), uint32_t(hardware.scratch())});
  }
}

Program Emitter::finish() {
  Program program = builder_.finish();
  const auto per_instruction = 4 * (uint64_t{hardware_.design.memory_latency} + kAllowedPerStep);
  program.cycle_allowance = cycle_allowance_ + per_instruction * program.instructions.size();
  return program;
}

// Calls move(Index in the box, buffer index, Tile).
template <class Move>
void Emitter::transfer(Memory memory, const Index& count, const Grid& chip, const Grid& dram,
                       const Rectangles& cut, Move move) {
  const uint32_t bytes = hardware_.config().element_bytes(memory);
  cycle_allowance_ += uint64_t(volume(count)) * (bytes + hardware_.design.memory_latency);
  const Index largest = extents_of({kLongestTransfer, kLongestTransfer});
  for_each_index(cut.rest, [&](const Index& index) {
    for_each_tile(extents_of({cut.height, cut.width}), largest, [&](const Box& part) {
      const int64_t at = chip.from(index).base + part.first[0] * cut.width + part.first[1];
      const int64_t element = dram.from(index).base + part.first[0] * cut.stride + part.first[1];
      move(index, uint32_t(at),
           Tile{uint32_t(element * bytes), uint32_t(part.count[1]), uint32_t(part.count[0]),
                uint32_t(cut.stride)});
    });
  });
}

void Emitter::load(Memory memory, const Index& count, const Grid& to, const Grid& from) {
  last_loads_.at(size_t(buffer_of(memory))) = {to.base, volume(to.distinct(count))};
  transfer(memory, count, to, from, {count, to, from},
           [&](const Index&, uint32_t index, const Tile& tile) {
             if (buffer_of(memory) == Memory::Wgt) return load_missing_weights(memory, index, tile);
             builder_.load(memory, index, tile);
           });
}

void Emitter::load_framed(const Index& count, const Grid& to, const Grid& from,
                          const Frame& frame) {
  const size_t row_axis = frame.row_axis;
  const Padding& pad = frame.pad;
  if (!pad.any()) return load(Memory::Inp, count, to, from);
  const uint32_t bytes = hardware_.config().element_bytes(Memory::Inp);
  const int64_t elements = volume(to.distinct(count));
  last_loads_[size_t(Memory::Inp)] = {to.base, elements};
  cycle_allowance_ += uint64_t(elements) * (bytes + hardware_.design.memory_latency);
  const auto height = uint32_t(count[row_axis]) - pad.top - pad.bottom;
  const auto width = uint32_t(count[row_axis + 1]) - pad.left - pad.right;
  for_each_index(with(to.distinct(count), {row_axis, row_axis + 1}, 1), [&](const Index& image) {
    const auto index = uint32_t(to.from(image).base);
    const auto address = uint32_t(from.from(image).base * bytes);
    if (height != 0 && width != 0) {
      return builder_.load_filled(index, {address, width, height, uint32_t(from.stride[row_axis])},
                                  pad, frame.fill);
    }
    // It is all frame, so it may as well be one long row of that.
    builder_.load_filled(index, {address, uint32_t(count[row_axis] * count[row_axis + 1]), 0},
                         {.top = 1}, frame.fill);
  });
}

// Weights on chip stay valid until they are overwritten there, or forgotten.
void Emitter::load_missing_weights(Memory memory, uint32_t index, Tile tile) {
  const uint32_t bytes = hardware_.config().element_bytes(memory);
  const uint32_t stride = tile.stride.value_or(tile.width);
  held_weights_.resize(std::max<size_t>(held_weights_.size(), index + tile.width * tile.height),
                       -1);
  uint32_t first = UINT32_MAX;  // That is missing, counted through the tile.
  uint32_t last = 0;
  for (uint32_t row = 0, at = 0; row < tile.height; ++row) {
    int64_t address = tile.address + int64_t{row} * stride * bytes;
    for (uint32_t column = 0; column < tile.width; ++column, ++at, address += bytes) {
      if (std::exchange(held_weights_[index + at], address) == address) continue;
      first = std::min(first, at);
      last = at;
    }
  }
  if (first == UINT32_MAX) return;

  const uint32_t top = first / tile.width;
  tile.height = last / tile.width - top + 1;
  const uint32_t left = tile.height == 1 ? first % tile.width : 0;
  index += top * tile.width + left;
  tile.address += (top * stride + left) * bytes;
  if (tile.height == 1) tile.width = last - first + 1;
  builder_.load(memory, index, tile);
}

void Emitter::store(const Index& count, const Grid& to, const Grid& from) {
  transfer(Memory::Out, count, from, to, {count, from, to},
           [&](const Index&, uint32_t index, const Tile& tile) { builder_.store(tile, index); });
}

void Emitter::store(const Index& count, const Grid& to, const Grid& from,
                    const BoxRequantise& how) {
  const Rectangles cut(count, from, to, how.scales);
  transfer(Memory::Out, count, from, to, cut,
           [&](const Index& at, uint32_t index, const Tile& tile) {
             Requantise own{.scales = uint32_t(how.scales.from(at).base),
                            .step = cut.step,
                            .uses_table = how.uses_table};
             if (how.addend_offset) own.addend = uint32_t(index + *how.addend_offset);
             builder_.store(tile, index, own);
           });
}

void Emitter::load_records(uint32_t index, int64_t first, int64_t count) {
  cycle_allowance_ += uint64_t(count) * (kAllowedPerStep + hardware_.design.memory_latency);
  builder_.load(Memory::Param, index,
                {uint32_t(first * int64_t{sizeof(requantiser::Record)}), uint32_t(count)});
}

// The blocks fill the buffer as a ring, so that new ones seldom replace those that are in use.
int64_t Emitter::load_scales(Span blocks, int64_t loaded) {
  std::vector<int64_t> wanted(size_t(blocks.count));
  std::iota(wanted.begin(), wanted.end(), blocks.first);
  const auto held =
      std::search(held_scales_.begin(), held_scales_.end(), wanted.begin(), wanted.end());
  if (held != held_scales_.end()) return held - held_scales_.begin();
  wanted.resize(size_t(loaded));
  std::iota(wanted.begin(), wanted.end(), blocks.first);
  if (next_scales_ + wanted.size() > held_scales_.size()) next_scales_ = 0;
  const auto first = int64_t(std::exchange(next_scales_, next_scales_ + wanted.size()));
  std::ranges::copy(wanted, held_scales_.begin() + first);
  const int64_t block = hardware_.config().block();
  load_records(uint32_t(first * block), blocks.first * block, loaded * block);
  return first;
}

void Emitter::load_table(int64_t record) {
  if (std::exchange(held_table_, record) == record) return;
  load_records(hardware_.config().table_index(), record, kTableRecords);
}

void Emitter::load_settings(int64_t record) {
  if (std::exchange(held_settings_, record) == record) return;
  load_records(hardware_.config().settings_index(), record, kSettingsRecords);
}

timing::Issue Emitter::Action::issue(const Loop& inner, uint64_t uops) const {
  if (kind == WithSource) return timing::source_issue(op, timing::holds_source(inner, uops));
  if (kind == Immediate) return timing::immediate_issue(op);
  return kind == Reset ? timing::Issue::Reset : timing::Issue::Gemm;
}

// Tries every pair of loops against the core's rules for issue and pairing.
Emitter::Plan Emitter::plan(const Action& action, const Nest& nest) const {
  uint64_t steps = nest.taps.size();
  for (size_t i = 0; i < nest.size; ++i) steps *= nest.loops[i].count;
  const Design& design = hardware_.design;

  Plan best{.cycles = 1e30};
  const size_t choices =
      std::max<size_t>(nest.size + (action.kind == Action::WithSource ? 1 : 0), 2);
  for (size_t o = 0; o < choices; ++o) {
    for (size_t i = choices; i-- > 0;) {
      if (i == o) continue;
      const Loop& outer = nest.loops[o];
      const Loop& inner = nest.loops[i];
      Plan plan{o, i, {}, steps / outer.count / inner.count};
      const timing::Issue issue = action.issue(inner, plan.uops);
      const timing::Paired paired = timing::paired_loop(design, issue, outer, inner);
      if (paired != timing::Paired::Neither) plan.paired = paired == timing::Paired::Outer ? o : i;
      plan.cycles = double(timing::issue_cycles(design, issue, outer, inner, plan.uops)) +
                    timing::overhead(issue) + double(plan.uops) * kMicroOpCycles;
      if (plan.cycles < best.cycles) best = plan;
    }
  }
  return best;
}

void Emitter::compute(const Action& action, const Nest& nest) {
  const auto in_two = [&](const std::pair<Nest, Nest>& parts) {
    compute(action, parts.first);
    compute(action, parts.second);
  };
  for (size_t i = 0; i < nest.size; ++i) {
    if (nest.loops[i].count > kLongestLoop) return in_two(nest.split(i, kLongestLoop - 1));
  }
  const Plan whole = plan(action, nest);
  if (int64_t(whole.uops) > hardware_.depth(Memory::Uop)) {
    for (size_t i = 0; i < nest.size; ++i) {
      const uint32_t count = nest.loops[i].count;
      if (i != whole.outer && i != whole.inner && count > 1) {
        return in_two(nest.split(i, count / 2));
      }
    }
    std::pair<Nest, Nest> halves{nest, nest};
    halves.first.taps = nest.taps.first(nest.taps.size() / 2);
    halves.second.taps = nest.taps.subspan(nest.taps.size() / 2);
    return in_two(halves);
  }
  // An odd loop wastes half of its last pair, which may pair along another loop instead.
  if (whole.paired && nest.loops[*whole.paired].count % 2 == 1) {
    const auto parts = nest.split(*whole.paired, nest.loops[*whole.paired].count - 1);
    if (plan(action, parts.first).cycles + plan(action, parts.second).cycles < whole.cycles) {
      return in_two(parts);
    }
  }
  append(action, nest, whole);
}

void Emitter::append(const Action& action, const Nest& nest, const Plan& plan) {
  kernel_.outer = nest.loops[plan.outer];
  kernel_.inner = nest.loops[plan.inner];
  std::vector<MicroOp>& uops = kernel_.uops;
  uops.assign(1, nest.first);
  const auto repeat = [&](size_t times, const auto& move) {
    const size_t once = uops.size();
    uops.resize(once * times);
    for (size_t i = uops.size(); i-- > 0;) uops[i] = move(uops[i % once], uint32_t(i / once));
  };
  // Destinations vary fastest, which keeps a sum's updates apart for upstream's pipelines.
  for (size_t i = 0; i < nest.size; ++i) {
    if (i == plan.outer || i == plan.inner) continue;
    repeat(nest.loops[i].count,
           [&](const MicroOp& uop, uint32_t n) { return Nest::step(uop, nest.loops[i], n); });
  }
  repeat(nest.taps.size(),
         [&](const MicroOp& uop, uint32_t n) { return Nest::step(uop, nest.taps[n]); });

  cycle_allowance_ += uops.size() * kernel_.outer.count * kernel_.inner.count *
                      (action.op == AluOp::Mul ? kAllowedPerMultiply : kAllowedPerStep);
  switch (action.kind) {
    case Action::Multiply: return builder_.gemm(kernel_, action.combine);
    case Action::Reset: return builder_.reset(kernel_);
    case Action::WithSource: return builder_.alu(action.op, kernel_);
    case Action::Immediate: return builder_.alu(action.op, kernel_, Immediate{action.immediate});
  }
}

void Emitter::gemm(const Index& count, const Grid& dst, const Grid& src, const Grid& wgt,
                   std::span<const MicroOp> taps, Combine combine) {
  compute({.kind = Action::Multiply, .combine = combine}, {count, dst, src, wgt, taps});
}

void Emitter::reset(const Index& count, const Grid& dst) {
  compute({Action::Reset}, {count, dst, {}, {}});
}

void Emitter::alu(AluOp op, const Index& count, const Grid& dst, const Grid& src) {
  compute({Action::WithSource, op}, {count, dst, src, {}});
}

void Emitter::alu(AluOp op, const Index& count, const Grid& dst, Immediate immediate) {
  compute({Action::Immediate, op, immediate.value}, {count, dst, {}, {}});
}

}  // namespace vtakit::ops
