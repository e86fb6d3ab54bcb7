#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <vector>

#include "vtakit/driver/platform.hpp"

namespace vtakit {

/// Contiguous memory shared with the device, freed with this object. It may outlive its Device.
///
/// write() and read() keep caches right. After writing through view(), call flush(); before
/// reading the device's results through it, call invalidate().
class Buffer {
 public:
  Buffer() = default;
  /// Owns `region`, and presents `size` bytes of it from `offset` on.
  Buffer(std::shared_ptr<Platform> platform, const DmaRegion& region, size_t offset, size_t size);

  /// The byte address that the device uses.
  uint32_t address() const { return region_.get_deleter().region.address + uint32_t(offset_); }
  size_t size() const { return size_; }

  template <class T = std::byte>
  std::span<T> view() const {
    return {reinterpret_cast<T*>(region_.get() + offset_), size_ / sizeof(T)};
  }

  void flush() const { flush(0, size_); }
  void flush(size_t offset, size_t bytes) const;
  void invalidate() const { invalidate(0, size_); }
  void invalidate(size_t offset, size_t bytes) const;
  /// Throws Fault if a simulation can tell that view() holds these bytes out of date.
  void require_readable(size_t offset, size_t bytes) const;

  /// Copies `values` to a byte offset, and flushes them.
  template <std::ranges::contiguous_range Range>
  void write(const Range& values, size_t offset = 0) const {
    write_bytes(std::as_bytes(std::span(values)), offset);
  }

  /// Invalidates the buffer, and copies it out.
  template <class T>
  std::vector<T> read() const {
    invalidate();
    require_readable(0, size_);
    return {view<T>().begin(), view<T>().end()};
  }

 private:
  struct Release {
    std::shared_ptr<Platform> platform;
    DmaRegion region;
    void operator()(std::byte* /*data*/) const { platform->release(region); }
  };

  void check_range(size_t offset, size_t bytes) const;
  void write_bytes(std::span<const std::byte> bytes, size_t offset) const;

  std::unique_ptr<std::byte, Release> region_{nullptr, Release{}};
  size_t offset_ = 0;
  size_t size_ = 0;
};

}  // namespace vtakit
