#include "decode_cache.hpp"

namespace vtakit::sim {
namespace {

// The bits of an instruction's first word that count: all but a transfer's addresses, and the
// unused bits that follow them in upstream's format.
constexpr uint64_t key_mask_of(const RawInstruction& bits) {
  constexpr Slot kDramBase = kFixedSlot<Field::DramBase>;
  constexpr uint64_t kBelowAddresses = (uint64_t{1} << kFixedSlot<Field::SramBase>.lsb) - 1;
  constexpr uint64_t kAboveAddresses = UINT64_MAX << (kDramBase.lsb + kDramBase.width);
  if (!is_transfer(bits)) return UINT64_MAX;
  return kBelowAddresses | (format_of(bits) == Format::Transfer ? 0 : kAboveAddresses);
}

}  // namespace

DecodeCache::DecodeCache(const Design& design) : design_(design), codec_(design.config) {
  by_hash_.fill(last_);
  for (size_t i = 0; i < kEntries; ++i) entries_[i].identity = i << timing::kLogBurstBeats;
}

Decoded* DecodeCache::look_up(const RawInstruction& bits) {
  const uint64_t mask = key_mask_of(bits);
  const RawInstruction key{{bits.words[0] & mask, bits.words[1]}};
  const uint64_t hash = (key.words[0] + key.words[1] * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
  Decoded*& decoded = by_hash_[hash >> (64 - kLogSlots)];
  if (decoded->matches(bits)) return decoded;
  decoded = &entries_[next_entry_++ % entries_.size()];
  decoded->identity += kIdentityStep;
  decoded->key = key;
  decoded->key_mask = mask;
  decode(*decoded, key);
  return decoded;
}

void DecodeCache::decode(Decoded& decoded, const RawInstruction& bits) const {
  decoded.module = module_of(bits);
  decoded.cost = idle_cost(token_bits(bits, decoded.module));
  decoded.kind = Decoded::Kind::Idle;
  decoded.why_illegal = {};
  decoded.uop_version = 0;

  const Opcode opcode = opcode_of(bits);
  if (is_load(bits)) {
    const Load& load = decoded.load = load_of(bits);
    decoded.why_illegal = why_illegal(load);
    if (decoded.why_illegal.empty() && load.sram_count() != 0)
      decode_transfer(decoded, load, transfer_cost(design_, load, decoded.cost.tokens));
  } else if (opcode == Opcode::Store) {
    const Store& store = decoded.store = store_of(bits);
    decoded.why_illegal = why_illegal(store);
    if (decoded.why_illegal.empty() && store.sram_count() != 0)
      decode_transfer(decoded, store, store_cost(design_, store, decoded.cost.tokens));
  } else if (opcode == Opcode::Gemm || opcode == Opcode::GemmWith) {
    decoded.gemm = std::get<Gemm>(codec_.decode(bits).operation);
    decoded.is_alu = false;
    decoded.counter = Counter::GemmOps;
    decoded.counted = decoded.gemm.reset ? 0 : decoded.gemm.steps();
    if (decoded.gemm.steps() != 0) decoded.kind = Decoded::Kind::Loops;
  } else if (opcode == Opcode::Alu) {
    decoded.alu = std::get<Alu>(codec_.decode(bits).operation);
    decoded.why_illegal = why_illegal(decoded.alu);
    decoded.is_alu = true;
    decoded.counter = Counter::AluOps;
    decoded.counted = decoded.alu.steps();
    if (decoded.alu.steps() != 0) decoded.kind = Decoded::Kind::Loops;
  } else if (opcode == Opcode::Finish) {
    decoded.kind = Decoded::Kind::Finish;
    decoded.cost.tokens |= kIsFinish;
  } else {
    decoded.why_illegal = "unknown opcode";
  }
  decoded.is_one_product =
      decoded.kind == Decoded::Kind::Loops && opcode == Opcode::Gemm && decoded.counted == 1;
  if (!decoded.why_illegal.empty()) decoded.kind = Decoded::Kind::Illegal;
}

void DecodeCache::decode_transfer(Decoded& decoded, const Transfer& transfer,
                                  const Cost& cost) const {
  constexpr std::array kCounters{
      Counter::UopLoadBytes,  Counter::WgtLoadBytes, Counter::InpLoadBytes, Counter::AccLoadBytes,
      Counter::OutStoreBytes, Counter::AccLoadBytes, Counter::AccLoadBytes, Counter::WgtLoadBytes};
  const Config& config = design_.config;
  const Memory memory = transfer.memory;
  decoded.kind = Decoded::Kind::Transfer;
  decoded.memory = memory;
  decoded.buffer = buffer_of(memory);
  decoded.sram_count = uint32_t(transfer.sram_count());
  decoded.last_sram_base = int64_t{config.depth(memory)} - int64_t(transfer.sram_count());
  decoded.log_element_bytes = uint32_t(config.log_element_bytes(memory));
  decoded.element_beats = timing::element_beats(design_, memory);
  decoded.rows = dram_rows(transfer, config.element_bytes(memory));
  decoded.dram_extent = transfer.y_size == 0 ? 0 : decoded.rows.end();
  decoded.counter = kCounters[size_t(memory)];
  decoded.counted = uint64_t{transfer.x_size} * transfer.y_size *
                    config.element_bytes(memory == Memory::Acc8Bit ? Memory::Acc : memory);
  decoded.cost = cost;
  decoded.first_beat_mask = transfer.x_size == 1 ? 0 : decoded.cost.burst_mask;
}

}  // namespace vtakit::sim
