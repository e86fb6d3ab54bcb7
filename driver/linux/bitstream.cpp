// Programs the FPGA. The kernel's manager sets neither its clock nor the widths of its ports.

#include <fmt/core.h>

#include "bit_file.hpp"
#include "fpga_clock.hpp"
#include "system_registers.hpp"
#include "vtakit/driver/linux_board.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit {
namespace board {
namespace {

constexpr uint64_t kLargestBitstream = 256 << 20;
constexpr const char* kFirmwareName = "vtakit.bin";

// Upstream's designs make their core's clock from this one, in a PLL that expects no other.
constexpr uint32_t kUpstreamClockMhz = 100;
// That of the first bitstream with today's encoding. A later one may still have the old encoding,
// which Device finds out.
constexpr std::string_view kFirstUpstreamDate = "2020/06/30";

void require_usable(const std::string& name, const BitFile& file, const Family& family) {
  if (file.is_for_zynq_7000() == family.is_ultrascale) {
    throw Error(fmt::format("{} is for {}, but this is a {}", name, file.part, family.name));
  }
  if (file.is_upstream() && file.date < kFirstUpstreamDate) {
    throw Error(fmt::format(
        "{} was built on {}, before today's encoding, and would store at twice the intended "
        "addresses; of the files in uwsampl/vta-distro, only "
        "bitstreams/pynq/0.0.2/1x16_i8w8a32_15_15_18_17.bit works",
        name, file.date));
  }
}

FpgaClock clock_for(const std::string& name, const BitFile& file, const Zynq& zynq,
                    std::optional<uint32_t> wanted_mhz) {
  const std::optional<uint32_t> built_for = file.vtakit_clock_mhz();
  const uint32_t most_mhz = wanted_mhz.value_or(built_for.value_or(kUpstreamClockMhz));
  const FpgaClock clock(zynq, most_mhz);
  if (built_for && clock.is_above(*built_for)) {
    throw Error(fmt::format("{} was built for {} MHz, and may compute wrongly at {} MHz", name,
                            *built_for, most_mhz));
  }
  if (file.is_upstream() && (most_mhz != kUpstreamClockMhz || clock.is_below(most_mhz))) {
    const std::string cause = most_mhz != kUpstreamClockMhz
                                  ? fmt::format("not {} MHz", most_mhz)
                                  : fmt::format("but this board makes {:.1f} MHz", clock.mhz());
    throw Error(fmt::format(
        "{} is upstream's design, which needs a clock of {} MHz whatever its core runs at, {}",
        name, kUpstreamClockMhz, cause));
  }
  return clock;
}

// UG1087: FPD_SLCR, and the AFIFM of HPC0 and of HP0 to HP2.
void set_ultrascale_ports_to_128_bits(const Zynq& zynq) {
  constexpr uint32_t kReadControl = 0x00, kWriteControl = 0x14;
  SystemRegisters(zynq, 0xFD61'5000).update(0, 3U << 8, 2U << 8);
  for (const uint32_t port : {0xFD36'0000, 0xFD38'0000, 0xFD39'0000, 0xFD3A'0000}) {
    const SystemRegisters interface(zynq, port);
    for (const uint32_t control : {kReadControl, kWriteControl}) interface.update(control, 3, 0);
  }
}

}  // namespace
}  // namespace board

LoadedBitstream load_bitstream(const std::string& file, std::optional<uint32_t> clock_mhz,
                               const BoardOptions& options) {
  using namespace board;
  if (clock_mhz && (*clock_mhz < 1 || *clock_mhz > kFastestFpgaClockMhz)) {
    throw Error(fmt::format("the clock must be from 1 to {} MHz", kFastestFpgaClockMhz));
  }
  const Zynq zynq(options.root);
  const BitFile bitstream = parse_file(file, kLargestBitstream, BitFile::parse);
  require_usable(file, bitstream, zynq.family());
  if (!is_present(zynq.fpga_manager() / "firmware")) {
    throw Error("this kernel's FPGA manager takes no file; boot Xilinx's kernel, as PYNQ does");
  }
  const auto lock = zynq.lock();
  const FpgaClock clock = clock_for(file, bitstream, zynq, clock_mhz);

  write_file(zynq / "lib/firmware" / kFirmwareName, bitstream.words);
  // The clock comes first, so that the new design never runs at the old one's.
  clock.apply(zynq);
  const bool is_ultrascale = zynq.family().is_ultrascale;
  if (is_ultrascale) {
    zynq.forget_vta();
    set_ultrascale_ports_to_128_bits(zynq);
  }
  write_attribute(zynq.fpga_manager() / "flags", "0");
  write_attribute(zynq.fpga_manager() / "firmware", kFirmwareName);
  if (const std::string state = zynq.fpga_state(); state != "operating") {
    throw Error(
        fmt::format("the FPGA did not take {}: its state is \"{}\"; see dmesg", file, state));
  }
  if (is_ultrascale && bitstream.is_vta()) zynq.remember_vta();
  return {bitstream.design, bitstream.part, clock.mhz()};
}

}  // namespace vtakit
