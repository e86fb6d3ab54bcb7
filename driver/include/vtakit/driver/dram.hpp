#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace vtakit {

/// Memory as a simulated device sees it.
class Dram {
 public:
  /// A range of addresses that lies contiguously in the simulator's own memory.
  struct Window {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::byte* data = nullptr;
  };

  Dram() = default;
  Dram(const Dram&) = delete;
  Dram& operator=(const Dram&) = delete;
  virtual ~Dram() = default;

  /// The window around `address`, or an empty one. Valid until the host next runs.
  virtual Window window(uint64_t address) = 0;

  virtual bool is_allocated(uint64_t address, size_t size);
  /// Copies across any number of windows. False if some byte is not allocated.
  virtual bool read(uint64_t address, std::span<std::byte> bytes);
  virtual bool write(uint64_t address, std::span<const std::byte> bytes);
};

}  // namespace vtakit
