#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "dram_port.hpp"
#include "hazards.hpp"
#include "step.hpp"
#include "verdict.hpp"
#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {

/// Carries out one instruction: checks it, computes its values, counts it, and says how long it
/// takes. An instruction that is illegal or out of range is reported, and does nothing.
///
/// A program may consist of a million instructions that each move one element, so the common paths
/// are inline, and whatever can be is worked out once for each distinct GEMM or ALU instruction.
class Executor {
 public:
  using Actor = Hazards::Actor;

  /// A GEMM or ALU instruction, with what follows from it and from the present micro-ops.
  struct Prepared {
    RawInstruction bits;
    uint64_t uop_version = 0;
    uint64_t cycles = 1;
    uint64_t counted = 0;
    bool runs = false;  ///< It is legal, in range and not empty.
    bool is_sound = false;
    Gemm gemm;
    Alu alu;
    std::span<const MicroOp> uops;
    std::vector<Range> inputs, weights, sources, destinations;
  };

  Executor(const Design& design, Dram& dram, const SimulationOptions& options,
           const Listing& listing, Verdict& verdict, Hazards& hazards);

  void set_bases(const Bases& bases);
  void ignore_tensor_addresses() { needs_tensors_ = datapath_ != nullptr; }
  void forget_windows() { port_.forget_windows(); }
  void inspect(Machine::Inspector inspector) { inspector_ = std::move(inspector); }
  Stamp inspected() const { return inspected_; }
  bool checks_hazards() const { return checks_hazards_; }
  Counters& counters() { return counters_; }
  std::vector<int32_t> peek(Memory buffer, uint32_t index) const;

  const Prepared& prepare(const RawInstruction& bits, Stamp stamp) {
    constexpr uint64_t kTokens = uint64_t{15} << kFixedSlot<Field::PopPrev>.lsb;
    const RawInstruction key{{bits.words[0] & ~kTokens, bits.words[1]}};
    const uint64_t hash = (key.words[0] + key.words[1] * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
    Prepared& prepared = prepared_[hash >> (64 - kLogPrepared)];
    if (prepared.uop_version != uop_version_ || prepared.bits.words[0] != key.words[0] ||
        prepared.bits.words[1] != key.words[1]) {
      prepare_anew(prepared, key, stamp);
    }
    return prepared;
  }

  [[gnu::always_inline]] Step compute(const Prepared& prepared, const Actor& actor) {
    if (inspector_ && prepared.is_sound) [[unlikely]]
      show(actor.stamp);
    if (!prepared.runs) [[unlikely]]
      return {};
    const bool is_alu = opcode_of(prepared.bits) == Opcode::Alu;
    if (checks_hazards_) {
      for (const Range range : prepared.inputs) hazards_.read(Memory::Inp, range, actor);
      for (const Range range : prepared.weights) hazards_.read(Memory::Wgt, range, actor);
      for (const Range range : prepared.sources) hazards_.read_own(Memory::Acc, range, actor.stamp);
      for (const Range range : prepared.destinations) {
        if (prepared.counted != 0) hazards_.read_own(Memory::Acc, range, actor.stamp);
        hazards_.write(Memory::Acc, range, actor);
      }
    }
    counters_[is_alu ? Counter::AluOps : Counter::GemmOps] += prepared.counted;
    if (computes()) {
      is_alu ? datapath_->alu(prepared.alu, prepared.uops)
             : datapath_->gemm(prepared.gemm, prepared.uops);
    }
    return {prepared.cycles};
  }

  /// A LOAD or STORE of module M.
  template <Module M>
  [[gnu::always_inline]] Step transfer(const RawInstruction& bits, const Actor& actor) {
    const Transfer transfer = transfer_of(bits);
    if (transfer.x_size == 0) return idle(actor.stamp);
    if constexpr (M != Module::Load) {
      const auto cause =
          M == Module::Store ? why_illegal(Store{transfer}) : why_illegal(Load{transfer});
      if (!cause.empty()) [[unlikely]]
        return refuse(FaultKind::IllegalInstruction, actor.stamp, cause);
    }
    const Memory memory = M == Module::Store ? Memory::Out : transfer.memory;
    const Route& route = routes_[size_t(memory)];
    const uint64_t count = transfer.sram_count();
    if (count == 0) [[unlikely]]
      return idle(actor.stamp);
    if (transfer.sram_base + count > route.depth) [[unlikely]] {
      return refuse_index(actor.stamp, buffer_of(memory), transfer.sram_base + count - 1);
    }

    const DramRows rows = dram_rows(transfer, route.element_bytes, route.base);
    HostRows host{rows.count == 0 ? nullptr : port_.in_place(memory, rows), size_t(rows.stride)};
    if (host.data == nullptr && rows.count != 0 && (needs_tensors_ || memory == Memory::Uop))
        [[unlikely]] {
      const auto found = open(bits, actor.stamp);
      if (!found) return {};
      host = *found;
    }
    if (inspector_) [[unlikely]]
      show(actor.stamp);

    if (checks_hazards_) {
      const Range range{transfer.sram_base, uint32_t(count)};
      if constexpr (M == Module::Store) {
        hazards_.read(Memory::Acc, range, actor);
        hazards_.write_dram(rows, actor);
        if (!datapath_) unknown_bytes_.add(rows, ++stores_without_values_);
      } else {
        hazards_.write(M == Module::Load ? memory : buffer_of(memory), range, actor);
        if (rows.count != 0) hazards_.read_dram(M, rows, actor);
      }
    }
    counters_[route.counter] += uint64_t{transfer.x_size} * transfer.y_size * route.counted_bytes;
    if (M == Module::Compute && memory == Memory::Uop) {
      load_uops(transfer, host, actor.stamp);
    } else if (M == Module::Store && computes()) {
      datapath_->store(transfer, host);
      port_.commit(rows, host);
    } else if (computes()) {
      datapath_->load(transfer, host);
    }
    return route.lane.step(transfer, rows.address);
  }

  /// An instruction that only moves tokens.
  Step idle(Stamp stamp) {
    if (inspector_) [[unlikely]]
      show(stamp);
    return {};
  }
  [[gnu::cold]] Step refuse(FaultKind kind, Stamp stamp, std::string_view cause);

 private:
  static constexpr int kLogPrepared = 6;

  struct Route {
    uint32_t depth = 0;
    uint32_t element_bytes = 0;
    uint32_t counted_bytes = 0;
    uint32_t base = 0;
    Counter counter = Counter::Cycles;
    Lane lane;
  };

  // After a fault only the checks go on, in search of an earlier one.
  bool computes() const { return datapath_ && !verdict_.error(); }
  void prepare_anew(Prepared& prepared, const RawInstruction& bits, Stamp stamp);
  template <class Operation>
  bool prepare_loops(Prepared& prepared, const Operation& op, Stamp stamp);
  std::optional<HostRows> open(const RawInstruction& bits, Stamp stamp);
  void load_uops(const Transfer& load, HostRows from, Stamp stamp);
  [[gnu::cold]] Step refuse_index(Stamp stamp, Memory buffer, uint64_t index);
  void show(Stamp stamp);

  Design design_;
  Codec codec_;
  const Listing& listing_;
  Verdict& verdict_;
  Hazards& hazards_;
  bool checks_hazards_;
  bool knows_uops_ = true;
  bool needs_tensors_ = true;
  std::unique_ptr<Datapath> datapath_;
  DramPort port_;
  std::array<Route, kMemoryNames.size()> routes_;
  Counters counters_;
  std::vector<MicroOp> uops_;
  std::vector<uint32_t> uop_bits_;
  uint64_t uop_version_ = 1;
  std::array<Prepared, 1 << kLogPrepared> prepared_;
  DramTrail unknown_bytes_;  // Stored without values.
  Stamp stores_without_values_ = 0;
  Machine::Inspector inspector_;
  Stamp inspected_ = 0;
};

}  // namespace vtakit::sim
