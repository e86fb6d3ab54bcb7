#pragma once

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/dram.hpp"
#include "vtakit/isa/transfer_rows.hpp"

namespace vtakit {

/// A LOAD or STORE of a launch.
struct LaunchTransfer {
  uint32_t index = 0;
  RawInstruction bits;
  DramRows rows;

  bool is_store() const { return opcode_of(bits) == Opcode::Store; }
};

/// Calls visit(LaunchTransfer) for each instruction that will move data, without running any.
/// It stops at the first instruction that lies outside `dram`.
template <class Visit>
void for_each_transfer(Dram& dram, const Config& config, const Bases& bases, const Launch& launch,
                       Visit visit) {
  for (uint32_t index = 0; index < launch.count; ++index) {
    RawInstruction bits;
    const uint64_t address = launch.address + uint64_t{index} * sizeof bits;
    if (!dram.read(address, std::as_writable_bytes(std::span(&bits, 1)))) return;
    if (const auto rows = rows_within_buffer(bits, config, bases)) {
      visit(LaunchTransfer{index, bits, *rows});
    }
  }
}

}  // namespace vtakit
