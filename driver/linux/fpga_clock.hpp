#pragma once

#include <cstdint>

#include "zynq.hpp"

namespace vtakit::board {

/// A setting of the FPGA's first clock: the I/O PLL, through two dividers of six bits each.
class FpgaClock {
 public:
  /// The fastest up to `most_mhz`. Only reads. hw/board/build.tcl makes the same choice.
  FpgaClock(const Zynq& zynq, uint32_t most_mhz);

  double mhz() const { return pll_mhz_ / (first_ * second_); }
  // By more than crystals differ.
  bool is_above(uint32_t other_mhz) const;
  bool is_below(uint32_t other_mhz) const;
  void apply(const Zynq& zynq) const;

 private:
  static constexpr uint32_t kLargestDivider = 63;

  double pll_mhz_;
  uint32_t first_ = kLargestDivider;
  uint32_t second_ = kLargestDivider;
};

}  // namespace vtakit::board
