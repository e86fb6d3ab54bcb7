#include "shapes.hpp"

namespace vtakit::sim {

Shapes::Shapes(const Design& design) : design_(design), codec_(design.config) {
  by_hash_.fill(last_);
  for (size_t i = 0; i < kShapes; ++i) shapes_[i].identity = i << kLogMostBurstBeats;
}

Shape* Shapes::look_up(const RawInstruction& bits) {
  constexpr uint64_t kBelowAddresses = (uint64_t{1} << kFixedSlot<Field::SramBase>.lsb) - 1;
  const uint64_t mask =
      format_of(opcode_of(bits)) == Format::Transfer ? kBelowAddresses : UINT64_MAX;
  const RawInstruction key{{bits.words[0] & mask, bits.words[1]}};
  const uint64_t hash = (key.words[0] + key.words[1] * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
  Shape*& shape = by_hash_[hash >> (64 - kLogSlots)];
  if (shape->matches(bits)) return shape;
  shape = &shapes_[decoded_++ % shapes_.size()];
  shape->identity += kIdentityStep;
  shape->key = key;
  shape->key_mask = mask;
  decode(*shape, key);
  return shape;
}

void Shapes::decode(Shape& shape, const RawInstruction& bits) const {
  shape.module = module_of(bits);
  shape.step = {.tokens = token_bits(bits, shape.module)};
  shape.kind = Shape::Kind::Idle;
  shape.why_illegal = {};
  shape.uop_version = 0;

  const Opcode opcode = opcode_of(bits);
  if (format_of(opcode) == Format::Transfer) {
    const Transfer transfer = transfer_of(bits);
    shape.why_illegal =
        opcode == Opcode::Load ? why_illegal(Load{transfer}) : why_illegal(Store{transfer});
    if (shape.why_illegal.empty() && transfer.sram_count() != 0) decode_transfer(shape, transfer);
  } else if (opcode == Opcode::Gemm) {
    shape.gemm = std::get<Gemm>(codec_.decode(bits).operation);
    shape.is_alu = false;
    shape.counter = Counter::GemmOps;
    shape.counted = shape.gemm.reset ? 0 : shape.gemm.steps();
    if (shape.gemm.steps() != 0) shape.kind = Shape::Kind::Loops;
  } else if (opcode == Opcode::Alu) {
    shape.alu = std::get<Alu>(codec_.decode(bits).operation);
    shape.why_illegal = why_illegal(shape.alu);
    shape.is_alu = true;
    shape.counter = Counter::AluOps;
    shape.counted = shape.alu.steps();
    if (shape.alu.steps() != 0) shape.kind = Shape::Kind::Loops;
  } else if (opcode == Opcode::Finish) {
    shape.kind = Shape::Kind::Finish;
    shape.step.tokens |= kIsFinish;
  } else {
    shape.why_illegal = "unknown opcode";
  }
  shape.is_one_product = shape.kind == Shape::Kind::Loops && !shape.is_alu && shape.counted == 1;
  if (!shape.why_illegal.empty()) shape.kind = Shape::Kind::Illegal;
}

void Shapes::decode_transfer(Shape& shape, const Transfer& transfer) const {
  constexpr std::array kCounters{Counter::UopLoadBytes,  Counter::WgtLoadBytes,
                                 Counter::InpLoadBytes,  Counter::AccLoadBytes,
                                 Counter::OutStoreBytes, Counter::AccLoadBytes};
  const Config& config = design_.config;
  const Memory memory = transfer.memory;
  shape.kind = Shape::Kind::Transfer;
  shape.transfer = transfer;
  shape.sram_count = uint32_t(transfer.sram_count());
  shape.last_sram_base = int64_t{config.depth(memory)} - int64_t(transfer.sram_count());
  shape.log_element_bytes = uint32_t(config.log_element_bytes(memory));
  shape.log_element_beats = log_element_beats(design_, memory);
  shape.rows = dram_rows(transfer, config.element_bytes(memory));
  shape.dram_extent = transfer.y_size == 0 ? 0 : shape.rows.end();
  shape.counter = kCounters[size_t(memory)];
  shape.counted = uint64_t{transfer.x_size} * transfer.y_size *
                  config.element_bytes(memory == Memory::Acc8Bit ? Memory::Acc : memory);
  shape.step = step_of(design_, transfer, shape.step.tokens);
  shape.first_beat_mask = transfer.x_size == 1 ? 0 : (1U << shape.step.log_burst) - 1;
}

}  // namespace vtakit::sim
