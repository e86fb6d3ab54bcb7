// The C functions. Each runs under one lock, and lets no exception out.

#include <fmt/core.h>
#include <pynq_driver.h>
#include <vta/driver.h>
#include <vta/profiler.h>

#include <cstring>
#include <mutex>
#include <vector>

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

// What each source file that includes hw_spec.h was compiled for.
std::vector<Config> declared_configs;

// A program would encode its instructions for one machine and run them on another.
void require_declared_configs(const Config& actual) {
  for (const Config& declared : declared_configs) {
    for (const ConfigKey& key : kConfigKeys) {
      if (declared.*key.value == actual.*key.value) continue;
      throw Error(fmt::format(
          "the program was compiled with VTA_{} {}, but the device has {}; compile with the -DVTA_ "
          "flags of the vta_config.json that VTAKIT_CONFIG names",
          key.name, declared.*key.value, actual.*key.value));
    }
  }
}

void close_library() {
  std::unique_lock lock(mutex);
  const int device = status_of("exit", [] { library->registers.throw_unheard_fault(); });
  const int outputs = status_of("exit", [] { library->session.write_outputs(); });
  lock.unlock();
  // In glibc, this goes on with the remaining handlers, and replaces the status.
  if (device != 0 || outputs != 0) std::exit(std::max(device, outputs));
}

// Upstream's callers check for no failure here, so without a device the process ends.
void open_library(const char* function) {
  static bool was_tried = false;
  if (std::exchange(was_tried, true)) std::_Exit(kBadUsage);  // Called again by a destructor.
  const int status = status_of(function, [] {
    auto opened = std::make_unique<Library>();
    require_declared_configs(opened->session.device().config());
    library = opened.release();
  });
  if (status != 0) std::exit(kBadUsage);
  std::atexit(close_library);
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

size_t byte_count(int size) {
  if (size < 0) throw Error(fmt::format("the size, {}, is negative", size));
  return size_t(size);
}

// Either side may be any memory, as with upstream's memcpy.
void copy(const char* function, void* dst, const void* src, size_t size) {
  if (size == 0) return;
  insist(function, [&](Library& l) {
    const auto from = l.session.heap().find(src);
    for (const auto& place : {from, l.session.heap().find(dst)}) {
      if (!place || size <= place->bytes_left()) continue;
      throw Error(fmt::format("{} bytes reach past the end of a buffer, which has {} left", size,
                              place->bytes_left()));
    }
    if (from) from->buffer.require_readable(from->offset, size);
  });
  std::memcpy(dst, src, size);
}

}  // namespace

// Called by hw_spec.h as a program or one of its libraries loads.
extern "C" void VTADeclareConfig(int log_batch, int log_block, int log_uop_bytes, int log_inp_bytes,
                                 int log_wgt_bytes, int log_acc_bytes) {
  const std::lock_guard lock(mutex);
  declared_configs.push_back(
      {log_batch, log_block, log_uop_bytes, log_inp_bytes, log_wgt_bytes, log_acc_bytes});
  if (library == nullptr) return;
  insist("hw_spec.h", [](Library& l) { require_declared_configs(l.session.device().config()); });
}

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
  if (buffer != nullptr) insist(__func__, [&](Library& l) { l.session.heap().remove(buffer); });
}

vta_phy_addr_t VTAMemGetPhyAddr(void* pointer) {
  vta_phy_addr_t address = 0;
  if (pointer == nullptr) return address;  // Programs pass it for an operand that they do not use.
  insist(__func__, [&](Library& l) {
    const capi::Heap::Place place = l.session.heap().at(pointer);
    address = place.buffer.address() + uint32_t(place.offset);
  });
  return address;
}

void VTAMemCopyFromHost(void* dst, const void* src, size_t size) { copy(__func__, dst, src, size); }
void VTAMemCopyToHost(void* dst, const void* src, size_t size) { copy(__func__, dst, src, size); }

void VTAFlushCache(void* pointer, vta_phy_addr_t /*address*/, int size) {
  if (size != 0) insist(__func__, [&](Library& l) { l.session.flush(pointer, byte_count(size)); });
}

void VTAInvalidateCache(void* pointer, vta_phy_addr_t /*address*/, int size) {
  if (size == 0) return;
  insist(__func__, [&](Library& l) { l.session.invalidate(pointer, byte_count(size)); });
}

VTACounters VTAReadCounters() {
  Counters sums;
  insist(__func__, [&](Library& l) { sums = l.session.counters(); });
  return {.inp_load_nbytes = sums[Counter::InpLoadBytes],
          .wgt_load_nbytes = sums[Counter::WgtLoadBytes],
          .acc_load_nbytes = sums[Counter::AccLoadBytes],
          .uop_load_nbytes = sums[Counter::UopLoadBytes],
          .out_store_nbytes = sums[Counter::OutStoreBytes],
          .gemm_counter = sums[Counter::GemmOps],
          .alu_counter = sums[Counter::AluOps],
          .cycle_count = sums.cycles()};
}

void VTAClearCounters() {
  insist(__func__, [](Library& l) { l.session.counters() = {}; });
}

int VTASkipExecution(int skip) {
  return attempt(__func__, [&](Library& l) { l.session.skip_values(skip != 0); });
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
