#pragma once

#include <cstdint>

#include "vtakit/isa/design.hpp"

namespace vtakit::sim {

/// What the RTL core takes of a Xilinx 7-series FPGA.
struct Resources {
  double bram36 = 0;  ///< A BRAM18 counts as a half.
  uint32_t dsp = 0;   ///< DSP48E1. Multipliers that an xc7z020 has no slice for become LUTs.
};

/// By the formulas of docs/core.md. Throws Error if the RTL cannot be built in this design.
Resources estimate_resources(const Design& design);

}  // namespace vtakit::sim
