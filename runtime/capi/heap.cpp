#include "heap.hpp"

#include <fmt/core.h>

namespace vtakit::capi {
namespace {

uint64_t end_of(const Buffer& buffer) { return uint64_t{buffer.address()} + buffer.size(); }

}  // namespace

void* Heap::add(Buffer buffer, bool managed) {
  std::byte* data = buffer.view().data();
  const uint64_t end = end_of(buffer);
  const auto added = by_end_address_.emplace(end, Entry{std::move(buffer), managed}).first;
  by_pointer_.emplace(reinterpret_cast<uintptr_t>(data), &added->second);
  return data;
}

void Heap::remove(void* pointer) {
  const Place place = at(pointer);
  if (place.offset != 0) throw Error(fmt::format("{} is not the start of its buffer", pointer));
  by_pointer_.erase(reinterpret_cast<uintptr_t>(pointer));
  by_end_address_.erase(end_of(place.buffer));
}

std::optional<Heap::Place> Heap::find(const void* pointer) const {
  const auto key = reinterpret_cast<uintptr_t>(pointer);
  const auto after = by_pointer_.upper_bound(key);
  if (after == by_pointer_.begin()) return std::nullopt;
  const auto& [start, entry] = *std::prev(after);
  if (key - start >= entry->buffer.size()) return std::nullopt;
  return Place{entry->buffer, key - start, entry->managed};
}

Heap::Place Heap::at(const void* pointer) const {
  if (const auto place = find(pointer)) return *place;
  const auto last = find(static_cast<const std::byte*>(pointer) - 1);
  if (last) return {last->buffer, last->offset + 1, last->managed};
  throw Error(fmt::format(
      "{} does not point into a buffer from VTAMemAlloc, or that buffer has been freed", pointer));
}

// Calls visit(buffer, offset, bytes).
template <class Visit>
void Heap::for_each_managed(uint64_t begin, uint64_t end, Visit visit) const {
  for (auto next = by_end_address_.upper_bound(begin);
       next != by_end_address_.end() && next->second.buffer.address() < end; ++next) {
    const auto& [buffer, managed] = next->second;
    if (!managed) continue;
    const uint64_t first = std::max<uint64_t>(begin, buffer.address());
    visit(buffer, size_t(first - buffer.address()), size_t(std::min(end, end_of(buffer)) - first));
  }
}

void Heap::flush_managed(uint64_t begin, uint64_t end) const {
  for_each_managed(begin, end, [](const Buffer& buffer, size_t offset, size_t bytes) {
    buffer.flush(offset, bytes);
  });
}

void Heap::invalidate_managed(uint64_t begin, uint64_t end) const {
  for_each_managed(begin, end, [](const Buffer& buffer, size_t offset, size_t bytes) {
    buffer.invalidate(offset, bytes);
  });
}

Dram::Window Heap::window(uint64_t address) {
  const auto found = by_end_address_.upper_bound(address);
  if (found == by_end_address_.end() || found->second.buffer.address() > address) return {};
  const Buffer& buffer = found->second.buffer;
  return {buffer.address(), end_of(buffer), buffer.view().data()};
}

}  // namespace vtakit::capi
