// Stands in for XRT and for libcma, over the preloaded library's memory.

#include <cstdio>
#include <cstdlib>
#include <map>

#include "board.hpp"

namespace {

// XRT keeps its handles in static maps, which are destroyed at exit before any older static object.
bool statics_are_gone = false;
struct Statics {
  std::map<void*, size_t> sizes;  // Of the buffers.
  ~Statics() { statics_are_gone = true; }
} storage;

Statics& statics() {
  if (!statics_are_gone) return storage;
  std::fputs("the library was called after its statics had been destroyed\n", stderr);
  std::abort();
}

size_t offset_of(void* data) {
  return size_t(static_cast<std::byte*>(data) - stand_in::ram().host_side());
}

void* allocate(size_t size, bool cacheable) {
  static size_t next = 0;
  if (!cacheable || size > stand_in::kRamBytes - next) return nullptr;
  void* data = std::memset(stand_in::ram().host_side() + next, 0xA5, size);
  next += size;
  statics().sizes[data] = size;
  return data;
}

}  // namespace

extern "C" {

void* cma_alloc(uint32_t size, uint32_t cacheable) { return allocate(size, cacheable != 0); }
void cma_free(void* data) { statics().sizes.erase(data); }
unsigned long cma_get_phy_addr(void* data) { return stand_in::kRamAddress + offset_of(data); }
void cma_flush_cache(void* data, unsigned address, int size) {
  if (address != cma_get_phy_addr(data)) std::abort();
  stand_in::ram().clean(offset_of(data), size_t(size));
}
void cma_invalidate_cache(void* data, unsigned address, int size) {
  if (address != cma_get_phy_addr(data)) std::abort();
  stand_in::ram().invalidate(offset_of(data), size_t(size));
}

void* xrtDeviceOpen(unsigned index) { return index == 0 ? &statics() : nullptr; }
int xrtDeviceClose(void* device) { return device == &statics() ? 0 : -1; }
void* xrtBOAlloc(void* /*device*/, size_t size, uint64_t flags, uint32_t group) {
  return group == 0 ? allocate(size, flags == 1 << 24) : nullptr;
}
void* xrtBOMap(void* buffer) { return buffer; }
uint64_t xrtBOAddress(void* buffer) { return cma_get_phy_addr(buffer); }
int xrtBOFree(void* buffer) { return statics().sizes.erase(buffer) == 1 ? 0 : -1; }
int xrtBOSync(void* buffer, int direction, size_t size, size_t offset) {
  if (offset + size > statics().sizes.at(buffer)) return -1;
  direction == 0 ? stand_in::ram().clean(offset_of(buffer) + offset, size)
                 : stand_in::ram().invalidate(offset_of(buffer) + offset, size);
  return 0;
}
}
