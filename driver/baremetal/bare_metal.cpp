#include "vtakit/driver/bare_metal.hpp"

#include <algorithm>

namespace vtakit {

BareMetal::BareMetal(std::span<std::byte> memory, const Caches& caches, uintptr_t registers,
                     const Design& design)
    : design_(design),
      registers_(reinterpret_cast<void*>(registers)),  // NOLINT(performance-no-int-to-ptr)
      arena_({memory.data(), uint32_t(reinterpret_cast<uintptr_t>(memory.data())), memory.size()}),
      caches_(caches) {}

// There may be no timer, but the register read of each poll takes at least this long.
uint64_t BareMetal::advance(uint64_t cycles) {
  constexpr uint64_t kCyclesPerPoll = 8;
  return std::min(cycles, kCyclesPerPoll);
}

DmaRegion BareMetal::allocate(size_t bytes) {
  const DmaRegion region = arena_.allocate(bytes);
  std::fill_n(region.data, region.size, std::byte{});
  flush(region, 0, region.size);
  return region;
}

// The flush saves results that came through the ACP, which are dirty lines in L2.
void BareMetal::invalidate(const DmaRegion& region, size_t offset, size_t bytes) {
  flush(region, offset, bytes);
  caches_.invalidate(region.data + offset, bytes);
}

}  // namespace vtakit
