#include "composer.hpp"

#include <algorithm>

#include "bits.hpp"

namespace vtakit::fuzz {
namespace {

constexpr uint64_t kAddressSpace = uint64_t{1} << 32;
// By buffer. Weights take longest to load. Parameters count in blocks of channels.
constexpr std::array<uint32_t, kBuffers.size()> kLargestWindows{24, 5, 24, 24, 3};

// Noise in every bit that no field of the format uses.
RawInstruction with_junk(const RawInstruction& clean, Format format, const FieldSlots& slots,
                         Random& random) {
  RawInstruction raw = noise(random);
  for (const FieldSpec& spec : kFields) {
    const Slot slot = slots.slot(format, spec.field);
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
      prefers_diagonals_(random.one_in(4)),
      uops_(depth(Memory::Uop)) {
  for (size_t i = 0; i < windows_.size(); ++i) {
    const uint32_t unit = kBuffers[i] == Memory::Param ? options.config.block() : 1;
    const uint32_t elements = kBuffers[i] == Memory::Param ? kChannelBlocks : depth(kBuffers[i]);
    const uint32_t count = random.between(2, std::min(kLargestWindows[i], elements));
    windows_[i] = {random.edgy(0, elements - count) * unit, count * unit};
    written_[i].resize(depth(kBuffers[i]));
  }
  const Move end = random.one_in(5) ? Move::Filled : Move::Count;
  for (size_t i = 0; i < size_t(end); ++i) {
    const auto move = Move(i);
    const bool is_common = move == Move::Gemm || move == Move::Alu || move == Move::Requantise;
    const uint32_t least = move == Move::Store ? 1 : 0;
    moves_.insert(moves_.end(), random.between(least, is_common ? 8 : 3), move);
  }
  if (options.aim == Core::Fast) moves_.insert(moves_.end(), {Move::Gemm, Move::Gemm, Move::Alu});
}

std::vector<RawInstruction> Composer::compose(const Bases& bases) {
  bases_ = bases;
  planner_.emplace(codec_.config());
  for (uint32_t left = random_.small(1, 30); left > 0; --left) {
    choose()(0);
    if (random_.one_in(3000)) unroll();
    if (random_.one_in(3000)) fill_a_queue();
    if (random_.one_in(200)) append_finish();
  }
  if (!random_.one_in(4)) choose_transfer(Memory::Out, random_.one_in(3))(0);
  append_finish();
  return planner_->instructions();
}

Composer::Play Composer::choose() {
  switch (moves_[random_.below(moves_.size())]) {
    case Move::Inp: return choose_transfer(Memory::Inp);
    case Move::Wgt:
      return choose_transfer(prefers_diagonals_ && !random_.one_in(4) ? Memory::Diagonal
                                                                      : Memory::Wgt);
    case Move::Acc: return choose_transfer(Memory::Acc);
    case Move::Acc8: return choose_transfer(Memory::Acc8Bit);
    case Move::Store: return choose_transfer(Memory::Out);
    case Move::Gemm: return choose_gemm(Combine::Add);
    case Move::Reset: return choose_gemm(Combine::Add, true);
    case Move::Assign: return choose_gemm(Combine::Assign);
    case Move::Max: return choose_gemm(Combine::Max);
    case Move::Filled: return choose_transfer(Memory::Inp, true);
    case Move::Diagonal: return choose_transfer(Memory::Diagonal);
    case Move::Param: return choose_parameters();
    case Move::Requantise: return choose_transfer(Memory::Out, true);
    case Move::Alu: return choose_alu();
    case Move::Uops: load_uops(random_.one_in(2) ? uses(Gemm{}) : uses(Alu{})); break;
    default: append_nothing();
  }
  return [](uint32_t) {};
}

// Hundreds of turns of a few instructions, as compilers emit them and the cycle model skips them.
void Composer::unroll() {
  if (goes_large_) return;
  std::vector<Play> body(random_.small(1, 6));
  for (Play& play : body) play = choose();
  is_unrolling_ = true;
  const uint32_t turns = random_.between(900, 2500) / uint32_t(body.size());
  for (uint32_t turn = 0; turn < turns; ++turn) {
    for (const Play& play : body) play(turn);
  }
  is_unrolling_ = false;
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
  const Range window = windows_[place_of(buffer_of(memory))];
  return window.first + random_.small(0, window.count - 1);
}

void Composer::append(const Instruction& instruction) {
  RawInstruction raw = codec_.encode(instruction);
  if (is_unrolling_) return planner_->append(raw);
  if (opcode_of(raw) == Opcode::Alu) {
    codec_.slots().set(raw, Format::Alu, Field::Reset, random_.below(2));
  }
  if (format_of(raw) == Format::Requantise && !store_of(raw).requantise->addend) {
    constexpr Slot kUnusedAddend = kFixedSlot<Field::Addend, Format::Requantise>;
    kUnusedAddend.set(raw, random_.edgy(0, kUnusedAddend.mask()));
  }
  if (random_.one_in(30)) planner_->touch_everything();
  planner_->append(with_junk(raw, format_of(raw), codec_.slots(), random_));
}

// An empty transfer or loop, with noise in all its other fields.
void Composer::append_nothing() {
  const FieldSlots& slots = codec_.slots();
  const Opcode opcode = random_.one_of({Opcode::Load, Opcode::Store, Opcode::Gemm, Opcode::Alu,
                                        Opcode::GemmWith, Opcode::FilledLoad});
  const Format format = format_of(opcode);
  RawInstruction raw = noise(random_);
  slots.set(raw, format, Field::Opcode, int(opcode));
  for (const Slot slot : kTokenSlots) slot.set(raw, 0);
  if (format == Format::Alu) slots.set(raw, format, Field::AluOpcode, random_.below(5));

  if (is_transfer(raw)) {
    slots.set(raw, format, Field::XSize, 0);
  } else if (random_.one_in(2)) {
    slots.set(raw, format, random_.one_of({Field::IterOut, Field::IterIn}), 0);
  } else {
    const uint32_t begin = slots.slot(format, Field::UopBegin).get(raw);
    slots.set(raw, format, Field::UopEnd, random_.edgy(0, begin));
  }
  planner_->append(raw);
}

void Composer::append_finish() {
  if (random_.one_in(2)) planner_->touch_everything();
  append({Finish{}});
}

Transfer Composer::random_shape(Memory memory) {
  const Range window = windows_[place_of(buffer_of(memory))];
  const bool large = goes_large_ && random_.one_in(4);
  const uint32_t most = std::min(depth(memory), !large                             ? window.count
                                                : buffer_of(memory) == Memory::Wgt ? 40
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

DramRows Composer::rows_of(const Transfer& transfer) const {
  return dram_rows(transfer, codec_.config().element_bytes(transfer.memory),
                   bases_.of(transfer.memory));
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
  if (rows_of(transfer).end() > kAddressSpace) {
    transfer.x_stride = transfer.x_size;
    point_at(transfer, uint32_t(kAddressSpace - transfer.y_size * rows_of(transfer).row_bytes));
  }
  arena_.touch(rows_of(transfer));
}

void Composer::append_transfer(const Transfer& transfer, const Extras& extras) {
  const bool stores = transfer.memory == Memory::Out;
  const Module module = module_of(stores ? Opcode::Store : Opcode::Load, transfer.memory);
  const Memory buffer = buffer_of(transfer.memory);
  const Range range{transfer.sram_base, uint32_t(transfer.sram_count())};
  if (range.count != 0) {
    if (stores) initialise(buffer, range);
    if (extras.requantise) prepare_requantiser(transfer, *extras.requantise);
    std::fill_n(written_[place_of(buffer)].begin() + range.first, range.count, true);
    if (buffer != Memory::Uop) planner_->touch(module, buffer, range, !stores);
  }
  if (transfer.y_size != 0) planner_->touch(module, rows_of(transfer));
  append(stores ? Instruction{Store{transfer, extras.requantise}}
                : Instruction{Load{transfer, extras.fill}});
}

Composer::Play Composer::choose_transfer(Memory memory, bool is_extended) {
  constexpr uint32_t kMostFilledRows = kFixedSlot<Field::YPad0, Format::FilledLoad>.mask();
  Transfer first = random_shape(memory);
  Extras extras;
  if (is_extended && memory == Memory::Out) {
    extras.requantise = random_requantise(first);
  } else if (is_extended) {
    while (std::max(first.pad.top, first.pad.bottom) > kMostFilledRows ||
           (!first.pad.any() && !random_.one_in(4))) {
      first = random_shape(memory);
    }
    extras.fill = int8_t(random_.edgy(0, UINT8_MAX) + INT8_MIN);
  }
  place_in_data(first);
  return [this, first, extras, step = random_.one_of({0U, 0U, 1U, 16U})](uint32_t turn) {
    Transfer moved = first;
    moved.dram_base += step * (turn % 16);
    const bool fits = moved.y_size != 0 && rows_of(moved).end() <= kAddressSpace;
    if (fits) arena_.touch(rows_of(moved));
    append_transfer(fits ? moved : first, extras);
  };
}

void Composer::initialise(Memory buffer, Range range) {
  const std::vector<bool>& written = written_[place_of(buffer)];
  const Range window = windows_[place_of(buffer)];
  for (uint32_t first = range.first; first < range.end(); ++first) {
    if (written[first]) continue;
    const bool in_window = window.first <= first && first < window.end();
    const uint32_t end = in_window ? std::max(window.end(), range.end()) : range.end();
    Transfer load{buffer, first, 0, 1, end - first};
    if (buffer == Memory::Acc && random_.one_in(2)) load.memory = Memory::Acc8Bit;
    if (buffer == Memory::Wgt && prefers_diagonals_) load.memory = Memory::Diagonal;
    if (buffer == Memory::Param) {
      load_records(load);
    } else {
      place_in_data(load);
      append_transfer(load);
    }
  }
}

}  // namespace vtakit::fuzz
