#pragma once

#include <cstdint>

#include "vtakit/isa/fields.hpp"

// Upstream changed the encoding once, and HW_VER in vta_config.json says which one a program has.
// Everything in vtakit works on the newer, so an older program is re-encoded as it is read in.

namespace vtakit {

enum class HardwareVersion : uint8_t {
  V0_0_1,  ///< Also 0.0.0, which has the same encoding.
  V0_0_2,
};

/// The 0.0.2 instruction that does what one of 0.0.1 does. Throws Error if there is none.
RawInstruction upgrade_instruction(const Config& config, const RawInstruction& old);
uint32_t upgrade_micro_op(const Config& config, uint32_t old);

}  // namespace vtakit
