// What the program needs from a system: the MMU and caches, a heap, a console, and an end.

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "emulation.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/registers.hpp"

extern "C" {
using Constructor = void (*)();
extern const Constructor constructors_begin[], constructors_end[];
extern char heap_begin[], heap_end[];
void turn_on_mmu(const uint32_t* translation_table);
[[noreturn]] void halt();
int run_main() asm("main");
}

namespace {

using vtakit::kZynq7000Registers;

// One entry for each MiB, which maps to itself.
alignas(16384) std::array<uint32_t, 4096> translation_table;

void map_memory() {
  constexpr uint32_t kDramEnd = 0x4000'0000;
  constexpr uint32_t kCachedSection = 0x1C0E;  // Write-back, write-allocate.
  constexpr uint32_t kDeviceSection = 0x0C16;  // Never executed.
  for (uint32_t i = 0; i < translation_table.size(); ++i) {
    translation_table[i] = i << 20 | (i << 20 < kDramEnd ? kCachedSection : kDeviceSection);
  }
  if (emulation::is_on()) translation_table[kZynq7000Registers >> 20] = 0;
  turn_on_mmu(translation_table.data());
}

// UART 0, at the rate that the boot loader has set.
class Console {
 public:
  void turn_on() const { uart_.write(kControl, kReceiveAndTransmit); }
  void put(char byte) const {
    while ((uart_.read(kStatus) & kFull) != 0) {
    }
    uart_.write(kData, uint8_t(byte));
  }

 private:
  static constexpr uint32_t kControl = 0x00, kReceiveAndTransmit = 0x14;
  static constexpr uint32_t kStatus = 0x2C, kFull = 1 << 4;
  static constexpr uint32_t kData = 0x30;
  vtakit::Mmio uart_{reinterpret_cast<void*>(0xE000'0000)};
};

}  // namespace

extern "C" {

void* __dso_handle = nullptr;

[[noreturn]] void start() {
  map_memory();
  Console().turn_on();
  for (const Constructor* next = constructors_begin; next != constructors_end; ++next) (*next)();
  const int status = run_main();
  std::fflush(stdout);
  _exit(status);
}

[[noreturn]] void crash(const void* instruction) {
  std::fprintf(stderr, "processor exception near %p\n", instruction);
  _exit(EXIT_FAILURE);
}

void on_data_abort(uint32_t* cpu_registers, const uint32_t* instruction, uint32_t address) {
  const uint32_t offset = address - kZynq7000Registers;
  if (!emulation::is_on() || offset >= vtakit::reg::kWindowBytes ||
      !emulation::access_register(offset, *instruction, cpu_registers)) {
    crash(instruction);
  }
}

// For newlib.

void _exit(int status) {
  if (emulation::is_on()) emulation::exit(status);
  halt();
}

int _write(int /*file*/, const char* text, int count) {
  for (const char byte : std::span(text, size_t(count))) {
    if (byte == '\n') Console().put('\r');
    Console().put(byte);
  }
  return count;
}

void* _sbrk(ptrdiff_t bytes) {
  static char* top = heap_begin;
  if (bytes > heap_end - top) {
    errno = ENOMEM;
    return reinterpret_cast<void*>(-1);  // NOLINT(performance-no-int-to-ptr)
  }
  top += bytes;
  return top - bytes;
}
}
