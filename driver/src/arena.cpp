#include "vtakit/driver/arena.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace vtakit {

Arena::Arena(const DmaRegion& whole) {
  const size_t skipped = std::min<size_t>(-whole.address % kPageBytes, whole.size);
  pages_ = {whole.data + skipped, whole.address + uint32_t(skipped),
            (whole.size - skipped) / kPageBytes * kPageBytes};
}

DmaRegion Arena::allocate(size_t bytes) {
  size_t offset = 0;
  for (const auto& [begin, size] : taken_) {
    if (begin != offset && begin - offset >= bytes) break;
    offset = begin + size;
  }
  if (offset == pages_.size || pages_.size - offset < bytes) {
    throw Error(
        fmt::format("no room for {} more bytes in the {} bytes of DMA memory", bytes, pages_.size));
  }
  const auto size = size_t(page_above(std::max<size_t>(bytes, 1)));
  taken_.emplace(offset, size);
  return {pages_.data + offset, pages_.address + uint32_t(offset), size};
}

}  // namespace vtakit
