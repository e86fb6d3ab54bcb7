#include "register_window.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "vtakit/isa/error.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::board {
namespace {

constexpr std::array kControls{reg::kFetchControl, reg::kLoadControl, reg::kComputeControl,
                               reg::kStoreControl};

// An HLS block is started or idle, and has no other bits than these.
bool is_control_word(uint32_t word) {
  constexpr uint32_t kInterrupt = 1U << 9;
  constexpr uint32_t kKnown =
      reg::kStart | reg::kApDone | reg::kIdle | reg::kReady | reg::kAutoRestart | kInterrupt;
  return (word & ~kKnown) == 0 && (word & (reg::kStart | reg::kIdle)) != 0;
}

}  // namespace

RegisterWindow::Place RegisterWindow::find(const Zynq& zynq, uint32_t address) {
  if (address % reg::kBlockBytes != 0) {
    throw Error(fmt::format("the register address {:#x} is not a multiple of 0x1000", address));
  }
  for (const Path& device : entries(zynq / "sys/class/uio", "uio")) {
    uint64_t offset = 0;  // UIO selects map N by an offset of N pages.
    for (const Path& map : entries(device / "maps", "map")) {
      const uint64_t begin = read_number(map / "addr");
      const uint64_t end = begin + read_number(map / "size");
      if (begin <= address && uint64_t{address} + reg::kWindowBytes <= end) {
        return {zynq / "dev" / device.filename(), offset,
                size_t(address - begin + begin % page_bytes())};
      }
      offset += page_bytes();
    }
  }
  return {zynq / "dev/mem", address};
}

RegisterWindow::RegisterWindow(const Zynq& zynq, uint32_t address)
    : address_(address),
      place_(find(zynq, address)),
      mapping_(place_.node, O_SYNC, place_.offset, place_.skipped + reg::kWindowBytes) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format(
        "{} at {:#x}; load a VTA with `vtakit board load FILE.bit`, or give --board-address", cause,
        address));
  };
  if (!answers()) refuse("the FPGA answers with a bus error");
  is_upstream_ = !reg::is_vtakit(mmio().read(reg::kIdentity));
  const auto is_block = [&](uint32_t control) { return is_control_word(mmio().read(control)); };
  if (is_upstream_ && !std::ranges::all_of(kControls, is_block)) refuse("there is no VTA");
}

// An address that the bitstream does not decode raises SIGBUS, which a child process can take.
bool RegisterWindow::answers() const {
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process to probe the FPGA");
  if (child == 0) {
    std::signal(SIGBUS, [](int) { _exit(1); });
    for (const uint32_t control : kControls) mmio().read(control);
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::string RegisterWindow::description() const {
  return fmt::format("{:#x}, through {}", address_, place_.node.string());
}

}  // namespace vtakit::board
