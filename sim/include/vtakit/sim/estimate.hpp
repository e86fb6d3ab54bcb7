#pragma once

#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/design.hpp"
#include "vtakit/isa/program.hpp"

namespace vtakit::sim {

/// The counters of a run on a fresh device, from the cycle model alone: it needs no tensors, and
/// takes microseconds. Addresses matter only for where bursts are cut. Races go unnoticed; other
/// faults throw Fault.
Counters estimate(const Design& design, const Program& program);

}  // namespace vtakit::sim
