#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "vtakit/driver/platform.hpp"
#include "vtakit/driver/window_map.hpp"

namespace vtakit {

/// A sparse 4 GiB address space that costs only the pages allocated in it.
class SimulatedMemory final : public Dram {
 public:
  /// The addresses of the first and the last byte that a search found in one allocation.
  struct Finding {
    uint64_t first = 0;
    uint64_t last = 0;
  };

  /// Unless `coherent`, host and device each get a copy, which only flush and invalidate reconcile.
  explicit SimulatedMemory(bool coherent = true) : coherent_(coherent) {}
  bool is_coherent() const { return coherent_; }

  DmaRegion allocate(size_t bytes);
  std::optional<DmaRegion> allocate_at(uint32_t address, size_t bytes);
  void release(const DmaRegion& region) noexcept;
  void flush(const DmaRegion& region, size_t offset, size_t bytes);
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes);

  Window window(uint64_t address) override { return allocations_.around(address); }

  // Where the two copies have parted. Coherent memory has no such bytes.

  /// Bytes that the host changed, and then discarded or left in its cache.
  std::optional<Finding> find_unflushed(uint64_t address, uint64_t bytes);
  /// Bytes that the device changed, and that the host still has as they were.
  std::optional<Finding> find_uninvalidated(uint64_t address, uint64_t bytes);
  /// Bytes that the host changed, and then invalidated without a flush.
  std::optional<Finding> find_discarded(uint64_t address, uint64_t bytes);
  /// The device is about to overwrite these, so the loss of the host's changes is no longer felt.
  void forget_discarded(uint64_t address, uint64_t bytes);

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  // As a window, it is the copy that the device sees.
  struct Allocation : Window {
    std::unique_ptr<void, Free> storage;

    // The rest serves only without coherence.
    std::byte* host = nullptr;
    // Each byte as it was at its last flush or invalidation. The copy that differs has changed.
    std::byte* agreed = nullptr;
    std::vector<bool> discarded;  // Empty until a byte is.

    bool is_dirty(size_t at) const { return host[at] != agreed[at]; }
    bool is_discarded(size_t at) const {
      return !discarded.empty() && discarded[at] && !is_dirty(at);
    }
  };

  template <class Visit>
  void for_each_piece(uint64_t address, uint64_t bytes, Visit visit);
  template <class Matches>
  std::optional<Finding> find(uint64_t address, uint64_t bytes, Matches matches);

  bool coherent_;
  WindowMap<Allocation> allocations_;
  uint64_t next_ = kPageBytes;  // Where the search for free pages starts.
};

}  // namespace vtakit
