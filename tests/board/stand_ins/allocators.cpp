// Stands in for XRT and for libcma. Each buffer is a private copy, like a cache that never evicts:
// only a flush or an invalidation moves bytes between it and the memory that the model sees.

#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "board.hpp"
#include "protocol.hpp"

namespace {

struct alignas(64) Header {
  size_t size;
  uint32_t offset;  // In the shared memory.
};

Header& header_of(void* data) { return static_cast<Header*>(data)[-1]; }

void* allocate(size_t size, bool cacheable) {
  static uint32_t next = 0;
  if (!cacheable || size > stand_in::kRamBytes - next) return nullptr;
  auto* header = static_cast<Header*>(std::aligned_alloc(alignof(Header), sizeof(Header) + size));
  *header = {size, next};
  next += uint32_t(size);
  return std::memset(header + 1, 0xA5, size);
}

void sync(void* data, uint32_t address, size_t size, bool flushes) {
  const auto offset = off_t(address - stand_in::kRamAddress);
  const ssize_t done = flushes ? pwrite(vtakit::cosim::kRam, data, size, offset)
                               : pread(vtakit::cosim::kRam, data, size, offset);
  if (done != ssize_t(size)) std::abort();
}

}  // namespace

extern "C" {

void* cma_alloc(uint32_t size, uint32_t cacheable) { return allocate(size, cacheable != 0); }
void cma_free(void* data) { std::free(&header_of(data)); }
unsigned long cma_get_phy_addr(void* data) {
  return stand_in::kRamAddress + header_of(data).offset;
}
void cma_flush_cache(void* data, unsigned address, int size) { sync(data, address, size, true); }
void cma_invalidate_cache(void* data, unsigned address, int size) {
  sync(data, address, size, false);
}

void* xrtDeviceOpen(unsigned index) {
  static int device = 0;
  return index == 0 ? &device : nullptr;
}
int xrtDeviceClose(void* /*device*/) { return 0; }
void* xrtBOAlloc(void* /*device*/, size_t size, uint64_t flags, uint32_t group) {
  return group == 0 ? allocate(size, flags == 1 << 24) : nullptr;
}
void* xrtBOMap(void* buffer) { return buffer; }
uint64_t xrtBOAddress(void* buffer) { return cma_get_phy_addr(buffer); }
int xrtBOFree(void* buffer) {
  cma_free(buffer);
  return 0;
}
int xrtBOSync(void* buffer, int direction, size_t size, size_t offset) {
  if (offset + size > header_of(buffer).size) return -1;
  sync(static_cast<char*>(buffer) + offset, uint32_t(xrtBOAddress(buffer) + offset), size,
       direction == 0);
  return 0;
}
}
