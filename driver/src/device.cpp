#include "vtakit/driver/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "upstream_probe.hpp"

namespace vtakit {
namespace {

// Short enough for a wait hook to feel immediate, even on the RTL.
constexpr uint64_t kCyclesBetweenPolls = 1U << 19;

std::string_view explain(FaultKind kind) {
  switch (kind) {
    case FaultKind::IllegalInstruction: return "the core cannot decode this instruction";
    case FaultKind::SramRange: return "an index lies past the end of its buffer";
    case FaultKind::DramRange: return "the memory answered an access with a bus error";
    case FaultKind::Deadlock: return "instructions remain and none can proceed";
    case FaultKind::NoFinish: return "the device has run dry without a FINISH";
    default: return "the device has stopped";
  }
}

}  // namespace

Device::Device(std::shared_ptr<Platform> platform)
    : platform_(std::move(platform)), design_(platform_->design()) {
  if (const uint32_t identity = read(reg::kIdentity); reg::is_vtakit(identity)) {
    has_status_ = true;
    target_ = identity == reg::kIdentityValue ? platform_->target() : Target::Unextended;
    const uint32_t core = read(reg::kCore);
    design_.config = reg::unpack_config(read(reg::kConfig));
    design_.core = (core & reg::kCoreFast) != 0 ? Core::Fast : Core::Base;
    design_.bus_bits = (core & reg::kCoreWideBus) != 0 ? 128 : 64;
  }
  design_.validate();
  reset();  // An earlier process may have left tokens behind.
  if (!has_status_) require_current_encoding(*this);
}

Buffer Device::allocate(size_t bytes) {
  const uint32_t alignment = std::max(kPageBytes, config().largest_element_bytes());
  const size_t slack = alignment - kPageBytes;
  if (bytes > UINT32_MAX - alignment) {
    throw Error(fmt::format("{} bytes do not fit the device's 4 GiB address space", bytes));
  }
  const DmaRegion region = platform_->allocate(std::max<size_t>(bytes, 1) + slack);
  return {platform_, region, -region.address & (alignment - 1), bytes};
}

std::optional<Buffer> Device::allocate_at(uint32_t address, size_t bytes) {
  const auto region = platform_->allocate_at(address, bytes);
  if (!region) return std::nullopt;
  return Buffer(platform_, *region, 0, bytes);
}

LoadedProgram Device::load(const Program& program) {
  if (program.config != config()) {
    throw Error("the program was built for another configuration than the device's");
  }
  LoadedProgram loaded{.cycle_allowance = program.cycle_allowance};
  loaded.uops = upload(program.uops);
  loaded.instructions = upload(program.linked(loaded.uops.address()));
  for (const auto& [begin, end] : program.parts()) {
    const auto offset = uint32_t(begin * sizeof(RawInstruction));
    loaded.parts.push_back({loaded.instructions.address() + offset, end - begin});
  }
  return loaded;
}

RunResult Device::run(const LoadedProgram& program) {
  set_bases({});
  for (const Launch& part : program.parts) start(part, program.cycle_allowance);
  return wait();
}

void Device::set_bases(const Bases& bases) {
  for (size_t i = 0; i < reg::kBases.size(); ++i) {
    const auto memory = Memory(i);
    if (bases.of(memory) % config().element_bytes(memory) != 0) {
      throw Error(fmt::format("the {} base {:#x} is not a multiple of its element size, {} bytes",
                              name(memory), bases.of(memory), config().element_bytes(memory)));
    }
  }
  drain();
  for (size_t i = 0; i < reg::kBases.size(); ++i) write(reg::kBases[i], bases.of(Memory(i)));
}

uint64_t Device::budget() const {
  return cycle_budget_ + (cycle_budget_ == kDefaultCycleBudget ? cycle_allowance_ : 0);
}

void Device::start(const Launch& instructions, uint64_t cycle_allowance) {
  if (instructions.address % sizeof(RawInstruction) != 0) {
    throw Error(
        fmt::format("the instruction address {:#x} is not a multiple of 16", instructions.address));
  }
  drain();
  cycle_allowance_ = cycle_allowance;
  platform_->set_launch_budget(budget());
  // Upstream's done flag keeps the last run's 1 for a while. Its valid bit, cleared by this read,
  // tells when the device has written it anew.
  read(reg::kDoneValid);
  done_is_fresh_ = false;
  write(reg::kInstructionCount, instructions.count);
  write(reg::kInstructionAddress, instructions.address);
  if (const auto fault = platform_->check_flushed()) {
    reset();
    throw Fault({*fault});
  }
  for (const uint32_t control : {reg::kLoadControl, reg::kComputeControl, reg::kStoreControl}) {
    write(control, reg::kStart | reg::kAutoRestart);
  }
  write(reg::kFetchControl, reg::kStart);
  last_count_ = instructions.count;
  in_flight_ = true;
}

void Device::drain() {
  if (!in_flight_) return;
  const auto fetched = [this] {
    return (read(reg::kFetchControl) & (reg::kStart | reg::kIdle)) == reg::kIdle;
  };
  poll_until([&] { return has_status_ ? !is_running() : fetched(); }, Awaited::Rest);
  if (!fetched()) fail(FaultKind::Deadlock, Awaited::Rest);
  in_flight_ = false;
}

bool Device::is_done() {
  done_is_fresh_ = done_is_fresh_ || (read(reg::kDoneValid) & 1) != 0;
  return done_is_fresh_ && (read(reg::kDone) & 1) != 0;
}

RunResult Device::wait() {
  poll_until([this] { return has_status_ ? !is_running() : is_done(); }, Awaited::Finish);
  if (!is_done()) {
    const bool pending = (read(reg::kStatus) & reg::kStatusPending) != 0;
    fail(pending ? FaultKind::Deadlock : FaultKind::NoFinish, Awaited::Finish);
  }
  drain();

  RunResult result{counters(), platform_->take_diagnostics(Awaited::Finish)};
  if (!result.warnings.empty() && result.warnings.back().severity == Severity::Error) {
    reset();
    throw Fault(std::move(result.warnings));
  }
  result.counters -= std::exchange(at_last_wait_, result.counters);
  return result;
}

// Fails on a timeout, or on a fault that the status register shows.
void Device::poll_until(const std::function<bool()>& ready, Awaited awaited) {
  for (uint64_t spent = 0; !ready();) {
    if (spent >= budget()) fail(FaultKind::Timeout, awaited);
    try {
      if (spent != 0 && wait_hook_) wait_hook_();
    } catch (...) {
      reset();
      throw;
    }
    const uint64_t slice = std::min(kCyclesBetweenPolls, budget() - spent);
    spent += std::max<uint64_t>(platform_->advance(slice), 1);
  }
  if (!has_status_) return;
  const auto cause =
      FaultKind(read(reg::kStatus) >> reg::kStatusFaultShift & reg::kStatusFaultMask);
  if (cause != FaultKind::None) fail(cause, awaited);
}

void Device::fail(FaultKind kind, Awaited awaited) {
  std::vector<Diagnostic> diagnostics = platform_->take_diagnostics(awaited);
  if (diagnostics.empty() || diagnostics.back().severity != Severity::Error) {
    Diagnostic error{Severity::Error, kind, 0, std::string(explain(kind))};
    if (kind == FaultKind::NoFinish) {
      error.instruction = std::max<uint32_t>(last_count_, 1) - 1;
    } else if (has_status_) {
      error.instruction = read(reg::kFaultIndex);
    }
    if (kind == FaultKind::IllegalInstruction && target_ == Target::Unextended) {
      error.message += "\n   note: it lacks the extension; build for the target unextended";
    }
    if (kind == FaultKind::Timeout) {
      error.message = fmt::format(
          "not done within the budget of {} cycles{}", budget(),
          has_status_ ? "; --max-cycles raises it" : "; load the bitstream again to stop it");
    }
    diagnostics.push_back(std::move(error));
  }
  reset();
  throw Fault(std::move(diagnostics));
}

Counters Device::counters() {
  Counters result;
  if (!has_status_) return result;
  for (size_t i = 0; i < result.values.size(); ++i) {
    const uint32_t low = reg::counter(Counter(i));
    uint64_t high = 0;
    do {  // The low word may carry between the reads.
      high = read(low + 4);
      result.values[i] = high << 32 | read(low);
    } while (high != read(low + 4));
  }
  return result;
}

void Device::reset() {
  in_flight_ = false;
  done_is_fresh_ = false;
  at_last_wait_ = {};
  if (!has_status_) return;
  write(reg::kReset, 1);
  // Bursts in flight must end before their buffers may be freed.
  for (uint64_t spent = 0; is_running();) {
    if (spent > 64 * kCyclesBetweenPolls) throw Error("the device does not come out of reset");
    spent += std::max<uint64_t>(platform_->advance(kCyclesBetweenPolls), 1);
  }
}

}  // namespace vtakit
