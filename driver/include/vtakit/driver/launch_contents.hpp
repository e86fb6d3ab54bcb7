#pragma once

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/dram.hpp"
#include "vtakit/isa/transfer_rows.hpp"

// What a launch holds, read from DRAM without running it.

namespace vtakit {

/// A LOAD or STORE of a launch.
struct LaunchTransfer {
  uint32_t index = 0;
  RawInstruction bits;
  DramRows rows;

  bool is_store() const { return opcode_of(bits) == Opcode::Store; }
};

/// Nothing if it lies outside `dram`.
inline std::optional<RawInstruction> instruction_at(Dram& dram, const Launch& launch,
                                                    uint32_t index) {
  RawInstruction bits;
  const uint64_t address = launch.address + uint64_t{index} * sizeof bits;
  if (!dram.read(address, std::as_writable_bytes(std::span(&bits, 1)))) return std::nullopt;
  return bits;
}

/// Calls visit(index, bits) for each instruction, up to the first that lies outside `dram`.
template <class Visit>
void for_each_instruction(Dram& dram, const Launch& launch, Visit visit) {
  for (uint32_t index = 0; index < launch.count; ++index) {
    const auto bits = instruction_at(dram, launch, index);
    if (!bits) return;
    visit(index, *bits);
  }
}

/// Calls visit(LaunchTransfer) for each of those that will move data.
template <class Visit>
void for_each_transfer(Dram& dram, const Config& config, const Bases& bases, const Launch& launch,
                       Visit visit) {
  for_each_instruction(dram, launch, [&](uint32_t index, const RawInstruction& bits) {
    if (const auto rows = rows_within_buffer(bits, config, bases)) {
      visit(LaunchTransfer{index, bits, *rows});
    }
  });
}

/// It looks from the end, where a FINISH usually is.
inline bool has_finish(Dram& dram, const Launch& launch) {
  for (uint32_t index = launch.count; index-- != 0;) {
    const auto bits = instruction_at(dram, launch, index);
    if (!bits) break;
    if (opcode_of(*bits) == Opcode::Finish) return true;
  }
  return false;
}

}  // namespace vtakit
