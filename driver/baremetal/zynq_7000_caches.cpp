// The Cortex-A9's L1 data cache and the L2C-310 behind it (UG585, chapter 3).

#include "vtakit/driver/bare_metal.hpp"

namespace vtakit {
namespace {

constexpr uintptr_t kLineBytes = 32;

constexpr uintptr_t kL2 = 0xF8F0'2000;
constexpr uint32_t kL2Control = 0x100;
constexpr uint32_t kL2Sync = 0x730;
constexpr uint32_t kL2Invalidate = 0x770;
constexpr uint32_t kL2Clean = 0x7B0;

template <class Visit>
void for_each_line(std::byte* data, size_t bytes, Visit visit) {
  const auto begin = reinterpret_cast<uintptr_t>(data);
  for (uintptr_t line = begin & ~(kLineBytes - 1); line < begin + bytes; line += kLineBytes) {
    visit(line);
  }
  device_barrier();
}

void maintain_l2(uint32_t operation, std::byte* data, size_t bytes) {
  const Mmio l2(reinterpret_cast<void*>(kL2));  // NOLINT(performance-no-int-to-ptr)
  if ((l2.read(kL2Control) & 1) == 0) return;
  for_each_line(data, bytes, [&](uintptr_t line) { l2.write(operation, line); });
  l2.write(kL2Sync, 0);
  device_barrier();
}

// From the inside out, the way that the data goes.
void flush(std::byte* data, size_t bytes) {
  for_each_line(data, bytes, [](uintptr_t line) {
    asm volatile("mcr p15, 0, %0, c7, c10, 1" ::"r"(line) : "memory");  // DCCMVAC
  });
  maintain_l2(kL2Clean, data, bytes);
}

// From the outside in, or L1 could fill again from a stale L2.
void invalidate(std::byte* data, size_t bytes) {
  maintain_l2(kL2Invalidate, data, bytes);
  for_each_line(data, bytes, [](uintptr_t line) {
    asm volatile("mcr p15, 0, %0, c7, c6, 1" ::"r"(line) : "memory");  // DCIMVAC
  });
}

}  // namespace

const Caches kZynq7000Caches{flush, invalidate};

}  // namespace vtakit
