#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vtakit::board {

/// A .bit file from Vivado.
struct BitFile {
  std::string design;  ///< The name of its top module.
  std::string part;
  std::string date;   ///< As 2020/06/30.
  std::string words;  ///< The configuration, little-endian, as the kernel wants it.

  /// Throws Error.
  static BitFile parse(std::string_view bytes);

  bool is_for_zynq_7000() const { return part.starts_with("7z") || part.starts_with("xc7z"); }
  /// Whether upstream's scripts built it.
  bool is_upstream() const { return design == "vta_wrapper"; }
  /// If hw/board/build.tcl built it, the clock at which it met timing, rounded up.
  std::optional<uint32_t> vtakit_clock_mhz() const;
  bool is_vta() const { return is_upstream() || vtakit_clock_mhz(); }
};

uint32_t big_endian(std::string_view bytes);

}  // namespace vtakit::board
