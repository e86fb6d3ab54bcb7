#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "checker/hazards.hpp"
#include "checker/verdict.hpp"
#include "decode_cache.hpp"
#include "queues.hpp"
#include "values/dram_port.hpp"
#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {

/// Carries out one instruction: checks it, computes its values and counts it.
/// An instruction that is illegal or out of range is reported, and does nothing.
class Executor {
 public:
  using Actor = Hazards::Actor;

  Executor(const Design& design, Dram& dram, const SimulationOptions& options,
           const Listing& listing, const Queues& queues);

  void set_bases(const Bases& bases);
  void ignore_tensor_addresses() { needs_tensors_ = datapath_ != nullptr; }
  void skip_values(bool skip) { skips_values_ = skip; }
  void host_wrote(uint64_t begin, uint64_t end) {
    if (!datapath_ && begin != end) unknown_bytes_.erase(begin, end);
  }
  void forget_windows() { port_.forget_windows(); }
  void inspect(Machine::Inspector inspector) { inspector_ = std::move(inspector); }
  Stamp inspected() const { return inspected_; }
  bool checks_hazards() const { return checks_hazards_; }
  Verdict& verdict() { return verdict_; }
  Hazards& hazards() { return hazards_; }
  Counters& counters() { return counters_; }
  std::vector<int32_t> peek(Memory buffer, uint32_t index) const;

  /// Completes a decoded loop nest from the present micro-ops. False if it is out of range.
  bool bind(Decoded& decoded, Stamp stamp) {
    return decoded.uop_version == uop_version_ || bind_anew(decoded, stamp);
  }

  [[gnu::always_inline]] void run_loops(const Decoded& decoded, Actor actor) {
    show(actor.stamp);
    if (checks_hazards_ && decoded.is_one_product) {
      const MicroOp uop = decoded.uops[0];
      hazards_.read(Memory::Inp, {uop.src, 1}, actor);
      hazards_.read(Memory::Wgt, {uop.wgt, 1}, actor);
      hazards_.read_own(Memory::Acc, {uop.dst, 1}, actor.stamp);
      hazards_.write<Module::Compute>(Memory::Acc, {uop.dst, 1}, actor);
    } else if (checks_hazards_) {
      check_loops(decoded, actor);
    }
    counters_[decoded.counter] += decoded.counted;
    if (!computes()) return;
    if (decoded.is_alu) {
      datapath_->alu(decoded.alu, decoded.uops);
    } else {
      datapath_->gemm(decoded.gemm, decoded.uops);
    }
  }

  static constexpr uint64_t kOutOfRange = UINT64_MAX;  // An optional would pass through memory.

  /// Returns the element of DRAM at which it starts, or kOutOfRange.
  template <Module M>
  [[gnu::always_inline]] uint64_t run_transfer(Decoded& decoded, const RawInstruction& bits,
                                               Actor actor) {
    const Memory memory = M == Module::Store ? Memory::Out : decoded.memory;
    Transfer& transfer = M == Module::Store ? static_cast<Transfer&>(decoded.store) : decoded.load;
    const Range range{kFixedSlot<Field::SramBase>.get(bits), decoded.sram_count};
    if (range.first > decoded.last_sram_base) [[unlikely]] {
      refuse_index(actor.stamp, decoded.buffer, range.first + transfer.sram_count() - 1);
      return kOutOfRange;
    }
    const bool requantises = M == Module::Store && decoded.store.requantise;
    if (requantises && !requantiser_reads_fit(decoded.store, actor.stamp)) return kOutOfRange;
    const uint64_t element =
        uint64_t{kFixedSlot<Field::DramBase>.get(bits)} + base_elements_[size_t(memory)];
    transfer.sram_base = range.first;
    const uint64_t address = element << decoded.log_element_bytes;
    HostRows host{port_.in_place(memory, address, decoded.dram_extent),
                  size_t(decoded.rows.stride)};
    if (host.data == nullptr) [[unlikely]] {
      const auto opened = open(decoded, address, actor.stamp);
      if (!opened) return kOutOfRange;
      host = *opened;
    }
    show(actor.stamp);

    if (M == Module::Store && checks_hazards_) {
      hazards_.read(Memory::Acc, range, actor);
      if (requantises) check_requantiser_reads(decoded.store, actor);
      hazards_.write_dram(decoded.rows.at(address), actor);
      if (!datapath_) unknown_bytes_.add(decoded.rows, address, 1);
    } else if (checks_hazards_) {
      hazards_.write<M>(decoded.buffer, range, actor);
      if (decoded.dram_extent != 0)
        hazards_.read_dram<M>(decoded.rows, address, decoded.dram_extent, actor);
    }
    counters_[decoded.counter] += decoded.counted;
    if (M == Module::Compute && memory == Memory::Uop) {
      load_uops(decoded, address, host, actor.stamp);
    } else if (M == Module::Store && computes()) {
      datapath_->store(decoded.store, host);
      port_.commit(decoded.rows.at(address), host);
    } else if (computes()) {
      datapath_->load(decoded.load, host);
    }
    return element;
  }

  /// Shows an instruction to the inspector.
  void show(Stamp stamp) {
    if (inspector_) [[unlikely]]
      call_inspector(stamp);
  }
  [[gnu::cold]] void refuse(FaultKind kind, Stamp stamp, std::string_view cause);

 private:
  // After a fault only the checks go on, in search of an earlier one.
  bool computes() const { return datapath_ && !skips_values_ && !verdict_.error(); }
  bool bind_anew(Decoded& decoded, Stamp stamp);
  template <class Operation>
  bool bind_operands(Decoded& decoded, const Operation& op, Stamp stamp);
  [[gnu::always_inline]] void check_loops(const Decoded& decoded, Actor actor) {
    for (const Range range : decoded.inputs) hazards_.read(Memory::Inp, range, actor);
    for (const Range range : decoded.weights) hazards_.read(Memory::Wgt, range, actor);
    for (const Range range : decoded.sources) hazards_.read_own(Memory::Acc, range, actor.stamp);
    for (const Range range : decoded.destinations) {
      if (decoded.reads_destinations) hazards_.read_own(Memory::Acc, range, actor.stamp);
      hazards_.write<Module::Compute>(Memory::Acc, range, actor);
    }
  }
  bool requantiser_reads_fit(const Store& store, Stamp stamp);
  void check_requantiser_reads(const Store& store, Actor actor);
  std::optional<HostRows> open(const Decoded& decoded, uint64_t address, Stamp stamp);
  void load_uops(const Decoded& decoded, uint64_t address, HostRows from, Stamp stamp);
  [[gnu::cold]] void refuse_index(Stamp stamp, Memory buffer, uint64_t index);
  void call_inspector(Stamp stamp);

  Design design_;
  Codec codec_;
  const Listing& listing_;
  Verdict verdict_;
  Hazards hazards_;
  bool checks_hazards_;
  bool knows_uops_ = true;
  bool needs_tensors_ = true;
  bool skips_values_ = false;
  std::unique_ptr<Datapath> datapath_;
  DramPort port_;
  std::array<uint32_t, kMemoryNames.size()> base_elements_{};
  Counters counters_;
  std::vector<MicroOp> uops_;
  std::vector<uint32_t> uop_bits_;
  uint64_t uop_version_ = 1;

  DramTrail unknown_bytes_;  // Stored without values.

  Machine::Inspector inspector_;
  Stamp inspected_ = 0;
};

}  // namespace vtakit::sim
