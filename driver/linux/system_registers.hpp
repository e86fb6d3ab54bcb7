#pragma once

#include <fcntl.h>

#include "vtakit/driver/mmio.hpp"
#include "vtakit/driver/platform.hpp"
#include "zynq.hpp"

namespace vtakit::board {

/// A page of the processor's own registers, which answer whatever the FPGA holds.
class SystemRegisters {
 public:
  SystemRegisters(const Zynq& zynq, uint32_t address)
      : mapping_(zynq / "dev/mem", O_SYNC, address, kPageBytes) {}

  uint32_t field(uint32_t offset, int lsb, int bits) const {
    return Mmio(mapping_.data()).read(offset) >> lsb & ((1U << bits) - 1);
  }
  void update(uint32_t offset, uint32_t mask, uint32_t value) const {
    const Mmio registers(mapping_.data());
    registers.write(offset, (registers.read(offset) & ~mask) | value);
  }

 private:
  Mapping mapping_;
};

}  // namespace vtakit::board
