#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "vtakit/isa/fields.hpp"

namespace vtakit::hw {

inline constexpr size_t kMostReadPorts = 4;
inline constexpr size_t kMostBusBytes = 16;

/// The ports of vta_core for the largest variant, in one cycle. Vectors keep the RTL's packing,
/// with port 0 in the low bits.
struct Pins {
  bool in_reset = false;

  struct Control {
    // To the core.
    uint16_t address = 0;
    uint32_t wdata = 0;
    bool write = false;  // AWVALID and WVALID
    bool read = false;   // ARVALID
    // From the core.
    bool awready = false;
    bool bvalid = false;
    bool arready = false;
    bool rvalid = false;
    uint32_t rdata = 0;
  } control;

  struct Reads {
    // From the core.
    uint8_t arvalid = 0;
    uint8_t arid = 0;
    uint16_t arsize = 0;
    std::array<uint8_t, kMostReadPorts> arlen{};
    std::array<uint32_t, kMostReadPorts> araddr{};
    uint8_t rready = 0;
    // To the core.
    uint8_t arready = 0;
    uint8_t rvalid = 0;
    uint8_t rid = 0;
    uint8_t rresp = 0;
    uint8_t rlast = 0;
    std::array<std::byte, kMostReadPorts * kMostBusBytes> rdata{};
  } reads;

  struct Writes {
    // From the core.
    bool awvalid = false;
    uint8_t awlen = 0;
    uint8_t awsize = 0;
    uint32_t awaddr = 0;
    bool wvalid = false;
    bool wlast = false;
    uint16_t wstrb = 0;
    std::array<std::byte, kMostBusBytes> wdata{};
    bool bready = false;
    // To the core.
    bool awready = false;
    bool wready = false;
    bool bvalid = false;
    uint8_t bresp = 0;
  } writes;

  /// From the core, with a bit or word for each Module.
  struct Trace {
    bool running = false;
    uint8_t dispatch = 0;
    uint8_t start = 0;
    uint8_t retire = 0;
    std::array<uint32_t, 3> index{};
    RawInstruction instruction;
  } trace;
};

}  // namespace vtakit::hw
