#include "heap.hpp"

#include <fmt/core.h>

namespace vtakit::capi {

namespace {

uint64_t end_of(const Buffer& buffer) { return uint64_t{buffer.address()} + buffer.size(); }

}  // namespace

void* Heap::add(Buffer buffer, bool managed) {
  std::byte* data = buffer.view().data();
  windows_[end_of(buffer)] = {buffer.address(), end_of(buffer), data};
  by_pointer_.emplace(reinterpret_cast<uintptr_t>(data), Entry{std::move(buffer), managed});
  return data;
}

std::pair<const Buffer&, size_t> Heap::find(const void* pointer) const {
  const auto key = reinterpret_cast<uintptr_t>(pointer);
  if (auto found = by_pointer_.upper_bound(key); found != by_pointer_.begin()) {
    --found;
    const size_t offset = key - found->first;
    if (offset <= found->second.buffer.size()) return {found->second.buffer, offset};
  }
  throw Error(fmt::format("{} does not point into a buffer from VTAMemAlloc", pointer));
}

void Heap::remove(void* pointer) {
  const auto [buffer, offset] = find(pointer);
  if (offset != 0) throw Error(fmt::format("{} is not the start of its buffer", pointer));
  windows_.erase(end_of(buffer));
  by_pointer_.erase(reinterpret_cast<uintptr_t>(pointer));
}

uint32_t Heap::address_of(const void* pointer) const {
  const auto [buffer, offset] = find(pointer);
  return buffer.address() + uint32_t(offset);
}

void Heap::flush(const void* pointer, size_t bytes) const {
  const auto [buffer, offset] = find(pointer);
  buffer.flush(offset, std::min(bytes, buffer.size() - offset));
}

void Heap::invalidate(const void* pointer, size_t bytes) const {
  const auto [buffer, offset] = find(pointer);
  // A managed buffer is up to date, and may hold writes that are not flushed yet.
  if (by_pointer_.at(reinterpret_cast<uintptr_t>(pointer) - offset).managed) return;
  buffer.invalidate(offset, std::min(bytes, buffer.size() - offset));
}

void Heap::flush_managed() const {
  for (const auto& [pointer, entry] : by_pointer_) {
    if (entry.managed) entry.buffer.flush();
  }
}

void Heap::invalidate_managed() const {
  for (const auto& [pointer, entry] : by_pointer_) {
    if (entry.managed) entry.buffer.invalidate();
  }
}

Dram::Window Heap::window(uint64_t address) {
  const auto found = windows_.upper_bound(address);
  return found != windows_.end() && found->second.begin <= address ? found->second : Window{};
}

}  // namespace vtakit::capi
