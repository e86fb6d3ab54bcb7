// Programs the FPGA. The kernel's manager sets neither its clock nor the widths of its ports.

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "vtakit/driver/linux_board.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/files.hpp"
#include "zynq.hpp"

namespace vtakit {
namespace board {
namespace {

constexpr uint64_t kLargestBitstream = 256 << 20;
constexpr const char* kFirmwareName = "vtakit.bin";

uint32_t big_endian(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | uint8_t(byte);
  return value;
}

struct Bitstream {
  std::string design;
  std::string part;
  std::string words;  // Little-endian, as the kernel wants them.
};

// A preamble, then fields of a tag, a length and that many bytes. The last is the configuration.
Bitstream parse_bitstream(std::string_view rest) {
  const auto take = [&](size_t count) {
    if (count > rest.size()) throw Error("this is not a whole .bit file");
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  };
  take(big_endian(take(2)) + 2);
  Bitstream bitstream;
  for (char tag = take(1)[0]; tag != 'e'; tag = take(1)[0]) {
    if (tag < 'a' || tag > 'd') throw Error("this is not a .bit file");
    const std::string_view field = take(big_endian(take(2)));
    if (tag == 'a' && field.find("PARTIAL=TRUE") != std::string_view::npos) {
      throw Error("this is a partial bitstream");
    }
    if (tag == 'a') bitstream.design = field.substr(0, std::min(field.find(';'), field.find('\0')));
    if (tag == 'b') bitstream.part = field.substr(0, field.find('\0'));
  }
  std::string& words = bitstream.words = take(big_endian(take(4)));
  if (words.size() % 4 != 0 || words.find("\xAA\x99\x55\x66") % 4 != 0) {
    throw Error("the configuration data is damaged: it lacks whole words or the sync word");
  }
  for (auto word = words.begin(); word != words.end(); word += 4) std::reverse(word, word + 4);
  return bitstream;
}

double reference_hz(const Zynq& zynq) {
  for (const char* property : {"axi/slcr@f8000000/clkc@100/ps-clk-frequency",
                               "amba/slcr@f8000000/clkc@100/ps-clk-frequency",
                               "pss_ref_clk/clock-frequency", "pss-ref-clk/clock-frequency"}) {
    const Path file = zynq.device_tree() / property;
    if (is_present(file)) return big_endian(read_attribute(file));
  }
  throw Error("the device tree does not give the frequency of the processor's reference clock");
}

// Two dividers of six bits each lie between the I/O PLL and the FPGA.
struct Dividers {
  static constexpr uint32_t kLargest = 63;
  uint32_t first = kLargest;
  uint32_t second = kLargest;

  Dividers(double pll_hz, uint32_t clock_mhz) {
    constexpr double kCrystalTolerance = 1.001;
    const double least = pll_hz / (clock_mhz * 1e6 * kCrystalTolerance);
    for (uint32_t b = 1; b <= kLargest; ++b) {
      const auto a = uint32_t(std::ceil(least / b));
      if (a == 0 || a > kLargest || a * b >= first * second) continue;
      first = a;
      second = b;
    }
  }
  double mhz(double pll_hz) const { return pll_hz / (first * second) / 1e6; }
};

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

// UG585, appendix B.28. Linux leaves these registers unlocked.
double set_up_zynq_7000(const Zynq& zynq, uint32_t clock_mhz) {
  constexpr uint32_t kUnlock = 0x008, kIoPll = 0x108, kFpga0Clock = 0x170;
  const double reference = reference_hz(zynq);
  const SystemRegisters slcr(zynq, 0xF800'0000);
  const double pll = reference * slcr.field(kIoPll, 12, 7);
  const Dividers dividers(pll, clock_mhz);
  slcr.update(kUnlock, ~0U, 0xDF0D);
  slcr.update(kFpga0Clock, 0x03F0'3F30, dividers.second << 20 | dividers.first << 8);
  return dividers.mhz(pll);
}

// UG1087: CRL_APB, FPD_SLCR, and the AFIFM of HPC0 and of HP0 to HP2. Every port gets 128 bits.
double set_up_ultrascale(const Zynq& zynq, uint32_t clock_mhz) {
  constexpr uint32_t kIoPll = 0x20, kPl0Clock = 0xC0, kEnabled = 1U << 24;
  constexpr uint32_t kReadControl = 0x00, kWriteControl = 0x14;
  const double reference = reference_hz(zynq);
  const SystemRegisters clocks(zynq, 0xFF5E'0000);
  const double pll = reference * clocks.field(kIoPll, 8, 7) / (1 + clocks.field(kIoPll, 16, 1));
  const Dividers dividers(pll, clock_mhz);
  clocks.update(kPl0Clock, 0x003F'3F07, kEnabled | dividers.second << 16 | dividers.first << 8);

  SystemRegisters(zynq, 0xFD61'5000).update(0, 3U << 8, 2U << 8);
  for (const uint32_t port : {0xFD36'0000, 0xFD38'0000, 0xFD39'0000, 0xFD3A'0000}) {
    const SystemRegisters interface(zynq, port);
    for (const uint32_t control : {kReadControl, kWriteControl}) interface.update(control, 3, 0);
  }
  return dividers.mhz(pll);
}

}  // namespace
}  // namespace board

LoadedBitstream load_bitstream(const std::string& file, std::optional<uint32_t> wanted_mhz,
                               const BoardOptions& options) {
  using namespace board;
  const uint32_t clock_mhz = wanted_mhz.value_or(Design().clock_mhz);
  if (clock_mhz < 1 || clock_mhz > kFastestFpgaClockMhz) {
    throw Error(fmt::format("the clock must be from 1 to {} MHz", kFastestFpgaClockMhz));
  }
  const Zynq zynq(options.root);
  const Bitstream bitstream = parse_file(file, kLargestBitstream, parse_bitstream);
  const bool is_for_7000 = bitstream.part.starts_with("7z") || bitstream.part.starts_with("xc7z");
  if (is_for_7000 == zynq.family().is_ultrascale) {
    throw Error(
        fmt::format("{} is for {}, but this is a {}", file, bitstream.part, zynq.family().name));
  }
  if (!is_present(zynq.fpga_manager() / "firmware")) {
    throw Error("this kernel's FPGA manager takes no file; boot Xilinx's kernel, as PYNQ does");
  }
  const auto lock = zynq.lock();

  write_file(zynq / "lib/firmware" / kFirmwareName, bitstream.words);
  // The clock comes first, so that the new design never runs at the old one's.
  const double mhz =
      (zynq.family().is_ultrascale ? set_up_ultrascale : set_up_zynq_7000)(zynq, clock_mhz);
  write_attribute(zynq.fpga_manager() / "flags", "0");
  write_attribute(zynq.fpga_manager() / "firmware", kFirmwareName);
  if (const std::string state = zynq.fpga_state(); state != "operating") {
    throw Error(
        fmt::format("the FPGA did not take {}: its state is \"{}\"; see dmesg", file, state));
  }
  return {bitstream.design, bitstream.part, mhz};
}

}  // namespace vtakit
