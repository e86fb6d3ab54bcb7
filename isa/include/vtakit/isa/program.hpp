#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "vtakit/isa/config.hpp"
#include "vtakit/isa/fields.hpp"

namespace vtakit {

/// Packed instructions with their micro-ops, before they have a place in DRAM.
struct Program {
  Config config;
  /// Micro-op loads count their dram_base from the start of `uops`.
  std::vector<RawInstruction> instructions;
  std::vector<uint32_t> uops;
  /// The first instruction of each launch after the first.
  std::vector<uint32_t> splits;
  /// A generous bound on its cycles, if its maker knows one. A device's default budget grows by it.
  uint64_t cycle_allowance = 0;

  /// The first instruction of each launch, and one past its last.
  std::vector<std::pair<uint32_t, uint32_t>> parts() const;
  /// The instructions, for micro-ops that lie `uop_address` bytes past the micro-op base register.
  std::vector<RawInstruction> linked(uint32_t uop_address) const;
};

}  // namespace vtakit
