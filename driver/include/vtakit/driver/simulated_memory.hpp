#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <optional>

#include "vtakit/driver/dram.hpp"
#include "vtakit/driver/platform.hpp"

namespace vtakit {

/// A sparse 4 GiB address space that costs only the pages allocated in it.
class SimulatedMemory final : public Dram {
 public:
  /// Unless `coherent`, host and device each get a copy, which only flush and invalidate reconcile.
  explicit SimulatedMemory(bool coherent = true) : coherent_(coherent) {}

  DmaRegion allocate(size_t bytes);
  std::optional<DmaRegion> allocate_at(uint32_t address, size_t bytes);
  void release(const DmaRegion& region) noexcept;
  void flush(const DmaRegion& region, size_t offset, size_t bytes);
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes);

  Window window(uint64_t address) override;

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct Allocation {
    Window device;
    std::unique_ptr<void, Free> storage;
  };

  bool coherent_;
  std::map<uint64_t, Allocation> allocations_;  // By end address.
  uint64_t next_ = kPageBytes;                  // Where the search for free pages starts.
};

}  // namespace vtakit
