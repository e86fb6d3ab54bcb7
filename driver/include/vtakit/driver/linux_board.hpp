#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "vtakit/driver/platform.hpp"

// A Zynq board under Linux. Nothing here opens a device unless the device tree says Zynq, and only
// load_bitstream does while the FPGA is not programmed.

namespace vtakit {

/// Where contiguous memory comes from. Auto tries the others in this order.
enum class Allocator : uint8_t { Auto, Xrt, UDmaBuf, Cma };
inline constexpr std::array<std::string_view, 4> kAllocatorNames{"auto", "xrt", "u-dma-buf", "cma"};

struct BoardOptions {
  std::string root = "/";  ///< The folder that holds dev, sys, lib and run.
  /// Of the registers, if not the usual one for the chip. To give it is to vouch that a VTA is
  /// there, which UltraScale+ needs unless load_bitstream has put it there.
  std::optional<uint32_t> address;
  Allocator allocator = Allocator::Auto;
};

/// Holds the board against other processes for as long as it lives. `design` describes upstream's
/// bitstream, which cannot be asked. Throws Error, saying what is missing and what to do.
std::shared_ptr<Platform> open_board(const Design& design, const BoardOptions& options);

struct BoardFact {
  std::string topic;
  std::string text;  ///< What was found or, unless `ok`, what is wrong and what to do.
  bool ok = true;
};

/// Goes through the steps of open_board, as far as is safe.
std::vector<BoardFact> survey_board(const BoardOptions& options);

struct LoadedBitstream {
  std::string design;
  std::string part;
  double clock_mhz = 0;
};

inline constexpr uint32_t kFastestFpgaClockMhz = 500;

/// Programs the FPGA with a Vivado .bit file, at the fastest clock up to `clock_mhz` or, without
/// that, up to the one that the design was built for. Throws Error, and changes nothing, if the
/// file is known not to work here or at that clock.
LoadedBitstream load_bitstream(const std::string& file, std::optional<uint32_t> clock_mhz,
                               const BoardOptions& options);

}  // namespace vtakit
