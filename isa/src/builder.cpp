#include "vtakit/isa/builder.hpp"

#include <fmt/core.h>

#include <concepts>
#include <utility>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

// Loading later kernels along with an earlier one saves a memory latency each, but delays the
// first by a cycle for every micro-op.
constexpr uint32_t kLongestMergedUopLoad = 128;

Kernel over(Range dst, uint32_t src = 0, uint32_t src_step = 0) {
  return {{{dst.first, src}}, {}, {dst.count, 1, src_step}};
}

}  // namespace

Builder::Builder(const Config& config, Target target)
    : codec_(config), target_(target), hardware_(capabilities_of(target)), planner_(config) {
  // What an earlier program left in the accumulators may be stale too.
  if (!hardware_.stores_accumulators) stale_.emplace(config, true);
}

void Builder::reserve_scratch(Range accumulators) {
  if (accumulators.count != 0) {
    check_index(Memory::Acc, uint64_t{accumulators.first} + accumulators.count - 1);
  }
  scratch_ = accumulators;
}

void Builder::reserve_zeros(uint32_t address) {
  if (address % config().largest_element_bytes() != 0) {
    throw Error(fmt::format("the zeros at {:#x} are not aligned to {} bytes", address,
                            config().largest_element_bytes()));
  }
  zeros_ = address;
}

void Builder::check_index(Memory buffer, uint64_t index) const {
  if (index < config().depth(buffer)) return;
  throw Error(fmt::format("instruction {} would use {}[{}], but the buffer holds {} elements",
                          size(), name(buffer), index, config().depth(buffer)));
}

void Builder::require_extension(std::string_view what) const {
  if (!hardware_.has_extension) refuse(fmt::format("cannot {}: it lacks the extension", what));
}

void Builder::check_reads(const Transfer& store, const Requantise& how) const {
  const RequantiserReads reads = reads_of(store, how, config());
  if (reads.channels.end() > config().table_index()) {
    throw Error(fmt::format("instruction {} would use block {} of the scales, but there are {}",
                            size(), reads.channels.end() / config().block() - 1, kChannelBlocks));
  }
  if (how.addend) check_index(Memory::Acc, reads.addends.end() - 1);
}

// `op` has all that the tile does not say.
template <class Operation>
void Builder::transfer(Operation op, const Tile& tile) {
  const uint32_t element_bytes = config().element_bytes(op.memory);
  if (tile.address % element_bytes != 0) {
    throw Error(
        fmt::format("instruction {}: address {:#x} is not a multiple of the {} bytes of "
                    "an {} element",
                    size(), tile.address, element_bytes, name(op.memory)));
  }
  op.dram_base = tile.address / element_bytes;
  op.y_size = tile.height;
  op.x_size = tile.width;
  op.x_stride = tile.height > 1 ? tile.stride.value_or(tile.width) : tile.width;
  codec_.encode({op});
  if (op.sram_count() == 0) return;
  check_index(buffer_of(op.memory), op.sram_base + op.sram_count() - 1);
  if constexpr (std::same_as<Operation, Store>) {
    if (op.requantise) check_reads(op, *op.requantise);
  }
  lower(op);
}

void Builder::append(const RawInstruction& raw, const Transfer& transfer) {
  const Module module = module_of(raw);
  planner_.touch(module, buffer_of(transfer.memory),
                 {transfer.sram_base, uint32_t(transfer.sram_count())}, module != Module::Store);
  if (transfer.y_size != 0) {
    planner_.touch(module, dram_rows(transfer, config().element_bytes(transfer.memory)));
  }
  planner_.append(raw);
}

void Builder::emit(const Load& load) {
  append(codec_.encode({load}), load);
  if (stale_) stale_->update(load);
}

void Builder::emit(const Store& store) {
  if (store.requantise) {
    const RequantiserReads reads = reads_of(store, *store.requantise, config());
    for (const auto& [buffer, range] : {std::pair(Memory::Param, reads.channels),
                                        {Memory::Param, reads.table},
                                        {Memory::Param, reads.settings},
                                        {Memory::Acc, reads.addends}}) {
      if (range.count != 0) planner_.touch(Module::Store, buffer, range, false);
    }
  }
  append(codec_.encode({store}), store);
}

void Builder::load(Memory memory, uint32_t index, const Tile& from, const Padding& pad) {
  if (memory == Memory::Uop || memory == Memory::Out || memory > Memory::Diagonal) {
    throw Error(
        "Builder::load takes Inp, Wgt, Acc, Acc8Bit, Param or Diagonal; micro-ops come with their "
        "kernels");
  }
  if (memory > Memory::Acc8Bit) require_extension(fmt::format("load memory {}", name(memory)));
  transfer(Load{{.memory = memory, .sram_base = index, .pad = pad}}, from);
}

void Builder::load_filled(uint32_t index, const Tile& from, const Padding& pad, int8_t fill) {
  if (fill == 0 || !pad.any()) return load(Memory::Inp, index, from, pad);
  require_extension("pad with anything but zeros");
  transfer(Load{{.memory = Memory::Inp, .sram_base = index, .pad = pad}, fill}, from);
}

void Builder::store(const Tile& to, uint32_t index) {
  transfer(Store{{.memory = Memory::Out, .sram_base = index}}, to);
}

void Builder::store(const Tile& to, uint32_t index, const Requantise& how) {
  require_extension("requantise in a STORE");
  const Store op{{.memory = Memory::Out, .sram_base = index, .x_size = 1}, how};
  if (const std::string_view why = why_illegal(op); !why.empty()) throw Error(std::string(why));
  transfer(op, to);
}

// Without the extension, a reset and a GEMM do the same.
Gemm Builder::assigning(Gemm gemm, const Kernel& kernel) {
  footprint(gemm, kernel.uops, Operand::Dst, ranges_);
  if (repeats_destination(gemm, ranges_)) {
    throw Error(fmt::format("instruction {} would assign to an accumulator twice", size()));
  }
  if (hardware_.has_extension) return gemm;
  codec_.encode({gemm});  // Whatever does not fit must throw before the reset.
  reset(kernel);
  gemm.combine = Combine::Add;
  return gemm;
}

template <class Operation>
void Builder::compute(Operation op, const Kernel& kernel) {
  if (kernel.uops.size() > config().depth(Memory::Uop)) {
    throw Error(fmt::format("instruction {} has {} micro-ops, but the buffer holds {}", size(),
                            kernel.uops.size(), config().depth(Memory::Uop)));
  }
  op = with_loops(op, kernel);
  if (op.steps() == 0) return;

  for (const Use& use : uses(op)) {
    check_index(use.buffer, highest_index(op, kernel.uops, use.operand));
  }
  if constexpr (std::same_as<Operation, Gemm>) {
    if (op.combine == Combine::Assign) op = assigning(op, kernel);
  }
  if (!is_upstream(target_)) return append(op, kernel);
  // One operation may become many instructions, so whatever does not fit must throw before any.
  for (const MicroOp& uop : kernel.uops) codec_.encode(uop);
  codec_.encode({op});
  lower(op, kernel);
}

template <class Operation>
void Builder::append(const Operation& op, const Kernel& kernel) {
  std::vector<uint32_t> packed;
  packed.reserve(kernel.uops.size());
  for (const MicroOp& uop : kernel.uops) packed.push_back(codec_.encode(uop));
  RawInstruction raw = codec_.encode({op});

  const uint32_t begin = make_resident(packed);
  const Format format = format_of(opcode_of(raw));
  codec_.slots().set(raw, format, Field::UopBegin, begin);
  codec_.slots().set(raw, format, Field::UopEnd, begin + op.uop_end);
  for (const Use& use : uses(op)) {
    footprint(op, kernel.uops, use.operand, ranges_);
    for (const Range range : ranges_)
      planner_.touch(Module::Compute, use.buffer, range, use.writes);
  }
  planner_.append(raw);
  if (stale_) stale_->update(op, kernel.uops);
}

void Builder::emit(const Gemm& gemm, const Kernel& kernel) {
  append(with_loops(gemm, kernel), kernel);
}

void Builder::emit(const Alu& alu, const Kernel& kernel) {
  append(with_loops(alu, kernel), kernel);
}

// Kernels fill the buffer from the bottom. When one no longer fits, all are dropped.
uint32_t Builder::make_resident(const std::vector<uint32_t>& uops) {
  if (const auto found = resident_.find(uops); found != resident_.end()) return found->second;
  const auto count = uint32_t(uops.size());
  if (uops_on_chip_ + count > uop_depth()) {
    resident_.clear();
    uops_on_chip_ = 0;
    open_uop_load_.reset();
  }

  RawInstruction* open = open_uop_load_ ? &planner_.instructions()[*open_uop_load_] : nullptr;
  const uint32_t merged = open != nullptr ? transfer_of(*open).x_size + count : UINT32_MAX;
  if (merged <= kLongestMergedUopLoad) {
    kFixedSlot<Field::XSize>.set(*open, merged);
    kFixedSlot<Field::XStride>.set(*open, merged);
  } else {
    const Load load{{Memory::Uop, uops_on_chip_, uint32_t(uops_.size()), 1, count, count}};
    planner_.append(codec_.encode({load}));
    open_uop_load_ = size() - 1;
  }
  uops_.insert(uops_.end(), uops.begin(), uops.end());
  resident_.emplace(uops, uops_on_chip_);
  return std::exchange(uops_on_chip_, uops_on_chip_ + count);
}

void Builder::gemm(const Kernel& kernel, Combine combine) {
  if (combine == Combine::Max) require_extension("take a maximum in a GEMM");
  compute(Gemm{.combine = combine}, kernel);
}

void Builder::reset(const Kernel& kernel) { compute(Gemm{.reset = true}, kernel); }

void Builder::reset(Range accumulators) { reset(over(accumulators)); }

void Builder::alu(AluOp op, const Kernel& kernel) { compute(Alu{.op = op}, kernel); }

void Builder::alu(AluOp op, Range dst, Range src) {
  if (src.count != dst.count && src.count != 1) {
    throw Error(fmt::format("instruction {}: {} source elements for {} destinations", size(),
                            src.count, dst.count));
  }
  alu(op, over(dst, src.first, src.count == 1 ? 0 : 1));
}

void Builder::alu(AluOp op, const Kernel& kernel, Immediate immediate) {
  compute(Alu{.op = op, .use_imm = true, .imm = immediate.value}, kernel);
}

// Upstream's Chisel core reads the source even with an immediate, so let it be the destination.
void Builder::alu(AluOp op, Range dst, Immediate immediate) {
  alu(op, over(dst, dst.first, 1), immediate);
}

void Builder::raw(const Instruction& instruction) { planner_.append(codec_.encode(instruction)); }

void Builder::split() {
  if (size() > (splits_.empty() ? 0 : splits_.back())) splits_.push_back(size());
}

Program Builder::finish() {
  // Upstream's hardware raises done without waiting for the other modules.
  planner_.touch_everything();
  planner_.append(codec_.encode({Finish{}}));
  Program program{config(), std::move(planner_.instructions()), std::move(uops_),
                  std::move(splits_)};
  *this = Builder(program.config, target_);
  return program;
}

}  // namespace vtakit
