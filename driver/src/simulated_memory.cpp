#include "vtakit/driver/simulated_memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace vtakit {
namespace {

constexpr uint64_t kAddressSpace = uint64_t{1} << 32;
constexpr size_t kCacheLine = 64;

uint64_t whole_pages(size_t bytes) { return page_above(std::max<uint64_t>(bytes, 1)); }

// Calls copy(device bytes, offset, count) for each window under the range.
template <class Copy>
bool for_each_window(Dram& dram, uint64_t address, size_t size, Copy copy) {
  for (size_t done = 0; done < size;) {
    const Dram::Window window = dram.window(address + done);
    if (window.data == nullptr) return false;
    const auto count = size_t(std::min<uint64_t>(size - done, window.end - (address + done)));
    copy(window.data + (address + done - window.begin), done, count);
    done += count;
  }
  return true;
}

}  // namespace

bool Dram::is_allocated(uint64_t address, size_t size) {
  return for_each_window(*this, address, size, [](std::byte*, size_t, size_t) {});
}

bool Dram::read(uint64_t address, std::span<std::byte> bytes) {
  return for_each_window(*this, address, bytes.size(), [&](std::byte* at, size_t offset, size_t n) {
    std::memcpy(bytes.data() + offset, at, n);
  });
}

bool Dram::write(uint64_t address, std::span<const std::byte> bytes) {
  return for_each_window(*this, address, bytes.size(), [&](std::byte* at, size_t offset, size_t n) {
    std::memcpy(at, bytes.data() + offset, n);
  });
}

DmaRegion SimulatedMemory::allocate(size_t bytes) {
  // Going on from the last allocation keeps freed pages unmapped for long, so that a program which
  // still uses them faults.
  const uint64_t size = whole_pages(bytes);
  for (uint64_t address : {next_, uint64_t{kPageBytes}}) {
    while (const Window* taken = allocations_.find(address, address + size)) address = taken->end;
    if (address + size > kAddressSpace) continue;
    next_ = address + size;
    return allocate_at(uint32_t(address), bytes).value();
  }
  throw Error(fmt::format("no room for {} more bytes in the device's 4 GiB address space", bytes));
}

std::optional<DmaRegion> SimulatedMemory::allocate_at(uint32_t address, size_t bytes) {
  const uint64_t size = whole_pages(bytes);
  const uint64_t end = address + size;
  const bool taken = allocations_.find(address, end) != nullptr;
  if (address % kPageBytes != 0 || end > kAddressSpace || taken) return std::nullopt;

  // calloc leaves large blocks untouched, so pages cost nothing until they are used.
  const uint64_t needed = (coherent_ ? size : 3 * size) + kCacheLine;
  auto room = size_t(needed);
  std::unique_ptr<void, Free> storage(room == needed ? std::calloc(room, 1) : nullptr);
  if (!storage) throw Error(fmt::format("the host has no memory for {} more bytes", bytes));
  void* start = storage.get();
  auto* device = static_cast<std::byte*>(std::align(kCacheLine, 1, start, room));
  std::byte* host = coherent_ ? device : device + size;
  std::byte* agreed = coherent_ ? device : host + size;
  allocations_.add({{address, end, device}, std::move(storage), host, agreed, {}});
  return DmaRegion{host, address, size_t(size)};
}

void SimulatedMemory::release(const DmaRegion& region) noexcept {
  allocations_.remove_ending_at(uint64_t{region.address} + region.size);
}

// Calls visit(allocation, begin, end) with offsets, for each one under the range that has a cache.
template <class Visit>
void SimulatedMemory::for_each_piece(uint64_t address, uint64_t bytes, Visit visit) {
  if (!coherent_) allocations_.for_each(address, address + bytes, visit);
}

void SimulatedMemory::flush(const DmaRegion& region, size_t offset, size_t bytes) {
  for_each_piece(region.address + offset, bytes, [](Allocation& memory, size_t begin, size_t end) {
    std::copy(memory.host + begin, memory.host + end, memory.data + begin);
    std::copy(memory.host + begin, memory.host + end, memory.agreed + begin);
  });
  forget_discarded(region.address + offset, bytes);
}

void SimulatedMemory::invalidate(const DmaRegion& region, size_t offset, size_t bytes) {
  for_each_piece(region.address + offset, bytes, [](Allocation& memory, size_t begin, size_t end) {
    if (std::memcmp(memory.host + begin, memory.agreed + begin, end - begin) != 0) {
      memory.discarded.resize(size_t(memory.end - memory.begin));
      for (size_t at = begin; at < end; ++at) {
        if (memory.is_dirty(at)) memory.discarded[at] = true;
      }
    }
    const std::byte* device = memory.data;
    std::copy(device + begin, device + end, memory.host + begin);
    std::copy(device + begin, device + end, memory.agreed + begin);
  });
}

void SimulatedMemory::forget_discarded(uint64_t address, uint64_t bytes) {
  for_each_piece(address, bytes, [](Allocation& memory, size_t begin, size_t end) {
    if (memory.discarded.empty()) return;
    std::fill_n(memory.discarded.begin() + ptrdiff_t(begin), end - begin, false);
  });
}

template <class Matches>
std::optional<SimulatedMemory::Finding> SimulatedMemory::find(uint64_t address, uint64_t bytes,
                                                              Matches matches) {
  std::optional<Finding> finding;
  for_each_piece(address, bytes, [&](const Allocation& memory, size_t begin, size_t end) {
    if (finding) return;
    for (size_t at = begin; at < end; ++at) {
      if (!matches(memory, at)) continue;
      const uint64_t found = memory.begin + at;
      finding = Finding{finding ? finding->first : found, found};
    }
  });
  return finding;
}

std::optional<SimulatedMemory::Finding> SimulatedMemory::find_unflushed(uint64_t address,
                                                                        uint64_t bytes) {
  return find(address, bytes, [](const Allocation& memory, size_t at) {
    return memory.is_dirty(at) || memory.is_discarded(at);
  });
}

std::optional<SimulatedMemory::Finding> SimulatedMemory::find_uninvalidated(uint64_t address,
                                                                            uint64_t bytes) {
  return find(address, bytes, [](const Allocation& memory, size_t at) {
    return memory.data[at] != memory.agreed[at] && !memory.is_dirty(at);
  });
}

std::optional<SimulatedMemory::Finding> SimulatedMemory::find_discarded(uint64_t address,
                                                                        uint64_t bytes) {
  return find(address, bytes,
              [](const Allocation& memory, size_t at) { return memory.is_discarded(at); });
}

}  // namespace vtakit
