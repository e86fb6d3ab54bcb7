#pragma once

#include <cstddef>
#include <map>

#include "vtakit/driver/platform.hpp"

namespace vtakit {

/// Hands out the whole pages of one contiguous region, first fit.
class Arena {
 public:
  explicit Arena(const DmaRegion& whole);

  /// The contents are whatever was there. Throws Error if no gap is large enough.
  DmaRegion allocate(size_t bytes);
  void release(const DmaRegion& region) noexcept { taken_.erase(region.address - pages_.address); }

 private:
  DmaRegion pages_;
  std::map<size_t, size_t> taken_;  // Sizes, by offset.
};

}  // namespace vtakit
