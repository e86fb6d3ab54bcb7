// The C functions. Each runs under one lock, and lets no exception out.

#include <fmt/core.h>
#include <pynq_driver.h>
#include <vta/driver.h>

#include <cstring>
#include <mutex>

#include "raw_registers.hpp"

namespace {

using namespace vtakit;

constexpr int kProgramIsWrong = 1;
constexpr int kBadUsage = 2;

struct Library {
  capi::Session session{capi::read_environment()};
  capi::RawRegisters registers{session};
  // Handles point in here, where a program that dereferences one faults and does not spin.
  char* handles = static_cast<char*>(
      mmap(nullptr, reg::kWindowBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

  uint32_t offset_of(void* handle) const {
    const size_t offset =
        reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(handles);
    if (offset >= reg::kWindowBytes) throw Error("the handle is not from VTAMapRegister");
    return uint32_t(offset);
  }
};

// Returns 0, or prints what was thrown and returns an exit status for it.
template <class Call>
int status_of(const char* function, Call call) noexcept {
  try {
    call();
    return 0;
  } catch (const Fault& fault) {
    for (const Diagnostic& diagnostic : fault.diagnostics()) {
      std::fprintf(stderr, "vtakit: %s\n", to_string(diagnostic).c_str());
    }
    return kProgramIsWrong;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "vtakit: error: %s: %s\n", function, error.what());
    return kBadUsage;
  }
}

std::recursive_mutex mutex;
// Never destroyed, since a program's static objects may free their buffers late.
Library* library = nullptr;

void write_outputs() {
  const std::lock_guard lock(mutex);
  status_of("exit", [] { library->session.write_outputs(); });
}

// Upstream's callers check for no failure here, so without a device the process ends.
void open_library(const char* function) {
  static bool was_tried = false;
  if (std::exchange(was_tried, true)) std::_Exit(kBadUsage);  // Called again by a destructor.
  if (status_of(function, [] { library = new Library; }) != 0) std::exit(kBadUsage);
  std::atexit(write_outputs);
}

// For a call that can report failure.
template <class Call>
int attempt(const char* function, Call call) noexcept {
  const std::lock_guard lock(mutex);
  if (library == nullptr) open_library(function);
  return status_of(function, [&] { call(*library); });
}

// For a call that cannot.
template <class Call>
void insist(const char* function, Call call) noexcept {
  if (const int status = attempt(function, call); status != 0) std::exit(status);
}

}  // namespace

VTADeviceHandle VTADeviceAlloc() {
  insist(__func__, [](Library&) {});
  return library;
}

void VTADeviceFree(VTADeviceHandle /*device*/) {}

int VTADeviceRun(VTADeviceHandle /*device*/, vta_phy_addr_t instructions, uint32_t count,
                 uint32_t /*wait_cycles*/) {
  return attempt(__func__, [&](Library& l) {
    l.session.launch({}, {instructions, count});
    l.session.wait();
  });
}

void* VTAMemAlloc(size_t size, int cached) {
  void* buffer = nullptr;
  attempt(__func__, [&](Library& l) { buffer = l.session.allocate(size, cached != 0); });
  return buffer;
}

void VTAMemFree(void* buffer) {
  if (buffer != nullptr) attempt(__func__, [&](Library& l) { l.session.heap().remove(buffer); });
}

vta_phy_addr_t VTAMemGetPhyAddr(void* pointer) {
  vta_phy_addr_t address = 0;
  attempt(__func__, [&](Library& l) { address = l.session.heap().address_of(pointer); });
  return address;
}

void VTAMemCopyFromHost(void* dst, const void* src, size_t size) { std::memcpy(dst, src, size); }
void VTAMemCopyToHost(void* dst, const void* src, size_t size) { std::memcpy(dst, src, size); }

void VTAFlushCache(void* pointer, vta_phy_addr_t /*address*/, int size) {
  if (size > 0) attempt(__func__, [&](Library& l) { l.session.heap().flush(pointer, size); });
}

void VTAInvalidateCache(void* pointer, vta_phy_addr_t /*address*/, int size) {
  if (size > 0) attempt(__func__, [&](Library& l) { l.session.heap().invalidate(pointer, size); });
}

void* VTAMapRegister(uint32_t address) {
  void* handle = nullptr;
  insist(__func__, [&](Library& l) { handle = l.handles + l.registers.offset_of(address); });
  return handle;
}

void VTAUnmapRegister(void* /*handle*/) {}

void VTAWriteMappedReg(void* handle, uint32_t offset, uint32_t value) {
  insist(__func__, [&](Library& l) { l.registers.write(l.offset_of(handle) + offset, value); });
}

uint32_t VTAReadMappedReg(void* handle, uint32_t offset) {
  uint32_t value = 0;
  insist(__func__, [&](Library& l) { value = l.registers.read(l.offset_of(handle) + offset); });
  return value;
}

void* cma_alloc(size_t size, int cached) { return VTAMemAlloc(size, cached); }
void cma_free(void* buffer) { VTAMemFree(buffer); }
uint32_t cma_get_phy_addr(void* pointer) { return VTAMemGetPhyAddr(pointer); }
void cma_flush_cache(void* pointer, unsigned int address, int size) {
  VTAFlushCache(pointer, address, size);
}
void cma_invalidate_cache(void* pointer, unsigned int address, int size) {
  VTAInvalidateCache(pointer, address, size);
}
