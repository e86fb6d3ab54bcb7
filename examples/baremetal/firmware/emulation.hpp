#pragma once

#include <cstdint>

// QEMU has no FPGA. There the accelerator's registers stay unmapped, and each access that aborts is
// passed on to vtakit-cosim. On a board none of this runs.

namespace emulation {

bool is_on();

/// Carries out an ARM-state LDR or STR of the register at `offset`. False for anything else.
bool access_register(uint32_t offset, uint32_t instruction, uint32_t* cpu_registers);

/// Ends QEMU.
void exit(int status);

}  // namespace emulation
