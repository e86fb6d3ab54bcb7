#pragma once

#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/design.hpp"

namespace vtakit {

/// What counters come to at a design's clock. A multiply-accumulate is two operations.
struct Rates {
  Rates(const Design& design, const Counters& counters)
      : hertz(design.clock_mhz * 1e6),
        seconds(double(counters.cycles()) / hertz),
        operations(2.0 * double(counters[Counter::GemmOps]) * design.config.lanes() *
                   design.config.block()),
        gops(seconds > 0 ? operations / seconds / 1e9 : 0),
        peak_gops(2.0 * double(design.peak_macs()) * hertz / 1e9),
        issue_slots(counters.cycles() * design.issue_width()) {}

  double hertz;
  double seconds;
  double operations;
  double gops;
  double peak_gops;
  uint64_t issue_slots;  ///< The GEMM micro-ops that the time had room for.
};

}  // namespace vtakit
