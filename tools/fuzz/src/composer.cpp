#include "composer.hpp"

#include <algorithm>

#include "bits.hpp"

namespace vtakit::fuzz {
namespace {

// By buffer. Weights take longest to load.
constexpr std::array<uint32_t, 4> kLargestWindows{24, 5, 24, 24};

constexpr uint32_t& factor_of(Loop& loop, Operand operand) {
  return operand == Operand::Dst ? loop.dst : operand == Operand::Src ? loop.src : loop.wgt;
}

// Noise in every bit that no field of the format uses.
RawInstruction with_junk(const RawInstruction& clean, Format format, const Layout& layout,
                         Random& random) {
  RawInstruction raw = noise(random);
  for (const FieldSpec& spec : kFields) {
    const Slot slot = layout.slot(format, spec.field);
    if (spec.in(format)) slot.set(raw, slot.get(clean));
  }
  return raw;
}

}  // namespace

Composer::Composer(const GeneratorOptions& options, Random& random, Arena& arena)
    : options_(options),
      codec_(options.config),
      random_(random),
      arena_(arena),
      goes_large_(random.one_in(60)),
      uops_(depth(Memory::Uop)) {
  for (size_t i = 0; i < windows_.size(); ++i) {
    const uint32_t elements = depth(Memory(i));
    const uint32_t count = random.between(2, std::min(kLargestWindows[i], elements));
    windows_[i] = {random.edgy(0, elements - count), count};
    written_[i].resize(elements);
  }
  for (size_t i = 0; i < size_t(Move::Count); ++i) {
    const auto move = Move(i);
    const bool is_loop = move == Move::Gemm || move == Move::Alu;
    const uint32_t least = move == Move::Store ? 1 : 0;
    moves_.insert(moves_.end(), random.between(least, is_loop ? 8 : 3), move);
  }
  if (options.aim == Core::Fast) moves_.insert(moves_.end(), {Move::Gemm, Move::Gemm, Move::Alu});
}

std::vector<RawInstruction> Composer::compose(const Bases& bases) {
  bases_ = bases;
  planner_.emplace(codec_.config());
  for (uint32_t left = random_.small(1, 30); left > 0; --left) {
    play(moves_[random_.below(moves_.size())]);
    if (random_.one_in(3000)) fill_a_queue();
    if (random_.one_in(200)) append_finish();
  }
  if (!random_.one_in(4)) transfer(Memory::Out);
  append_finish();
  return planner_->instructions();
}

void Composer::play(Move move) {
  switch (move) {
    case Move::Inp: return transfer(Memory::Inp);
    case Move::Wgt: return transfer(Memory::Wgt);
    case Move::Acc: return transfer(Memory::Acc);
    case Move::Acc8: return transfer(Memory::Acc8Bit);
    case Move::Uops: return load_uops(random_.one_in(2) ? uses(Gemm{}) : uses(Alu{}));
    case Move::Store: return transfer(Memory::Out);
    case Move::Gemm: return append_loops(Gemm{});
    case Move::Reset: return append_loops(Gemm{.reset = true});
    case Move::Alu: return append_loops(random_alu());
    default: return append_nothing();
  }
}

// More small transfers for one module than its queue holds, each slower than its fetch.
void Composer::fill_a_queue() {
  const Memory memory = random_.one_of({Memory::Inp, Memory::Acc8Bit, Memory::Out});
  for (uint32_t left = kInstructionQueueDepth + random_.between(150, 300); left > 0; --left) {
    Transfer one{memory, index_in_window(memory), 0, 1, 1};
    place_in_data(one);
    append_transfer(one);
  }
}

uint32_t Composer::index_in_window(Memory memory) {
  const Range window = windows_[size_t(buffer_of(memory))];
  return window.first + random_.small(0, window.count - 1);
}

void Composer::append(const Instruction& instruction) {
  RawInstruction raw = codec_.encode(instruction);
  if (opcode_of(raw) == Opcode::Alu) {
    codec_.layout().set(raw, Format::Alu, Field::Reset, random_.below(2));
  }
  if (random_.one_in(30)) planner_->touch_everything();
  planner_->append(with_junk(raw, format_of(opcode_of(raw)), codec_.layout(), random_));
}

// An empty transfer or loop, with noise in all its other fields.
void Composer::append_nothing() {
  const Layout& layout = codec_.layout();
  const Opcode opcode = random_.one_of({Opcode::Load, Opcode::Store, Opcode::Gemm, Opcode::Alu});
  const Format format = format_of(opcode);
  RawInstruction raw = noise(random_);
  layout.set(raw, format, Field::Opcode, int(opcode));
  for (const Slot slot : kTokenSlots) slot.set(raw, 0);
  if (format == Format::Alu) layout.set(raw, format, Field::AluOpcode, random_.below(5));

  if (format == Format::Transfer) {
    layout.set(raw, format, Field::XSize, 0);
  } else if (random_.one_in(2)) {
    layout.set(raw, format, random_.one_of({Field::IterOut, Field::IterIn}), 0);
  } else {
    const uint32_t begin = layout.slot(format, Field::UopBegin).get(raw);
    layout.set(raw, format, Field::UopEnd, random_.edgy(0, begin));
  }
  planner_->append(raw);
}

void Composer::append_finish() {
  if (random_.one_in(2)) planner_->touch_everything();
  append({Finish{}});
}

Transfer Composer::random_shape(Memory memory) {
  const Range window = windows_[size_t(buffer_of(memory))];
  const bool large = goes_large_ && random_.one_in(4);
  const uint32_t most = std::min(depth(memory), !large                  ? window.count
                                                : memory == Memory::Wgt ? 40
                                                                        : 600);
  Transfer shape{memory};
  do {
    shape.y_size = random_.one_in(25) ? 0 : random_.small(1, large ? most : 4);
    shape.x_size = random_.between(1, std::max(most / std::max(shape.y_size, 1U), 1U));
    shape.pad = {};
    if (memory != Memory::Out && random_.one_in(3)) {
      const auto side = [&] { return random_.one_in(2) ? 0 : random_.small(1, large ? 15 : 3); };
      shape.pad = {side(), side(), side(), side()};
    }
  } while (shape.sram_count() > std::min(depth(memory), 2 * most + 8));

  const auto count = uint32_t(shape.sram_count());
  const uint32_t last_base = depth(memory) - count;
  shape.sram_base =
      count == 0 ? random_.edgy(0, UINT16_MAX) : std::min(index_in_window(memory), last_base);
  shape.x_stride = random_.one_in(2) ? shape.x_size : random_.below(2 * shape.x_size + 3);
  return shape;
}

void Composer::point_at(Transfer& transfer, uint32_t address) const {
  transfer.dram_base =
      (address - bases_.of(transfer.memory)) / codec_.config().element_bytes(transfer.memory);
}

void Composer::place_in_data(Transfer& transfer) {
  if (transfer.y_size == 0) {
    transfer.dram_base = uint32_t(random_.bits());
    return;
  }
  const uint32_t bytes = codec_.config().element_bytes(transfer.memory);
  const uint32_t spread = std::min(random_.one_of({4U, 16U, 64U}) * bytes, 4 * kPageBytes);
  const uint32_t address = (arena_.hot_spot() - spread / 2 + random_.below(spread)) & -bytes;
  if (transfer.y_size == 1 || (transfer.y_size <= 3 && random_.one_in(20))) {
    transfer.x_stride = random_.edgy(0, UINT16_MAX);
  }
  point_at(transfer, address);
  const auto rows = [&] { return dram_rows(transfer, bytes, bases_.of(transfer.memory)); };
  constexpr uint64_t kAddressSpace = uint64_t{1} << 32;
  if (rows().end() > kAddressSpace) {
    transfer.x_stride = transfer.x_size;
    point_at(transfer, uint32_t(kAddressSpace - transfer.y_size * rows().row_bytes));
  }
  arena_.touch(rows());
}

void Composer::append_transfer(const Transfer& transfer) {
  const bool stores = transfer.memory == Memory::Out;
  const Module module = module_of(stores ? Opcode::Store : Opcode::Load, transfer.memory);
  const Memory buffer = buffer_of(transfer.memory);
  const Range range{transfer.sram_base, uint32_t(transfer.sram_count())};
  if (range.count != 0) {
    if (stores) initialise(buffer, range);
    std::fill_n(written_[size_t(buffer)].begin() + range.first, range.count, true);
    if (buffer != Memory::Uop) planner_->touch(module, buffer, range, !stores);
  }
  if (transfer.y_size != 0) {
    planner_->touch(module, dram_rows(transfer, codec_.config().element_bytes(transfer.memory),
                                      bases_.of(transfer.memory)));
  }
  append(stores ? Instruction{Store{transfer}} : Instruction{Load{transfer}});
}

void Composer::transfer(Memory memory) {
  Transfer shape = random_shape(memory);
  place_in_data(shape);
  append_transfer(shape);
}

void Composer::initialise(Memory buffer, Range range) {
  const std::vector<bool>& written = written_[size_t(buffer)];
  const Range window = windows_[size_t(buffer)];
  for (uint32_t first = range.first; first < range.end(); ++first) {
    if (written[first]) continue;
    const bool in_window = window.first <= first && first < window.end();
    const uint32_t end = in_window ? std::max(window.end(), range.end()) : range.end();
    const Memory memory = buffer == Memory::Acc && random_.one_in(2) ? Memory::Acc8Bit : buffer;
    Transfer load{memory, first, 0, 1, end - first};
    place_in_data(load);
    append_transfer(load);
  }
}

uint32_t Composer::random_uop(std::span<const Use> purpose) {
  constexpr std::array kFieldOf{Field::Dst, Field::Src, Field::Wgt};
  RawInstruction raw = noise(random_);
  for (const Use& use : purpose) {
    const uint32_t index =
        random_.one_in(40) ? random_.edgy(0, depth(use.buffer) - 1) : index_in_window(use.buffer);
    codec_.layout().set(raw, Format::MicroOp, kFieldOf[size_t(use.operand)], index);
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

std::span<const MicroOp> Composer::choose_uops(LoopNest& nest, std::span<const Use> used) {
  for (bool fresh = uop_loads_.empty() || random_.one_in(4);; fresh = true) {
    if (fresh) load_uops(used);
    const size_t age = fresh ? 0 : random_.small(0, uint32_t(uop_loads_.size() - 1));
    const Range loaded = uop_loads_[uop_loads_.size() - 1 - age];
    const uint32_t most = goes_large_ ? loaded.count : std::min(loaded.count, 6U);
    const uint32_t count = random_.one_in(3) ? 1 : random_.small(1, most);
    nest.uop_begin = loaded.first + random_.edgy(0, loaded.count - count);
    nest.uop_end = nest.uop_begin + count;

    const auto uops = std::span(uops_).subspan(nest.uop_begin, count);
    const auto is_in_range = [&](const Use& use) {
      return highest_index(LoopNest{}, uops, use.operand) < depth(use.buffer);
    };
    if (std::ranges::all_of(used, is_in_range)) return uops;
  }
}

void Composer::choose_counts(LoopNest& nest) {
  const uint32_t least = options_.aim == Core::Fast && !random_.one_in(3) ? 2 : 1;
  nest.outer.count = random_.small(least, 6);
  nest.inner.count = random_.small(least, 7);
  if (!goes_large_ || nest.uop_end - nest.uop_begin > 1 || !random_.one_in(4)) return;
  const uint32_t longest = codec_.layout().slot(Format::Gemm, Field::IterIn).mask();
  nest.outer.count = random_.edgy(1, longest >> random_.below(8));
  nest.inner.count = 1;
  if (random_.one_in(2)) std::swap(nest.outer.count, nest.inner.count);
}

void Composer::choose_factors(LoopNest& nest, std::span<const MicroOp> uops, const Use& use) {
  const auto highest = uint32_t(highest_index(LoopNest{}, uops, use.operand));
  const uint32_t end = windows_[size_t(use.buffer)].end();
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
void Composer::append_loops(Operation op) {
  const std::span<const Use> used = uses(op);
  const std::span<const MicroOp> uops = choose_uops(op, used);
  choose_counts(op);
  // Factors that are never used stay as noise.
  constexpr bool kIsGemm = std::same_as<Operation, Gemm>;
  for (Loop* loop : {&op.outer, &op.inner}) {
    loop->dst = random_.edgy(0, depth(Memory::Acc) - 1);
    loop->src = random_.edgy(0, depth(kIsGemm ? Memory::Inp : Memory::Acc) - 1);
    loop->wgt = kIsGemm ? random_.edgy(0, depth(Memory::Wgt) - 1) : 0;
  }
  for (const Use& use : used) choose_factors(op, uops, use);
  if (!kIsGemm && random_.one_in(3)) op.inner.src = 0;  // The core can then hold the source.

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
      std::fill_n(written_[size_t(use.buffer)].begin() + range.first, range.count, true);
    }
  }
  append({op});
}

Alu Composer::random_alu() {
  Alu alu;
  alu.op = random_.one_of({AluOp::Min, AluOp::Max, AluOp::Add, AluOp::Add, AluOp::Shr, AluOp::Mul});
  alu.use_imm = random_.one_in(3);
  const uint32_t reach = random_.one_of({2U, 2U, 35U, 35U, 32768U});
  alu.imm = int32_t(random_.edgy(0, 2 * reach - 1) - reach);
  return alu;
}

}  // namespace vtakit::fuzz
