#pragma once

#include <map>

#include "vtakit/driver/device.hpp"
#include "vtakit/driver/dram.hpp"

namespace vtakit::capi {

/// The buffers of a C program, which knows them by pointer. As a Dram, the host's view of them.
class Heap final : public Dram {
 public:
  /// A `managed` buffer is flushed before each launch and invalidated after it.
  void* add(Buffer buffer, bool managed);

  // Each throws Error on a pointer from elsewhere.
  void remove(void* pointer);
  uint32_t address_of(const void* pointer) const;
  void flush(const void* pointer, size_t bytes) const;
  void invalidate(const void* pointer, size_t bytes) const;

  void flush_managed() const;
  void invalidate_managed() const;

  Window window(uint64_t address) override;

 private:
  struct Entry {
    Buffer buffer;
    bool managed;
  };

  std::pair<const Buffer&, size_t> find(const void* pointer) const;

  std::map<uintptr_t, Entry> by_pointer_;
  std::map<uint64_t, Window> windows_;  // By end address.
};

}  // namespace vtakit::capi
