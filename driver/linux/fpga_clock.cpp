#include "fpga_clock.hpp"

#include <cmath>

#include "bit_file.hpp"
#include "system_registers.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit::board {
namespace {

constexpr double kCrystalTolerance = 1.001;

constexpr uint32_t kSlcr = 0xF800'0000;    // Of the Zynq-7000: UG585, appendix B.28.
constexpr uint32_t kCrlApb = 0xFF5E'0000;  // Of UltraScale+: UG1087.

double reference_mhz(const Zynq& zynq) {
  for (const char* property : {"axi/slcr@f8000000/clkc@100/ps-clk-frequency",
                               "amba/slcr@f8000000/clkc@100/ps-clk-frequency",
                               "pss_ref_clk/clock-frequency", "pss-ref-clk/clock-frequency"}) {
    const Path file = zynq.device_tree() / property;
    if (is_present(file)) return big_endian(read_attribute(file)) / 1e6;
  }
  throw Error("the device tree does not give the frequency of the processor's reference clock");
}

double io_pll_mhz(const Zynq& zynq) {
  const double reference = reference_mhz(zynq);
  if (zynq.family().is_ultrascale) {
    constexpr uint32_t kIoPll = 0x20;
    const SystemRegisters clocks(zynq, kCrlApb);
    return reference * clocks.field(kIoPll, 8, 7) / (1 + clocks.field(kIoPll, 16, 1));
  }
  constexpr uint32_t kIoPll = 0x108;
  return reference * SystemRegisters(zynq, kSlcr).field(kIoPll, 12, 7);
}

}  // namespace

FpgaClock::FpgaClock(const Zynq& zynq, uint32_t most_mhz) : pll_mhz_(io_pll_mhz(zynq)) {
  const double least = pll_mhz_ / (most_mhz * kCrystalTolerance);
  for (uint32_t second = 1; second <= kLargestDivider; ++second) {
    const auto first = uint32_t(std::ceil(least / second));
    if (first == 0 || first > kLargestDivider || first * second >= first_ * second_) continue;
    first_ = first;
    second_ = second;
  }
}

bool FpgaClock::is_above(uint32_t other_mhz) const { return mhz() > other_mhz * kCrystalTolerance; }
bool FpgaClock::is_below(uint32_t other_mhz) const { return mhz() * kCrystalTolerance < other_mhz; }

void FpgaClock::apply(const Zynq& zynq) const {
  if (zynq.family().is_ultrascale) {
    constexpr uint32_t kPl0Clock = 0xC0, kEnabled = 1U << 24;
    SystemRegisters(zynq, kCrlApb)
        .update(kPl0Clock, 0x003F'3F07, kEnabled | second_ << 16 | first_ << 8);
    return;
  }
  constexpr uint32_t kUnlock = 0x008, kFpga0Clock = 0x170;
  const SystemRegisters slcr(zynq, kSlcr);
  slcr.update(kUnlock, ~0U, 0xDF0D);  // Linux leaves these registers unlocked too.
  slcr.update(kFpga0Clock, 0x03F0'3F30, second_ << 20 | first_ << 8);
}

}  // namespace vtakit::board
