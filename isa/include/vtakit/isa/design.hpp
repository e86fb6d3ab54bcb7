#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "vtakit/isa/config.hpp"

namespace vtakit {

/// Base issues one micro-op a cycle over one memory port; Fast issues two and uses several ports.
enum class Core : uint8_t { Base, Fast };
inline constexpr std::array<std::string_view, 2> kCoreNames{"base", "fast"};
constexpr std::string_view name(Core core) { return kCoreNames.at(size_t(core)); }

/// The hardware that a program must be right on. Upstream's cores implement less than the ISA, and
/// Unextended, a core from vtakit 0.1, implements all of it but the extension.
enum class Target : uint8_t { Vtakit, UpstreamHls, UpstreamChisel, Unextended };
inline constexpr std::array<std::string_view, 4> kTargetNames{"vtakit", "upstream-hls",
                                                              "upstream-chisel", "unextended"};
constexpr bool is_upstream(Target target) {
  return target == Target::UpstreamHls || target == Target::UpstreamChisel;
}
constexpr std::string_view name(Target target) { return kTargetNames.at(size_t(target)); }

/// Everything that decides how long a program takes. The defaults are the reference design.
struct Design {
  Config config;
  Core core = Core::Base;
  uint32_t bus_bits = 64;        ///< Of each memory port: 64 or 128.
  uint32_t memory_latency = 20;  ///< Cycles to the first read beat, and to a write response.
  uint32_t clock_mhz = 100;

  /// Throws Error if a value is out of range.
  void validate() const;

  /// Multiply-accumulates in one cycle when every multiplier is busy.
  constexpr uint64_t peak_macs() const {
    return uint64_t{config.lanes()} * config.block() * issue_width();
  }
  /// The most micro-ops in one cycle.
  constexpr uint32_t issue_width() const { return core == Core::Fast ? 2 : 1; }

  bool operator==(const Design&) const = default;
};

}  // namespace vtakit
