// The part of Builder that rewrites an operation as instructions which its target gets right.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

constexpr int32_t kLaneBits = 32;

// Loads that put the data of a padded one in its place, and leave the padding alone.
std::vector<Load> unpadded(const Load& load) {
  const uint32_t width = load.padded_width();
  const uint32_t first = load.sram_base + load.pad.top * width + load.pad.left;
  const uint32_t rows_at_once = width == load.x_size ? load.y_size : 1;
  std::vector<Load> pieces;
  for (uint32_t y = 0; y < load.y_size; y += rows_at_once) {
    pieces.push_back({{.memory = load.memory,
                       .sram_base = first + y * width,
                       .dram_base = load.dram_base + y * load.x_stride,
                       .y_size = rows_at_once,
                       .x_size = load.x_size,
                       .x_stride = load.x_stride}});
  }
  return pieces;
}

// Whether the steps give the same values in any order.
bool commutes(const Gemm& /*gemm*/, const Kernel& /*kernel*/) { return true; }
bool commutes(const Alu& alu, const Kernel& kernel) {
  return alu.use_imm || (alu.op != AluOp::Shr && !sources_meet_destinations(alu, kernel.uops));
}

// The micro-ops, dealt out so that no group has a destination twice, or more than `most`.
std::vector<std::vector<MicroOp>> deal(const std::vector<MicroOp>& uops, size_t most) {
  std::vector<std::vector<MicroOp>> groups;
  std::map<uint32_t, size_t> next_group;
  for (const MicroOp& uop : uops) {
    size_t& group = next_group[uop.dst];
    while (group < groups.size() && groups[group].size() == most) ++group;
    if (group == groups.size()) groups.emplace_back();
    groups[group++].push_back(uop);
  }
  return groups;
}

// An ALU kernel with no weights and, for an immediate, with each source at its destination.
Kernel without_unused(Kernel kernel, bool use_imm) {
  const auto clean = [&](auto& indices) {
    indices.wgt = 0;
    if (use_imm) indices.src = indices.dst;
  };
  std::ranges::for_each(kernel.uops, clean);
  clean(kernel.outer);
  clean(kernel.inner);
  return kernel;
}

// Micro-ops with equally spaced indices become one micro-op in a loop.
Kernel rolled(std::vector<MicroOp> uops) {
  const MicroOp first = uops.front();
  const MicroOp second = uops[std::min<size_t>(1, uops.size() - 1)];
  if (second.dst < first.dst || second.src < first.src) return {std::move(uops)};
  const Loop loop{uint32_t(uops.size()), second.dst - first.dst, second.src - first.src};
  for (uint32_t i = 0; i < loop.count; ++i) {
    if (uops[i] != MicroOp{first.dst + i * loop.dst, first.src + i * loop.src}) {
      return {std::move(uops)};
    }
  }
  return {{first}, {}, loop};
}

// Pairs each element of `block` with one index of a step: as the step's source or, with
// `into_block`, as its destination.
Kernel paired(Range block, std::span<const MicroOp> steps, Operand operand, bool into_block) {
  std::vector<MicroOp> uops;
  for (uint32_t i = 0; i < block.count; ++i) {
    uops.push_back({block.first + i, pick(steps[i], operand)});
    if (!into_block) std::swap(uops.back().dst, uops.back().src);
  }
  return rolled(std::move(uops));
}

}  // namespace

void Builder::refuse(std::string_view cause) const {
  throw Error(fmt::format("instruction {}: {} {}", size(), name(target_), cause));
}

void Builder::lower(const Load& load) {
  if (load.memory == Memory::Acc8Bit && !hardware_.loads_8_bit_accumulators) {
    refuse("cannot load 8-bit accumulators: load them as inputs, and multiply by an identity");
  }
  const bool is_padding_ignored = (load.memory == Memory::Wgt && !hardware_.pads_weights) ||
                                  (load.memory == Memory::Acc && !hardware_.pads_accumulators);
  const bool cannot_pad = is_padding_ignored && load.pad.any();
  if (!cannot_pad && (load.y_size != 0 || hardware_.skips_empty_work)) return emit(load);

  const uint32_t width = load.padded_width();
  if (load.memory == Memory::Acc) {
    // Resetting the data's place too costs little beside loading it, and takes one instruction.
    const uint32_t height = load.pad.top + load.y_size + load.pad.bottom;
    reset(Kernel{{{load.sram_base}}, {height, width}, {width, 1}});
    for (const Load& piece : unpadded(load)) emit(piece);
    return;
  }
  if (!zeros_) refuse("cannot pad this load: give it zeros in DRAM with Builder::reserve_zeros");
  const uint32_t zeros = *zeros_ / config().element_bytes(load.memory);
  uint32_t next = load.sram_base;
  const auto fill_to = [&](uint32_t index) {
    if (index != next) emit(Load{{load.memory, next, zeros, index - next, 1, 0}});
  };
  for (const Load& piece : unpadded(load)) {
    fill_to(piece.sram_base);
    emit(piece);
    next = uint32_t(piece.sram_base + piece.sram_count());
  }
  fill_to(uint32_t(load.sram_base + load.sram_count()));
}

void Builder::lower(const Store& store) {
  if (stale_) {
    const auto stale = stale_->within({store.sram_base, uint32_t(store.sram_count())});
    if (stale) alu(AluOp::Add, *stale, Immediate{0});
  }
  emit(store);
}

void Builder::lower(const Gemm& gemm, const Kernel& kernel) { untangle(gemm, kernel); }

void Builder::lower(const Alu& alu, const Kernel& kernel) {
  if (alu.op == AluOp::Mul && !hardware_.multiplies) return multiply(alu, kernel);
  if (!alu.use_imm) return untangle(alu, without_unused(kernel, false));

  const Kernel own = without_unused(kernel, true);
  const auto shifts = hardware_.shifts_by_immediate;
  if (alu.op != AluOp::Shr || shifts.contains(alu.imm)) return untangle(alu, own);
  Alu part = alu;
  for (int32_t rest = std::clamp(alu.imm, -kLaneBits, kLaneBits - 1); rest != 0; rest -= part.imm) {
    part.imm = std::clamp(rest, shifts.lowest, shifts.highest);
    untangle(part, own);
  }
}

// The pipeline empties between instructions, so every hazard yields to cutting the kernel up. Where
// the order is free, a few large pieces are usually enough.
template <class Operation>
void Builder::untangle(const Operation& op, const Kernel& kernel) {
  const auto is_right = [&](const Kernel& candidate) {
    return candidate.uops.size() <= uop_depth() &&
           !find_hazard(hardware_, with_loops(op, candidate), candidate.uops);
  };
  if (is_right(kernel)) return emit(op, kernel);

  Loop cut = kernel.outer;
  Loop kept = kernel.inner;
  if (commutes(with_loops(op, kernel), kernel)) {
    const Kernel swapped{kernel.uops, kept, cut};
    if (is_right(swapped)) return emit(op, swapped);
    if (auto groups = deal(kernel.uops, uop_depth()); groups.size() > 1) {
      for (auto& group : groups) untangle(op, {std::move(group), cut, kept});
      return;
    }
    const auto priority = [](const Loop& loop) { return std::pair(loop.dst != 0, loop.count); };
    if (kept.count > 1 && priority(kept) < priority(cut)) std::swap(cut, kept);
  }
  if (cut.count == 1) std::swap(cut, kept);
  if (cut.count > 1) {
    Kernel piece{kernel.uops, {}, kept};
    for (uint32_t i = 0; i < cut.count; ++i) {
      untangle(op, piece);
      for (MicroOp& uop : piece.uops)
        uop = {uop.dst + cut.dst, uop.src + cut.src, uop.wgt + cut.wgt};
    }
    return;
  }
  for (std::span rest(kernel.uops); !rest.empty();) {
    auto piece = rest.first(std::min<size_t>(rest.size(), uop_depth()));
    if (const auto hazard = find_hazard(hardware_, with_loops(op, {}), piece)) {
      piece = piece.first(size_t(hazard->step));
    }
    emit(op, {{piece.begin(), piece.end()}});
    rest = rest.subspan(piece.size());
  }
}

// Takes the steps in batches that fit the scratch accumulators, and that read none of their
// results.
void Builder::multiply(const Alu& alu, const Kernel& kernel) {
  if (scratch_.count < kScratchPerProduct) {
    refuse(fmt::format("has no MUL: give it at least {} accumulators with Builder::reserve_scratch",
                       kScratchPerProduct));
  }
  for (const Use& use : uses(alu)) {
    footprint(alu, kernel.uops, use.operand, ranges_);
    for (const Range range : ranges_) {
      if (range.first >= scratch_.end() || range.end() <= scratch_.first) continue;
      refuse(fmt::format("multiplies in acc[{}..{}], which this MUL also uses", scratch_.first,
                         scratch_.end() - 1));
    }
  }

  std::vector<MicroOp> batch;
  std::set<uint32_t> written;
  const auto flush = [&] {
    const auto count = uint32_t(batch.size());
    const Range product{scratch_.first, count};
    alu.use_imm ? scale(batch, alu.imm) : multiply_lanes(batch);
    assign(paired(product, batch, Operand::Dst, false));
    batch.clear();
    written.clear();
  };
  for_each_step(alu, kernel.uops, [&](const MicroOp& step) {
    if (batch.size() == scratch_.count / kScratchPerProduct || written.contains(step.dst) ||
        (!alu.use_imm && written.contains(step.src))) {
      flush();
    }
    batch.push_back(step);
    written.insert(step.dst);
  });
  flush();
}

void Builder::assign(const Kernel& kernel) {
  reset(kernel);
  alu(AluOp::Add, kernel);
}

void Builder::assign(Range dst, Range src) {
  reset(dst);
  alu(AluOp::Add, dst, src);
}

// Leaves acc[dst] x factor in the first scratch block, by Horner's rule.
void Builder::scale(std::span<const MicroOp> steps, int32_t factor) {
  const auto count = uint32_t(steps.size());
  const Range product{scratch_.first, count};
  const Range shifted{product.end(), count};
  const Kernel add_operand = paired(product, steps, Operand::Dst, true);

  reset(product);
  for (auto bits = uint32_t(std::abs(factor)); bits != 0;) {
    const auto top = int32_t(std::bit_width(bits));
    bits -= std::bit_floor(bits);
    const int32_t gap = top - std::max<int32_t>(int32_t(std::bit_width(bits)), 1);
    alu(AluOp::Add, add_operand);
    if (gap != 0) alu(AluOp::Shr, product, Immediate{-gap});
  }
  // There is no subtraction, but (1 + 2)(1 + 2^2)(1 + 2^4)(1 + 2^8)(1 + 2^16) wraps to -1.
  for (int32_t shift = 1; factor < 0 && shift < kLaneBits; shift *= 2) {
    assign(shifted, product);
    alu(AluOp::Shr, shifted, Immediate{-shift});
    alu(AluOp::Add, product, shifted);
  }
}

// Leaves acc[dst] x acc[src] in the first scratch block. For each bit of the source, from the top,
// it adds acc[dst] clamped to the whole int32 range if the bit is set, and to zero if it is not.
void Builder::multiply_lanes(std::span<const MicroOp> steps) {
  const auto count = uint32_t(steps.size());
  const Range product{scratch_.first, count};
  const Range low{product.end(), count};
  const Range high{low.end(), count};
  const Range bits{high.end(), count};
  const Kernel with_operand = paired(low, steps, Operand::Dst, true);

  reset(product);
  assign(paired(bits, steps, Operand::Src, true));
  for (int32_t bit = 0; bit < kLaneBits; ++bit) {
    reset(high);
    alu(AluOp::Min, high, bits);
    alu(AluOp::Max, high, Immediate{-1});
    assign(low, high);
    alu(AluOp::Shr, low, Immediate{1 - kLaneBits});  // INT32_MIN or 0.
    alu(AluOp::Add, high, low);                      // INT32_MAX or 0.
    alu(AluOp::Max, with_operand);
    alu(AluOp::Min, low, high);
    alu(AluOp::Shr, product, Immediate{-1});
    alu(AluOp::Add, product, low);
    alu(AluOp::Shr, bits, Immediate{-1});
  }
}

}  // namespace vtakit
