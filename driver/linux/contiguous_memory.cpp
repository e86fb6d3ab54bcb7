#include "contiguous_memory.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <map>

#include "vtakit/driver/arena.hpp"

namespace vtakit::board {
namespace {

/// Loaded at run time, so that one binary serves every image. It is never unloaded, since XRT
/// leaves handlers behind that run at exit.
class Library {
 public:
  explicit Library(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw Error(dlerror());
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw Error(dlerror());
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_;
};

[[noreturn]] void out_of_memory(size_t bytes) {
  throw Error(fmt::format(
      "the kernel has no {} bytes of contiguous memory; raise cma= on its command line", bytes));
}

// XRT's statics are made when it is loaded, so at exit they go before any older static object, and
// that may still hold a buffer. From then on XRT is left alone; the kernel frees what remains.
std::atomic<bool> xrt_is_gone = false;

struct XrtRelease {
  int (*release)(void* handle);
  void operator()(void* handle) const {
    if (!xrt_is_gone) release(handle);
  }
};

void require_xrt() {
  if (xrt_is_gone) throw Error("XRT has shut down, since the process is ending");
}

class Xrt final : public ContiguousMemory {
 public:
  Xrt() {
    require_xrt();
    device_ = Handle(library_.find<void*(unsigned)>("xrtDeviceOpen")(0),
                     {library_.find<int(void*)>("xrtDeviceClose")});
    if (!device_) throw Error("XRT cannot open device 0; load the zocl module, and run as root");
    // Handlers run in reverse, so this one comes just before the end of XRT's statics.
    [[maybe_unused]] static const int once = std::atexit([] { xrt_is_gone = true; });
  }

  std::string description() const override { return "XRT"; }

  Block allocate(size_t bytes) override {
    constexpr uint64_t kCacheable = 1 << 24;
    constexpr size_t kSmallest = 8192;  // Smaller buffers may come from above 4 GiB.
    require_xrt();
    Handle buffer(allocate_(device_.get(), std::max(bytes, kSmallest), kCacheable, 0), {free_});
    auto* data = static_cast<std::byte*>(buffer ? map_(buffer.get()) : nullptr);
    if (data == nullptr) out_of_memory(bytes);
    const Block block{data, address_(buffer.get())};
    buffers_.emplace(data, std::move(buffer));
    return block;
  }

  void release(const DmaRegion& region) noexcept override { buffers_.erase(region.data); }

  void sync(const DmaRegion& region, size_t offset, size_t bytes, Toward toward) override {
    require_xrt();
    if (sync_(buffers_.at(region.data).get(), toward == Toward::Device ? 0 : 1, bytes, offset) !=
        0) {
      throw Error(fmt::format("XRT cannot synchronise the buffer at {:#x}", region.address));
    }
  }

 private:
  using Handle = std::unique_ptr<void, XrtRelease>;
  using Allocate = void*(void* device, size_t size, uint64_t flags, uint32_t group);
  using Sync = int(void* buffer, int direction, size_t size, size_t offset);

  Library library_{"libxrt_coreutil.so.2"};
  Allocate* allocate_ = library_.find<Allocate>("xrtBOAlloc");
  Sync* sync_ = library_.find<Sync>("xrtBOSync");
  void* (*map_)(void*) = library_.find<void*(void*)>("xrtBOMap");
  uint64_t (*address_)(void*) = library_.find<uint64_t(void*)>("xrtBOAddress");
  int (*free_)(void*) = library_.find<int(void*)>("xrtBOFree");
  Handle device_;
  std::map<std::byte*, Handle> buffers_;
};

class UDmaBuf final : public ContiguousMemory {
 public:
  UDmaBuf(const Zynq& zynq, Path attributes)
      : attributes_(std::move(attributes)),
        address_(read_number(attributes_ / "phys_addr")),
        size_(size_t(read_number(attributes_ / "size"))),
        mapping_(zynq / "dev" / attributes_.filename(), 0, 0, size_),
        arena_({mapping_.data(), uint32_t(address_), size_}) {}

  std::string description() const override {
    return fmt::format("u-dma-buf {}, {} KiB at {:#x}", attributes_.filename().string(),
                       size_ / 1024, address_);
  }

  Block allocate(size_t bytes) override {
    std::byte* data = arena_.allocate(bytes).data;
    return {data, address_ + uint64_t(data - mapping_.data())};
  }

  void release(const DmaRegion& region) noexcept override { arena_.release(region); }

  void sync(const DmaRegion& region, size_t offset, size_t bytes, Toward toward) override {
    const bool flushes = toward == Toward::Device;
    write_attribute(attributes_ / "sync_offset",
                    std::to_string(region.address - address_ + offset));
    write_attribute(attributes_ / "sync_size", std::to_string(bytes));
    write_attribute(attributes_ / "sync_direction", flushes ? "1" : "2");
    write_attribute(attributes_ / (flushes ? "sync_for_device" : "sync_for_cpu"), "1");
  }

 private:
  Path attributes_;
  uint64_t address_;
  size_t size_;
  Mapping mapping_;
  Arena arena_;
};

class Cma final : public ContiguousMemory {
 public:
  std::string description() const override { return "libcma"; }

  Block allocate(size_t bytes) override {
    void* data = allocate_(uint32_t(bytes), 1);
    if (data == nullptr || reinterpret_cast<intptr_t>(data) == -1) out_of_memory(bytes);
    return {static_cast<std::byte*>(data), address_(data)};
  }

  void release(const DmaRegion& region) noexcept override { free_(region.data); }

  void sync(const DmaRegion& region, size_t offset, size_t bytes, Toward toward) override {
    (toward == Toward::Device ? flush_ : invalidate_)(
        region.data + offset, region.address + uint32_t(offset), int(bytes));
  }

 private:
  using Allocate = void*(uint32_t size, uint32_t cacheable);
  using Address = unsigned long(void* data);
  using Sync = void(void* data, unsigned address, int size);

  Library library_{"libcma.so"};
  Allocate* allocate_ = library_.find<Allocate>("cma_alloc");
  Address* address_ = library_.find<Address>("cma_get_phy_addr");
  void (*free_)(void*) = library_.find<void(void*)>("cma_free");
  Sync* flush_ = library_.find<Sync>("cma_flush_cache");
  Sync* invalidate_ = library_.find<Sync>("cma_invalidate_cache");
};

// Images ship libraries whose kernel side is gone, so the device node decides.
std::unique_ptr<ContiguousMemory> open_one(const Zynq& zynq, Allocator allocator) {
  if (allocator == Allocator::Xrt) {
    if (entries(zynq / "dev/dri", "renderD").empty()) {
      throw Error("there is no /dev/dri/renderD*; load the zocl module (PYNQ 2.7 and later)");
    }
    return std::make_unique<Xrt>();
  }
  if (allocator == Allocator::UDmaBuf) {
    const std::vector<Path> buffers = entries(zynq / "sys/class/u-dma-buf", "");
    if (buffers.empty())
      throw Error("there is no buffer; run `insmod u-dma-buf.ko udmabuf0=BYTES`");
    return std::make_unique<UDmaBuf>(zynq, buffers.front());
  }
  if (!is_present(zynq / "dev/xlnk")) throw Error("there is no /dev/xlnk (PYNQ 2.6 and earlier)");
  return std::make_unique<Cma>();
}

}  // namespace

std::unique_ptr<ContiguousMemory> open_memory(const Zynq& zynq, Allocator allocator) {
  std::string reasons;
  for (const Allocator candidate : {Allocator::Xrt, Allocator::UDmaBuf, Allocator::Cma}) {
    if (allocator != Allocator::Auto && allocator != candidate) continue;
    try {
      return open_one(zynq, candidate);
    } catch (const Error& error) {
      reasons += fmt::format("\n  {}: {}", kAllocatorNames.at(size_t(candidate)), error.what());
    }
  }
  throw Error("there is no source of contiguous memory" + reasons);
}

}  // namespace vtakit::board
