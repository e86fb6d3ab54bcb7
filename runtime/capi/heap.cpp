#include "heap.hpp"

#include <fmt/core.h>

namespace vtakit::capi {
namespace {

uint64_t end_of(const Buffer& buffer) { return uint64_t{buffer.address()} + buffer.size(); }

}  // namespace

void* Heap::add(Buffer buffer, bool managed) {
  std::byte* data = buffer.view().data();
  const Window window{buffer.address(), end_of(buffer), data};
  const Entry& added = by_address_.add({window, std::move(buffer), managed});
  by_pointer_.emplace(reinterpret_cast<uintptr_t>(data), &added);
  return data;
}

void Heap::remove(void* pointer) {
  const Place place = at(pointer);
  if (place.offset != 0) throw Error(fmt::format("{} is not the start of its buffer", pointer));
  by_pointer_.erase(reinterpret_cast<uintptr_t>(pointer));
  by_address_.remove_ending_at(end_of(place.buffer));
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

void Heap::flush_managed(uint64_t begin, uint64_t end) {
  by_address_.for_each(begin, end, [](const Entry& entry, size_t from, size_t to) {
    if (entry.managed) entry.buffer.flush(from, to - from);
  });
}

void Heap::invalidate_managed(uint64_t begin, uint64_t end) {
  by_address_.for_each(begin, end, [](const Entry& entry, size_t from, size_t to) {
    if (entry.managed) entry.buffer.invalidate(from, to - from);
  });
}

}  // namespace vtakit::capi
