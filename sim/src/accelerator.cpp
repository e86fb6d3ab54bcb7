#include "vtakit/sim/accelerator.hpp"

#include <algorithm>
#include <utility>

#include "vtakit/isa/portability.hpp"

namespace vtakit::sim {

Accelerator::Accelerator(const Design& design, Dram& dram, const SimulationOptions& options)
    : design_(design),
      machine_(design, dram, options),
      identity_(options.target == Target::Unextended ? reg::kUnextendedIdentityValue
                                                     : reg::kIdentityValue) {
  if (options.target == Target::Vtakit) return;
  PortabilityChecker::Peek peek;
  if (options.values != Values::None) {
    peek = [this](uint32_t index) { return machine_.peek(Memory::Acc, index); };
  }
  machine_.inspect([this, checker = PortabilityChecker(design.config, options.target, peek)](
                       const Placed& placed, std::span<const MicroOp> uops) mutable {
    if (const auto finding = checker.check(placed.bits, uops)) {
      machine_.report(finding->kind, finding->message);
    }
  });
}

uint32_t& Accelerator::plain(uint32_t offset) {
  return blocks_[offset / reg::kBlockBytes].words[offset % reg::kBlockBytes / 4];
}

uint32_t Accelerator::read_control(size_t block) {
  uint32_t& control = blocks_[block].control;
  const bool idle = block == 0 ? (control & reg::kStart) == 0 : !is_running();
  return std::exchange(control, control & ~reg::kApDone) | (idle ? reg::kIdle : 0);
}

uint32_t Accelerator::read_status() const {
  if (is_running()) return reg::kStatusRunning | reg::kStatusPending;
  return (machine_.is_pending() ? reg::kStatusPending : 0) | uint32_t(machine_.fault().first)
                                                                 << reg::kStatusFaultShift;
}

uint32_t Accelerator::read_register(uint32_t offset) {
  if (offset >= reg::kWindowBytes || offset % 4 != 0) return 0;
  switch (offset) {
    case reg::kIdentity: return identity_;
    case reg::kConfig: return reg::pack(design_.config);
    case reg::kCore:
      return (design_.core == Core::Fast ? reg::kCoreFast : 0) |
             (design_.bus_bits == 128 ? reg::kCoreWideBus : 0);
    case reg::kStatus: return read_status();
    case reg::kFaultIndex: return machine_.fault().second;
    case reg::kDone: return done_ ? 1 : 0;
    case reg::kDoneValid: return std::exchange(done_valid_, false) ? 1 : 0;
    default: break;
  }
  if (offset >= reg::kCounters && offset < reg::kCounters + 8 * kCounterNames.size()) {
    const auto counter = Counter((offset - reg::kCounters) / 8);
    const uint64_t value = counter == Counter::Cycles ? now_ : counters_[counter];
    return uint32_t(value >> (offset % 8 * 8));
  }
  const uint32_t word = offset % reg::kBlockBytes / 4;
  if (word == 0) return read_control(offset / reg::kBlockBytes);
  return word < Block().words.size() ? plain(offset) : 0;
}

void Accelerator::write_register(uint32_t offset, uint32_t value) {
  if (offset >= reg::kWindowBytes || offset % 4 != 0) return;
  const uint32_t word = offset % reg::kBlockBytes / 4;
  if (offset == reg::kReset && (value & 1) != 0) {
    if (std::exchange(was_launched_, false)) machine_.reset();
    for (Block& block : blocks_) {
      block.control = 0;
      std::fill_n(block.words.begin(), reg::kInterruptStatus / 4 + 1, 0);
    }
    counters_ = {};
    now_ = 0;
    fetching_ = done_ = done_valid_ = false;
  } else if (word == 0) {
    uint32_t& control = blocks_[offset / reg::kBlockBytes].control;
    control = (control & ~reg::kAutoRestart) | (value & (reg::kStart | reg::kAutoRestart));
    start_if_ready();
  } else if (word == reg::kInterruptStatus / 4) {
    plain(offset) ^= value & (kInterruptsOnDone | kInterruptAtRest);
  } else if (word < Block().words.size()) {
    plain(offset) = value;
  }
}

void Accelerator::start_if_ready() {
  const bool started = std::ranges::all_of(
      blocks_, [](const Block& block) { return (block.control & reg::kStart) != 0; });
  if (!started || fetching_ || has_faulted()) return;
  machine_.launch(plain(reg::kInstructionAddress), plain(reg::kInstructionCount));
  fetching_ = was_launched_ = true;
  done_ = false;
}

uint64_t Accelerator::advance(uint64_t cycles) {
  if (!is_running()) return 0;
  const uint64_t taken = work_ahead(cycles);
  pass(taken);
  return taken;
}

uint64_t Accelerator::work_ahead(uint64_t cycles) {
  const uint64_t horizon = now_ + std::min(cycles, Machine::kForever - now_);
  machine_.set_bases(reg::read_bases([this](uint32_t offset) { return plain(offset); }));
  machine_.run(horizon);
  if (machine_.is_running()) return horizon - now_;
  // A fault is not worth waiting for: it must not turn into a timeout.
  const uint64_t end = has_faulted() ? machine_.cycles() : std::min(horizon, machine_.cycles());
  return end - std::min(end, now_);
}

void Accelerator::pass(uint64_t cycles) {
  now_ += cycles;
  if (is_running()) return;
  now_ = machine_.cycles();

  const Counters before = std::exchange(counters_, machine_.counters());
  if (machine_.is_done() && !has_faulted()) done_ = done_valid_ = true;
  if (std::exchange(fetching_, !machine_.is_fetched()) && !fetching_) {
    blocks_[0].control = (blocks_[0].control & ~reg::kStart) | reg::kApDone;
    raise(reg::kFetchControl, kInterruptsOnDone);
  }
  for (const Module module : kModules) {
    if (counters_.cycles(module, Activity::Busy) == before.cycles(module, Activity::Busy)) continue;
    raise((uint32_t(module) + 1) * reg::kBlockBytes, kInterruptsOnDone);
  }
  raise(reg::kFetchControl, kInterruptAtRest);
}

void Accelerator::raise(uint32_t block, uint32_t causes) {
  plain(block + reg::kInterruptStatus) |= plain(block + reg::kInterruptEnable) & causes;
}

bool Accelerator::interrupts() const {
  return std::ranges::any_of(blocks_, [](const Block& block) {
    return (block.words[reg::kGlobalInterruptEnable / 4] & 1) != 0 &&
           block.words[reg::kInterruptStatus / 4] != 0;
  });
}

}  // namespace vtakit::sim
