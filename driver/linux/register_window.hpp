#pragma once

#include <string>

#include "vtakit/driver/mmio.hpp"
#include "zynq.hpp"

namespace vtakit::board {

/// The registers of a VTA in a programmed FPGA, through UIO if that covers them, or else /dev/mem.
class RegisterWindow {
 public:
  /// Only reads. Throws Error unless what answers at `address` looks like a VTA.
  RegisterWindow(const Zynq& zynq, uint32_t address);

  Mmio mmio() const { return Mmio(mapping_.data() + place_.skipped); }
  bool is_upstream() const { return is_upstream_; }
  std::string description() const;

 private:
  struct Place {
    Path node;
    uint64_t offset = 0;  ///< For mmap.
    size_t skipped = 0;   ///< From there to the registers.
  };

  static Place find(const Zynq& zynq, uint32_t address);
  bool answers() const;

  uint32_t address_;
  Place place_;
  Mapping mapping_;
  bool is_upstream_ = false;
};

}  // namespace vtakit::board
