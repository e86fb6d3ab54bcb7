#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace vtakit {

/// Where upstream's bitstreams and ours put the registers.
inline constexpr uint32_t kZynq7000Registers = 0x43C0'0000;
inline constexpr uint32_t kUltraScaleRegisters = 0xA000'0000;

/// Completes earlier accesses for every observer. C++'s fence orders them among the CPUs alone.
inline void device_barrier() {
#if defined(__arm__) || defined(__aarch64__)
  asm volatile("dsb sy" ::: "memory");
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// Memory-mapped 32-bit registers, in order with the CPU's accesses to DMA memory.
class Mmio {
 public:
  explicit Mmio(void* base) : words_(static_cast<volatile uint32_t*>(base)) {}

  uint32_t read(uint32_t offset) const {
    const uint32_t value = words_[offset / 4];
    device_barrier();  // Results must not be read before the flag that announces them.
    return value;
  }
  void write(uint32_t offset, uint32_t value) const {
    device_barrier();  // The device must not start before its data is there.
    words_[offset / 4] = value;
  }

 private:
  volatile uint32_t* words_;
};

}  // namespace vtakit
