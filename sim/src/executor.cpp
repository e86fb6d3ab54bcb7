#include "executor.hpp"

#include <fmt/core.h>

#include <cstring>

#include "checker/explain.hpp"

namespace vtakit::sim {
namespace {

std::unique_ptr<Datapath> make_datapath(const Config& config, const SimulationOptions& options) {
  if (options.values == Values::None) return nullptr;
  if (options.values == Values::Scalar) return make_reference_datapath(config);
  return options.instruction_set.empty() ? make_simd_datapath(config)
                                         : make_simd_datapath(config, options.instruction_set);
}

}  // namespace

Executor::Executor(const Design& design, Dram& dram, const SimulationOptions& options,
                   const Listing& listing, const Queues& queues)
    : design_(design),
      codec_(design.config),
      listing_(listing),
      verdict_(listing, options.allowed),
      hazards_(
          design.config,
          [this, &queues](const Race& race) {
            verdict_.report(FaultKind::Race, std::max(race.checked, race.other),
                            [&] { return explain(race, listing_, queues); });
          },
          [this](const UninitialisedRead& read) {
            verdict_.report(FaultKind::Uninitialised, read.reader,
                            [&] { return explain(read, listing_); });
          }),
      checks_hazards_(options.check_hazards),
      datapath_(make_datapath(design.config, options)),
      port_(dram),
      uops_(design.config.depth(Memory::Uop)),
      uop_bits_(uops_.size()) {}

// Like the hardware, this ignores the bits of a base below its element size.
void Executor::set_bases(const Bases& bases) {
  for (size_t i = 0; i < base_elements_.size(); ++i) {
    base_elements_[i] = bases.of(Memory(i)) >> design_.config.log_element_bytes(Memory(i));
  }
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

void Executor::refuse(FaultKind kind, Stamp stamp, std::string_view cause) {
  verdict_.report(kind, stamp, [&] { return std::string(cause) + listing_.quote(stamp); });
}

void Executor::refuse_index(Stamp stamp, Memory buffer, uint64_t index) {
  refuse(FaultKind::SramRange, stamp,
         fmt::format("it reaches {}[{}], but the buffer ends at {}", name(buffer), index,
                     design_.config.depth(buffer) - 1));
}

void Executor::call_inspector(Stamp stamp) {
  inspected_ = stamp;
  inspector_(listing_.at(stamp), uops_);
}

bool Executor::requantiser_reads_fit(const Store& store, Stamp stamp) {
  const Config& config = design_.config;
  const RequantiserReads reads = reads_of(store, *store.requantise, config);
  if (reads.channels.end() > config.table_index()) {
    refuse(FaultKind::SramRange, stamp,
           fmt::format("it reaches block {} of the scales, but they end at block {}",
                       reads.channels.end() / config.block() - 1, kChannelBlocks - 1));
    return false;
  }
  if (reads.addends.end() > config.depth(Memory::Acc)) {
    refuse_index(stamp, Memory::Acc, reads.addends.end() - 1);
    return false;
  }
  return true;
}

void Executor::check_requantiser_reads(const Store& store, Actor actor) {
  const RequantiserReads reads = reads_of(store, *store.requantise, design_.config);
  if (reads.addends.count != 0) hazards_.read(Memory::Acc, reads.addends, actor);
  for (const Range records : {reads.channels, reads.table, reads.settings}) {
    if (records.count != 0) hazards_.read(Memory::Param, records, actor);
  }
}

std::optional<HostRows> Executor::open(const Decoded& decoded, uint64_t address, Stamp stamp) {
  const Memory memory = decoded.memory;
  HostRows host;
  if (decoded.dram_extent == 0 || (!needs_tensors_ && memory != Memory::Uop)) return host;
  const auto missing = port_.open(memory, decoded.rows.at(address), host);
  if (!missing) return host;
  refuse(FaultKind::DramRange, stamp,
         fmt::format("it {} DRAM {:#x}..{:#x}, which reaches outside the allocated pages",
                     memory == Memory::Out ? "writes" : "reads", *missing,
                     *missing + decoded.rows.row_bytes - 1));
  return std::nullopt;
}

void Executor::load_uops(const Decoded& decoded, uint64_t address, HostRows from, Stamp stamp) {
  const Transfer& load = decoded.load;
  ++uop_version_;
  for_each_part(
      load, [&](uint32_t index, uint32_t count) { std::fill_n(&uop_bits_[index], count, 0); },
      [&](uint32_t index, uint32_t y) {
        std::memcpy(&uop_bits_[index], from.data + y * from.stride, load.x_size * sizeof(uint32_t));
      });
  for (size_t i = load.sram_base; i < load.sram_base + decoded.sram_count; ++i) {
    uops_[i] = codec_.decode(uop_bits_[i]);
  }

  if (datapath_ || load.y_size == 0) return;
  if (unknown_bytes_.overlaps(decoded.rows.at(address), 0, INT32_MAX).empty()) return;
  if (!std::exchange(knows_uops_, false)) return;
  checks_hazards_ = false;
  refuse(FaultKind::Unchecked, stamp,
         "it loads micro-ops that the program stored, which are unknown without values; indices, "
         "races and uninitialised reads are not checked from here on, as a full run would");
}

bool Executor::bind_anew(Decoded& decoded, Stamp stamp) {
  const bool in_range = decoded.is_alu ? bind_operands(decoded, decoded.alu, stamp)
                                       : bind_operands(decoded, decoded.gemm, stamp);
  const bool races = in_range && checks_hazards_ && !decoded.is_alu &&
                     decoded.gemm.combine == Combine::Assign &&
                     repeats_destination(decoded.gemm, decoded.destinations);
  if (races) {
    verdict_.report(FaultKind::Race, stamp, [&] {
      return explain_second_assignment(decoded.gemm, decoded.uops, stamp, listing_);
    });
  }
  decoded.uop_version = in_range && !races ? uop_version_ : 0;  // A fault is reported every time.
  return in_range;
}

template <class Operation>
bool Executor::bind_operands(Decoded& decoded, const Operation& op, Stamp stamp) {
  if (op.uop_end > uops_.size()) {
    refuse_index(stamp, Memory::Uop, op.uop_end - 1);
    return false;
  }
  const Range uops{op.uop_begin, op.uop_end - op.uop_begin};
  decoded.uops = std::span(uops_).subspan(uops.first, uops.count);
  if (checks_hazards_) hazards_.read_own(Memory::Uop, uops, stamp);

  for (auto* ranges : {&decoded.inputs, &decoded.weights, &decoded.sources}) ranges->clear();
  for (const Use& use : uses(op)) {
    const uint64_t highest = highest_index(op, decoded.uops, use.operand);
    if (knows_uops_ && highest >= design_.config.depth(use.buffer)) {
      refuse_index(stamp, use.buffer, highest);
      return false;
    }
    if (use.writes) decoded.reads_destinations = use.reads;
    if (!checks_hazards_ || decoded.is_one_product) continue;
    footprint(op, decoded.uops, use.operand,
              use.writes                  ? decoded.destinations
              : use.buffer == Memory::Inp ? decoded.inputs
              : use.buffer == Memory::Wgt ? decoded.weights
                                          : decoded.sources);
  }
  DecodeCache::set_cycles(decoded, timing::cycles_of(design_, op, decoded.uops));
  return true;
}

}  // namespace vtakit::sim
