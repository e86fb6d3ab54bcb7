#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "vtakit/isa/design.hpp"
#include "vtakit/isa/fault.hpp"

namespace vtakit {

inline constexpr uint32_t kPageBytes = 4096;
constexpr uint64_t page_below(uint64_t address) { return address / kPageBytes * kPageBytes; }
constexpr uint64_t page_above(uint64_t address) { return page_below(address + kPageBytes - 1); }

/// Physically contiguous memory that both the host and the device can reach.
struct DmaRegion {
  std::byte* data = nullptr;
  uint32_t address = 0;
  size_t size = 0;
};

/// What the host waited for. After Rest, a later launch may still unblock what remains.
enum class Awaited : uint8_t { Finish, Rest };

/// What a Device needs from the place where the accelerator lives: registers and DMA memory.
class Platform {
 public:
  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  virtual ~Platform() = default;

  /// What the platform knows of the hardware. Identity registers, where present, overrule it.
  virtual Design design() const = 0;
  /// The hardware that programs for a vtakit core here must also be right on.
  virtual Target target() const { return Target::Vtakit; }

  /// Offsets are those of isa/registers.hpp.
  virtual uint32_t read_register(uint32_t offset) = 0;
  virtual void write_register(uint32_t offset, uint32_t value) = 0;

  /// Lets the device work between two polls, for at most `cycles`; returns how many went by.
  virtual uint64_t advance(uint64_t cycles) = 0;
  /// How long the host will wait for the next launch, for a platform that tries it out beforehand.
  virtual void set_launch_budget(uint64_t /*cycles*/) {}

  /// Zeroed memory, for host and device alike, that starts on a page. Throws Error if there is
  /// none.
  virtual DmaRegion allocate(size_t bytes) = 0;
  /// The same at a chosen page, if the platform can choose and the place is free.
  virtual std::optional<DmaRegion> allocate_at(uint32_t /*address*/, size_t /*bytes*/) {
    return std::nullopt;
  }
  virtual void release(const DmaRegion& region) noexcept = 0;

  /// Makes the host's writes to a part of a region visible to the device.
  virtual void flush(const DmaRegion& region, size_t offset, size_t bytes) = 0;
  /// Makes the device's writes to a part of a region visible to the host.
  virtual void invalidate(const DmaRegion& region, size_t offset, size_t bytes) = 0;

  // Only a simulation can tell where cache maintenance is missing.

  /// The fault, if the launch that stands in the registers would meet bytes that need a flush.
  virtual std::optional<Diagnostic> check_flushed() { return std::nullopt; }
  /// The fault, if the host's view of these bytes is out of date.
  virtual std::optional<Diagnostic> check_readable(uint32_t /*address*/, size_t /*bytes*/) {
    return std::nullopt;
  }

  /// Called when a wait ends, well or badly. A platform that knows more than its registers tell
  /// returns its new warnings, and last the error, if there is one.
  virtual std::vector<Diagnostic> take_diagnostics(Awaited /*awaited*/) { return {}; }
};

}  // namespace vtakit
