#include "executor.hpp"

#include <fmt/core.h>

#include <cstring>

namespace vtakit::sim {
namespace {

std::unique_ptr<Datapath> make_datapath(const Config& config, Values values) {
  if (values == Values::None) return nullptr;
  return values == Values::Simd ? make_simd_datapath(config) : make_reference_datapath(config);
}

}  // namespace

Executor::Executor(const Design& design, Dram& dram, const SimulationOptions& options,
                   const Listing& listing, Verdict& verdict, Hazards& hazards)
    : design_(design),
      codec_(design.config),
      listing_(listing),
      verdict_(verdict),
      hazards_(hazards),
      checks_hazards_(options.check_hazards),
      datapath_(make_datapath(design.config, options.values)),
      port_(dram),
      uops_(design.config.depth(Memory::Uop)),
      uop_bits_(uops_.size()) {
  constexpr std::array kCounters{Counter::UopLoadBytes,  Counter::WgtLoadBytes,
                                 Counter::InpLoadBytes,  Counter::AccLoadBytes,
                                 Counter::OutStoreBytes, Counter::AccLoadBytes};
  const Config& config = design.config;
  for (size_t i = 0; i < routes_.size(); ++i) {
    const auto memory = Memory(i);
    const Memory counted_as = memory == Memory::Acc8Bit ? Memory::Acc : memory;
    routes_[i] = {
        config.depth(memory), config.element_bytes(memory), config.element_bytes(counted_as), 0,
        kCounters[i],         Lane(design, memory)};
  }
}

void Executor::set_bases(const Bases& bases) {
  for (size_t i = 0; i < routes_.size(); ++i) routes_[i].base = bases.of(Memory(i));
}

std::vector<int32_t> Executor::peek(Memory buffer, uint32_t index) const {
  if (index >= design_.config.depth(buffer)) {
    throw Error(fmt::format("there is no {}[{}]: the buffer holds {} elements", name(buffer), index,
                            design_.config.depth(buffer)));
  }
  if (buffer == Memory::Uop) return {int32_t(uop_bits_[index])};
  if (!datapath_) throw Error("this model computes no values");
  return datapath_->peek(buffer_of(buffer), index);
}

Step Executor::refuse(FaultKind kind, Stamp stamp, std::string_view cause) {
  verdict_.report(kind, stamp, [&] { return std::string(cause) + listing_.quote(stamp); });
  return {};
}

Step Executor::refuse_index(Stamp stamp, Memory buffer, uint64_t index) {
  return refuse(FaultKind::SramRange, stamp,
                fmt::format("it reaches {}[{}], but the buffer ends at {}", name(buffer), index,
                            design_.config.depth(buffer) - 1));
}

void Executor::show(Stamp stamp) {
  inspected_ = stamp;
  inspector_(listing_.at(stamp), uops_);
}

std::optional<HostRows> Executor::open(const RawInstruction& bits, Stamp stamp) {
  const Transfer transfer = transfer_of(bits);
  const Route& route = routes_[size_t(transfer.memory)];
  const DramRows rows = dram_rows(transfer, route.element_bytes, route.base);
  HostRows host;
  const auto missing = port_.open(transfer.memory, rows, host);
  if (!missing) return host;
  refuse(FaultKind::DramRange, stamp,
         fmt::format("it {} DRAM {:#x}..{:#x}, which reaches outside the allocated pages",
                     transfer.memory == Memory::Out ? "writes" : "reads", *missing,
                     *missing + rows.row_bytes - 1));
  return std::nullopt;
}

void Executor::load_uops(const Transfer& load, HostRows from, Stamp stamp) {
  ++uop_version_;
  for_each_part(
      load, [&](uint32_t index, uint32_t count) { std::fill_n(&uop_bits_[index], count, 0); },
      [&](uint32_t index, uint32_t y) {
        std::memcpy(&uop_bits_[index], from.data + y * from.stride, load.x_size * sizeof(uint32_t));
      });
  for (size_t i = load.sram_base; i < load.sram_base + load.sram_count(); ++i) {
    uops_[i] = codec_.decode(uop_bits_[i]);
  }

  if (stores_without_values_ == 0 || load.y_size == 0) return;
  const Route& route = routes_[size_t(Memory::Uop)];
  const DramRows rows = dram_rows(load, route.element_bytes, route.base);
  unknown_bytes_.for_each_overlap(rows, 0, INT32_MAX, [&](const DramTrail::Overlap&) {
    if (!std::exchange(knows_uops_, false)) return;
    checks_hazards_ = false;
    refuse(FaultKind::Unchecked, stamp,
           "it loads micro-ops that the program stored, which are unknown without values; indices, "
           "races and uninitialised reads are not checked from here on, as a full run would");
  });
}

void Executor::prepare_anew(Prepared& prepared, const RawInstruction& bits, Stamp stamp) {
  prepared.bits = bits;
  prepared.cycles = 1;
  prepared.runs = false;
  const Instruction instruction = codec_.decode(bits);
  if (const auto* alu = std::get_if<Alu>(&instruction.operation)) {
    prepared.alu = *alu;
    prepared.counted = alu->steps();
    const std::string_view cause = why_illegal(*alu);
    if (!cause.empty()) refuse(FaultKind::IllegalInstruction, stamp, cause);
    prepared.is_sound = cause.empty() && prepare_loops(prepared, *alu, stamp);
  } else {
    prepared.gemm = std::get<Gemm>(instruction.operation);
    prepared.counted = prepared.gemm.reset ? 0 : prepared.gemm.steps();
    prepared.is_sound = prepare_loops(prepared, prepared.gemm, stamp);
  }
  prepared.uop_version = prepared.is_sound ? uop_version_ : 0;  // A fault is reported every time.
}

template <class Operation>
bool Executor::prepare_loops(Prepared& prepared, const Operation& op, Stamp stamp) {
  if (op.steps() == 0) return true;
  if (op.uop_end > uops_.size()) {
    refuse_index(stamp, Memory::Uop, op.uop_end - 1);
    return false;
  }
  prepared.uops = std::span(uops_).subspan(op.uop_begin, op.uop_end - op.uop_begin);
  if (checks_hazards_)
    hazards_.read_own(Memory::Uop, {op.uop_begin, op.uop_end - op.uop_begin}, stamp);

  for (auto* ranges : {&prepared.inputs, &prepared.weights, &prepared.sources}) ranges->clear();
  for (const Use& use : uses(op)) {
    const uint64_t highest = highest_index(op, prepared.uops, use.operand);
    if (knows_uops_ && highest >= routes_[size_t(use.buffer)].depth) {
      refuse_index(stamp, use.buffer, highest);
      return false;
    }
    if (!checks_hazards_) continue;
    footprint(op, prepared.uops, use.operand,
              use.writes                  ? prepared.destinations
              : use.buffer == Memory::Inp ? prepared.inputs
              : use.buffer == Memory::Wgt ? prepared.weights
                                          : prepared.sources);
  }
  prepared.cycles = cycles_of(design_, op, prepared.uops);
  prepared.runs = true;
  return true;
}

}  // namespace vtakit::sim
