#include "vtakit/driver/buffer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vtakit {

Buffer::Buffer(std::shared_ptr<Platform> platform, const DmaRegion& region, size_t offset,
               size_t size)
    : region_(region.data, Release{std::move(platform), region}), offset_(offset), size_(size) {}

void Buffer::check_range(size_t offset, size_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) {
    throw Error(fmt::format("{} bytes at offset {} lie past the end of a buffer of {} bytes", bytes,
                            offset, size_));
  }
}

void Buffer::flush(size_t offset, size_t bytes) const {
  check_range(offset, bytes);
  const Release& owner = region_.get_deleter();
  if (bytes != 0) owner.platform->flush(owner.region, offset_ + offset, bytes);
}

void Buffer::invalidate(size_t offset, size_t bytes) const {
  check_range(offset, bytes);
  const Release& owner = region_.get_deleter();
  if (bytes != 0) owner.platform->invalidate(owner.region, offset_ + offset, bytes);
}

void Buffer::require_readable(size_t offset, size_t bytes) const {
  check_range(offset, bytes);
  if (bytes == 0) return;
  Platform& platform = *region_.get_deleter().platform;
  if (const auto fault = platform.check_readable(address() + uint32_t(offset), bytes)) {
    throw Fault({*fault});
  }
}

void Buffer::write_bytes(std::span<const std::byte> bytes, size_t offset) const {
  check_range(offset, bytes.size());
  std::copy_n(bytes.data(), bytes.size(), view().data() + offset);
  flush(offset, bytes.size());
}

}  // namespace vtakit
