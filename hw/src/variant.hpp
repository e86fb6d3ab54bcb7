#pragma once

#include <memory>
#include <span>
#include <string>

#include "pins.hpp"
#include "vtakit/harness/simulated_platform.hpp"

namespace vtakit::hw {

/// One instance of a Verilated vta_core.
class Circuit {
 public:
  Circuit() = default;
  Circuit(const Circuit&) = delete;
  Circuit& operator=(const Circuit&) = delete;
  virtual ~Circuit() = default;

  /// Applies the inputs for one clock cycle, and leaves the outputs of the next in their place.
  virtual void clock(Pins& pins) = 0;
  /// As SimulatedPlatform's.
  virtual void close_wave() = 0;
  /// One word of the vta_ram at `path` below the top module.
  virtual std::span<const std::byte> ram_word(const std::string& path, uint32_t index) const = 0;
};

/// vta_core, compiled with one set of parameters.
struct Variant {
  Design design;
  std::unique_ptr<Circuit> (*make)(const SimulationOptions& options) = nullptr;
};

/// Those of this build. CMake writes the list.
std::span<const Variant> variants();

}  // namespace vtakit::hw
