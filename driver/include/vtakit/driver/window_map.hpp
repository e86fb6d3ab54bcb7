#pragma once

#include <algorithm>
#include <concepts>
#include <map>

#include "vtakit/driver/dram.hpp"

namespace vtakit {

/// Windows that do not overlap, found by address. An Entry adds what its owner keeps about each.
template <std::derived_from<Dram::Window> Entry = Dram::Window>
class WindowMap {
 public:
  Entry& add(Entry entry) {
    const uint64_t end = entry.end;
    return by_end_.insert_or_assign(end, std::move(entry)).first->second;
  }
  void remove_ending_at(uint64_t end) { by_end_.erase(end); }
  void clear() { by_end_.clear(); }

  /// The lowest window that has an address from `begin` to just before `end`, or null.
  Entry* find(uint64_t begin, uint64_t end) {
    const auto found = by_end_.upper_bound(begin);
    return found != by_end_.end() && found->second.begin < end ? &found->second : nullptr;
  }
  /// The window around `address`, or an empty one.
  Dram::Window around(uint64_t address) {
    const Dram::Window* found = find(address, address + 1);
    return found != nullptr ? *found : Dram::Window{};
  }

  /// Calls visit(entry, from, to) for each window under a range, with the offsets of its part.
  template <class Visit>
  void for_each(uint64_t begin, uint64_t end, Visit visit) {
    for (Entry* entry = find(begin, end); entry != nullptr; entry = find(entry->end, end)) {
      visit(*entry, size_t(std::max(begin, entry->begin) - entry->begin),
            size_t(std::min(end, entry->end) - entry->begin));
    }
  }

 private:
  std::map<uint64_t, Entry> by_end_;
};

}  // namespace vtakit
