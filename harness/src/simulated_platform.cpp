#include "vtakit/harness/simulated_platform.hpp"

#include <fmt/core.h>

#include "vtakit/driver/launch_contents.hpp"
#include "vtakit/isa/disassemble.hpp"

namespace vtakit {
namespace {

constexpr std::string_view kFlushHelp =
    "\n   help: flush them before the launch, with VTAFlushCache or Buffer::flush. TVM's CPU "
    "operators never do, so TVM needs coherent caches, the default";

std::string describe(const SimulatedMemory::Finding& finding) {
  return fmt::format("DRAM {:#x}..{:#x}", finding.first, finding.last);
}

std::string explain_unflushed(std::string_view access, const SimulatedMemory::Finding& finding,
                              std::string_view quote = "") {
  return fmt::format("it {} {}, where the host changed bytes and did not flush them{}{}", access,
                     describe(finding), quote, kFlushHelp);
}

}  // namespace

std::optional<Diagnostic> SimulatedPlatform::check_flushed() {
  if (memory_.is_coherent()) return std::nullopt;
  const Launch launch{read_register(reg::kInstructionAddress),
                      read_register(reg::kInstructionCount)};
  const Bases bases = reg::read_bases([this](uint32_t offset) { return read_register(offset); });

  if (const auto finding = memory_.find_unflushed(launch.address, launch.end() - launch.address)) {
    const auto index = uint32_t((finding->first - launch.address) / sizeof(RawInstruction));
    return Diagnostic{Severity::Error, FaultKind::Unflushed, index,
                      explain_unflushed("lies at", *finding)};
  }

  std::optional<Diagnostic> fault;
  for_each_transfer(memory_, design_.config, bases, launch, [&](const LaunchTransfer& transfer) {
    const DramRows& rows = transfer.rows;
    for (uint32_t row = 0; row < rows.count && !fault; ++row) {
      const uint64_t address = rows.address + row * rows.stride;
      if (transfer.is_store()) memory_.forget_discarded(address, rows.row_bytes);
      // This holds for a store too: a real cache may write the changes back over the result.
      const auto finding = memory_.find_unflushed(address, rows.row_bytes);
      if (!finding) continue;
      const std::string quote = fmt::format("\n{:7} | {}", transfer.index,
                                            disassemble(Codec(design_.config), transfer.bits));
      fault = {Severity::Error, FaultKind::Unflushed, transfer.index,
               explain_unflushed(transfer.is_store() ? "writes" : "reads", *finding, quote)};
    }
  });
  return fault;
}

std::optional<Diagnostic> SimulatedPlatform::check_readable(uint32_t address, size_t bytes) {
  const auto stale = [](const SimulatedMemory::Finding& finding, std::string_view cause) {
    return Diagnostic{Severity::Error, FaultKind::Stale, 0,
                      fmt::format("the host reads {}, {}", describe(finding), cause)};
  };
  if (const auto finding = memory_.find_uninvalidated(address, bytes)) {
    return stale(*finding,
                 "where the device stored bytes that its cache does not hold\n   help: invalidate "
                 "them after the run, with VTAInvalidateCache or Buffer::invalidate");
  }
  if (const auto finding = memory_.find_discarded(address, bytes)) {
    return stale(*finding,
                 "where it changed bytes and then invalidated them, which threw the changes away\n"
                 "   help: flush them first, with VTAFlushCache or Buffer::flush");
  }
  return std::nullopt;
}

SimulatedPlatform& simulation_of(const Device& device) {
  auto* simulation = dynamic_cast<SimulatedPlatform*>(&device.platform());
  if (simulation == nullptr) throw Error("only the sim and rtl back ends can be looked into");
  return *simulation;
}

}  // namespace vtakit
