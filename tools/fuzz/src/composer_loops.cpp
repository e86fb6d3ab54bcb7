// The Composer's micro-ops, and its GEMM and ALU instructions.

#include <algorithm>

#include "bits.hpp"
#include "composer.hpp"

namespace vtakit::fuzz {
namespace {

constexpr uint32_t& factor_of(Loop& loop, Operand operand) {
  return operand == Operand::Dst ? loop.dst : operand == Operand::Src ? loop.src : loop.wgt;
}

}  // namespace

uint32_t Composer::random_uop(std::span<const Use> purpose) {
  constexpr std::array kFieldOf{Field::Dst, Field::Src, Field::Wgt};
  RawInstruction raw = noise(random_);
  for (const Use& use : purpose) {
    const uint32_t index =
        random_.one_in(40) ? random_.edgy(0, depth(use.buffer) - 1) : index_in_window(use.buffer);
    codec_.slots().set(raw, Format::MicroOp, kFieldOf[size_t(use.operand)], index);
  }
  return uint32_t(raw.words[0]);
}

void Composer::load_uops(std::span<const Use> purpose) {
  Transfer load = random_shape(Memory::Uop);
  if (load.sram_count() == 0) load = {Memory::Uop, index_in_window(Memory::Uop), 0, 1, 1};
  const uint32_t skipped = random_.below(4);
  std::vector<uint32_t> words(skipped + load.y_size * load.x_stride + load.x_size);
  for (uint32_t& word : words) word = random_uop(purpose);

  const bool fits = words.size() < size_t{depth(Memory::Acc)} * codec_.config().lanes() / 4;
  const bool is_stored = options_.stores_micro_ops && fits && random_.one_in(12);
  const uint32_t address =
      is_stored ? copy_through_accumulators(words) : arena_.add_constants(words);
  point_at(load, address + skipped * uint32_t(sizeof(uint32_t)));
  append_transfer(load);

  const Range range{load.sram_base, uint32_t(load.sram_count())};
  std::fill_n(&uops_[range.first], range.count, MicroOp{});
  for (uint32_t y = 0; y < load.y_size; ++y) {
    const uint32_t row = range.first + (load.pad.top + y) * load.padded_width() + load.pad.left;
    for (uint32_t x = 0; x < load.x_size; ++x) {
      uops_[row + x] = codec_.decode(words[skipped + y * load.x_stride + x]);
    }
  }
  uop_loads_.push_back(range);
}

// Has the program itself put the words in DRAM, and returns where.
uint32_t Composer::copy_through_accumulators(std::vector<uint32_t> words) {
  const uint32_t lanes = codec_.config().lanes();
  while (words.size() * sizeof(uint32_t) % lanes != 0) words.push_back(0);
  const auto count = uint32_t(words.size() * sizeof(uint32_t) / lanes);
  const uint32_t first = std::min(index_in_window(Memory::Acc), depth(Memory::Acc) - count);
  Transfer copy{Memory::Acc8Bit, first, 0, 1, count};
  point_at(copy, arena_.add_constants(words));
  append_transfer(copy);

  const uint32_t address = arena_.add_constants(std::vector<uint32_t>(words.size()));
  copy.memory = Memory::Out;
  point_at(copy, address);
  append_transfer(copy);
  return address;
}

std::span<const MicroOp> Composer::uops_of(const LoopNest& nest) const {
  return std::span(uops_).subspan(nest.uop_begin, nest.uop_end - nest.uop_begin);
}

bool Composer::is_in_range(const LoopNest& nest, std::span<const Use> used) const {
  return std::ranges::all_of(used, [&](const Use& use) {
    return highest_index(nest, uops_of(nest), use.operand) < depth(use.buffer);
  });
}

void Composer::choose_uops(LoopNest& nest, std::span<const Use> used) {
  for (bool fresh = uop_loads_.empty() || random_.one_in(4);; fresh = true) {
    if (fresh) load_uops(used);
    const size_t age = fresh ? 0 : random_.small(0, uint32_t(uop_loads_.size() - 1));
    const Range loaded = uop_loads_[uop_loads_.size() - 1 - age];
    const uint32_t most = goes_large_ ? loaded.count : std::min(loaded.count, 6U);
    const uint32_t count = random_.one_in(3) ? 1 : random_.small(1, most);
    nest.uop_begin = loaded.first + random_.edgy(0, loaded.count - count);
    nest.uop_end = nest.uop_begin + count;
    if (is_in_range(nest, used)) return;
  }
}

void Composer::choose_counts(LoopNest& nest) {
  const uint32_t least = options_.aim == Core::Fast && !random_.one_in(3) ? 2 : 1;
  nest.outer.count = random_.small(least, 6);
  nest.inner.count = random_.small(least, 7);
  if (!goes_large_ || nest.uop_end - nest.uop_begin > 1 || !random_.one_in(4)) return;
  const uint32_t longest = codec_.slots().slot(Format::Gemm, Field::IterIn).mask();
  nest.outer.count = random_.edgy(1, longest >> random_.below(8));
  nest.inner.count = 1;
  if (random_.one_in(2)) std::swap(nest.outer.count, nest.inner.count);
}

void Composer::choose_factors(LoopNest& nest, const Use& use) {
  const auto highest = uint32_t(highest_index(LoopNest{}, uops_of(nest), use.operand));
  const uint32_t end = windows_[place_of(use.buffer)].end();
  const uint32_t last = depth(use.buffer) - 1;
  const bool leaps = nest.steps() <= 8 && random_.one_in(10);
  const uint32_t beyond = use.buffer == Memory::Wgt ? 1 : goes_large_ ? 300 : 8;
  uint32_t room = (leaps ? last : std::min(std::max(end, highest) + beyond, last)) - highest;

  std::array loops{&nest.outer, &nest.inner};
  if (random_.one_in(2)) std::swap(loops[0], loops[1]);
  for (Loop* loop : loops) {
    if (loop->count == 1) continue;
    const uint32_t most = room / (loop->count - 1);
    uint32_t factor = leaps ? random_.edgy(0, most) : random_.small(0, 5);
    if (options_.aim == Core::Fast && !random_.one_in(3)) {
      if (use.operand == Operand::Dst) factor |= 1;
      if (use.operand == Operand::Wgt) factor = 0;
    }
    factor_of(*loop, use.operand) = std::min(factor, most);
    room -= std::min(factor, most) * (loop->count - 1);
  }
}

template <class Operation>
Composer::Play Composer::choose_loops(Operation op) {
  const std::span<const Use> used = uses(op);
  choose_uops(op, used);
  choose_counts(op);
  // Factors that are never used stay as noise.
  constexpr bool kIsGemm = std::same_as<Operation, Gemm>;
  for (Loop* loop : {&op.outer, &op.inner}) {
    loop->dst = random_.edgy(0, depth(Memory::Acc) - 1);
    loop->src = random_.edgy(0, depth(kIsGemm ? Memory::Inp : Memory::Acc) - 1);
    loop->wgt = kIsGemm ? random_.edgy(0, depth(Memory::Wgt) - 1) : 0;
  }
  for (const Use& use : used) choose_factors(op, use);
  if (!kIsGemm && random_.one_in(3)) op.inner.src = 0;  // The core can then hold the source.
  if constexpr (kIsGemm) {
    while (assigns_twice(op)) {
      uint32_t& count = random_.one_in(2) ? op.outer.count : op.inner.count;
      if (random_.one_in(3)) {
        op.uop_end = std::max(op.uop_end - 1, op.uop_begin + 1);
      } else {
        count -= (count + 2) / 4;
      }
    }
  }
  return [this, op](uint32_t) { append_loops(op); };
}

template <class Operation>
void Composer::append_loops(const Operation& op) {
  const std::span<const Use> used = uses(op);
  if (!is_in_range(op, used)) return;  // Its micro-ops were replaced since it was chosen.
  if constexpr (std::same_as<Operation, Gemm>) {
    if (assigns_twice(op)) return;
  }
  const std::span<const MicroOp> uops = uops_of(op);
  std::array<std::vector<Range>, 3> ranges;  // By operand.
  for (const Use& use : used) {
    footprint(op, uops, use.operand, ranges[size_t(use.operand)]);
    for (const Range range : ranges[size_t(use.operand)]) {
      if (use.reads) initialise(use.buffer, range);
    }
  }
  for (const Use& use : used) {
    for (const Range range : ranges[size_t(use.operand)]) {
      planner_->touch(Module::Compute, use.buffer, range, use.writes);
      std::fill_n(written_[place_of(use.buffer)].begin() + range.first, range.count, true);
    }
  }
  append({op});
}

bool Composer::assigns_twice(const Gemm& gemm) const {
  if (gemm.combine != Combine::Assign) return false;
  std::vector<Range> destinations;
  footprint(gemm, uops_of(gemm), Operand::Dst, destinations);
  return repeats_destination(gemm, destinations);
}

Composer::Play Composer::choose_gemm(Combine combine, bool reset) {
  return choose_loops(Gemm{.reset = reset, .combine = combine});
}

Composer::Play Composer::choose_alu() {
  Alu alu;
  alu.op = random_.one_of({AluOp::Min, AluOp::Max, AluOp::Add, AluOp::Add, AluOp::Shr, AluOp::Mul});
  alu.use_imm = random_.one_in(3);
  const uint32_t reach = random_.one_of({2U, 2U, 35U, 35U, 32768U});
  alu.imm = int32_t(random_.edgy(0, 2 * reach - 1) - reach);
  return choose_loops(alu);
}

}  // namespace vtakit::fuzz
