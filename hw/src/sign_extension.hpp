#pragma once

// Included ahead of Verilator's output. GCC does not see that Verilator's VL_EXTENDS_II is a sign
// extension and spends four instructions on each, and the GEMM unit makes 500 in every cycle.

#include <verilated.h>

#include <cstdint>

namespace vtakit::hw {

constexpr uint32_t extend_sign(int to_bits, int from_bits, uint32_t value) {
  const int32_t extended = int32_t(value << (32 - from_bits)) >> (32 - from_bits);
  return uint32_t(extended) & (~0U >> (32 - to_bits));
}

}  // namespace vtakit::hw

#define VL_EXTENDS_II vtakit::hw::extend_sign
