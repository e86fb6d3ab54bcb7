#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "vtakit/driver/arena.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/driver/platform.hpp"

namespace vtakit {

/// Data cache maintenance for a range of bytes, through every level.
struct Caches {
  /// Writes dirty lines to DRAM, and may drop them too.
  void (*flush)(std::byte* data, size_t bytes);
  /// Drops lines. It is called only on a range that has just been flushed.
  void (*invalidate)(std::byte* data, size_t bytes);
};

/// For the Cortex-A9 of a Zynq-7000, with its L2 controller on or off. Needs a privileged mode.
extern const Caches kZynq7000Caches;

/// An accelerator beside a processor with no operating system, whose addresses are physical.
class BareMetal final : public Platform {
 public:
  /// `memory` becomes the DMA arena. `design` describes upstream's bitstream, which cannot be
  /// asked.
  BareMetal(std::span<std::byte> memory, const Caches& caches,
            uintptr_t registers = kZynq7000Registers, const Design& design = {});

  Design design() const override { return design_; }
  uint32_t read_register(uint32_t offset) override { return registers_.read(offset); }
  void write_register(uint32_t offset, uint32_t value) override { registers_.write(offset, value); }
  uint64_t advance(uint64_t cycles) override;

  DmaRegion allocate(size_t bytes) override;
  void release(const DmaRegion& region) noexcept override { arena_.release(region); }
  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    caches_.flush(region.data + offset, bytes);
  }
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) override;

 private:
  Design design_;
  Mmio registers_;
  Arena arena_;
  Caches caches_;
};

}  // namespace vtakit
