#include "raw_registers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "vtakit/driver/launch_contents.hpp"
#include "vtakit/driver/mmio.hpp"

namespace vtakit::capi {
namespace {

// A host may look at done between the parts of a program. This many looks in a row are a wait.
constexpr uint32_t kMostVainPolls = 10'000;

bool is_started(uint32_t control) { return (control & reg::kStart) != 0; }

void check_offset(uint32_t offset) {
  if (offset >= reg::kWindowBytes || offset % 4 != 0) {
    throw Error(fmt::format("there is no register at offset {:#x} from fetch's first", offset));
  }
}

}  // namespace

uint32_t RawRegisters::offset_of(uint32_t address) const {
  const uint32_t chosen = session_.settings().device.board.address.value_or(kZynq7000Registers);
  for (const uint32_t base : {chosen, kZynq7000Registers, kUltraScaleRegisters}) {
    if (address - base < reg::kWindowBytes) return address - base;
  }
  throw Error(
      fmt::format("there are no VTA registers at {:#x}; set VTAKIT_BOARD_ADDRESS", address));
}

void RawRegisters::write(uint32_t offset, uint32_t value) {
  check_offset(offset);
  vain_polls_ = 0;
  if (offset == reg::kReset) {
    if ((value & 1) == 0) return;
    throw_unheard_fault();
    session_.device().reset();
    controls_ = {};
    will_finish_ = done_ = done_valid_ = false;
  } else if (offset % reg::kBlockBytes == 0) {
    uint32_t& control = controls_[offset / reg::kBlockBytes];
    control = (control & ~reg::kAutoRestart) | (value & (reg::kStart | reg::kAutoRestart));
    if (offset == reg::kFetchControl && is_started(value)) will_finish_ = done_ = false;
    if (!fault_ && std::ranges::all_of(controls_, is_started)) launch();
  } else {
    session_.device().platform().write_register(offset, value);
  }
}

void RawRegisters::launch() {
  const auto get = [&](uint32_t offset) {
    return session_.device().platform().read_register(offset);
  };
  const Launch instructions{get(reg::kInstructionAddress), get(reg::kInstructionCount)};
  controls_[0] = reg::kApDone;
  will_finish_ = has_finish(session_.heap(), instructions);
  try {
    session_.launch(reg::read_bases(get), instructions);
  } catch (const Fault& fault) {
    fault_ = fault;  // As on hardware, the host learns of it when it polls.
  }
}

void RawRegisters::throw_unheard_fault() {
  if (fault_) throw *std::exchange(fault_, std::nullopt);
}

uint32_t RawRegisters::read(uint32_t offset) {
  check_offset(offset);
  throw_unheard_fault();
  if (offset == reg::kDone) return poll_done();
  if (offset == reg::kDoneValid) {
    poll_done();
    return std::exchange(done_valid_, false) ? 1 : 0;
  }
  if (offset % reg::kBlockBytes == 0) return poll_control(offset / reg::kBlockBytes);
  return session_.device().platform().read_register(offset);
}

uint32_t RawRegisters::poll_done() {
  if (!done_ && (will_finish_ || ++vain_polls_ == kMostVainPolls)) {
    if (is_started(controls_[0]) || !std::all_of(&controls_[1], controls_.end(), is_started)) {
      throw Fault({{Severity::Error, FaultKind::NoFinish, 0,
                    "the host waits for done, but has not started all four blocks\n"
                    "   help: write 0x01 to offset 0 of fetch, and 0x81 to that of the others"}});
    }
    session_.wait();
    done_ = done_valid_ = true;
  }
  return done_ ? 1 : 0;
}

uint32_t RawRegisters::poll_control(size_t block) {
  session_.drain();
  if (will_finish_ || is_started(controls_[0])) poll_done();
  uint32_t& control = controls_[block];
  const uint32_t idle = block == 0 && is_started(control) ? 0 : reg::kIdle;
  return std::exchange(control, control & ~reg::kApDone) | idle;
}

}  // namespace vtakit::capi
