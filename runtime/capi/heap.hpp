#pragma once

#include <map>
#include <optional>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/window_map.hpp"

namespace vtakit::capi {

/// The buffers of a C program, which knows them by pointer. As a Dram, the host's view of them.
class Heap final : public Dram {
 public:
  /// Where a pointer points.
  struct Place {
    const Buffer& buffer;
    size_t offset;
    bool managed;

    size_t bytes_left() const { return buffer.size() - offset; }
  };

  /// The library, and not the program, keeps the caches right for a `managed` buffer.
  void* add(Buffer buffer, bool managed);
  /// Throws Error unless a buffer starts there.
  void remove(void* pointer);

  std::optional<Place> find(const void* pointer) const;
  /// Also takes a pointer just past a buffer. Throws Error on one from elsewhere.
  Place at(const void* pointer) const;

  // Each acts on the managed buffers between two device addresses.
  void flush_managed(uint64_t begin, uint64_t end);
  void invalidate_managed(uint64_t begin, uint64_t end);

  Window window(uint64_t address) override { return by_address_.around(address); }

 private:
  struct Entry : Window {
    Buffer buffer;
    bool managed;
  };

  WindowMap<Entry> by_address_;
  std::map<uintptr_t, const Entry*> by_pointer_;
};

}  // namespace vtakit::capi
