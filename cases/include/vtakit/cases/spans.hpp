#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>

#include "vtakit/driver/platform.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit {

/// A set of addresses, as the longest runs that it holds.
class Spans {
 public:
  void add(uint64_t begin, uint64_t end) {
    if (begin == end) return;
    for (auto old = begins_.lower_bound(begin); old != begins_.end() && old->second <= end;) {
      begin = std::min(begin, old->second);
      end = std::max(end, old->first);
      old = begins_.erase(old);
    }
    begins_.emplace(end, begin);
  }
  void add(const DramRows& rows) {
    if (rows.stride <= rows.row_bytes) return add(rows.address, rows.end());
    for (uint64_t at = rows.address; at < rows.end(); at += rows.stride)
      add(at, at + rows.row_bytes);
  }
  /// Adds the pages that the bytes touch.
  void add_pages(uint64_t begin, uint64_t end) {
    if (begin != end) add(page_below(begin), page_above(end));
  }

  /// How far the set reaches from `address` on without a gap.
  uint64_t reach(uint64_t address) const {
    const auto span = begins_.upper_bound(address);
    return span != begins_.end() && span->second <= address ? span->first : address;
  }

  /// The first address of `rows` that the set lacks.
  std::optional<uint64_t> first_gap(const DramRows& rows) const {
    if (reach(rows.address) >= rows.end()) return std::nullopt;
    for (uint64_t row = 0, at = rows.address; row < rows.count; ++row, at += rows.stride) {
      if (reach(at) < at + rows.row_bytes) return reach(at);
    }
    return std::nullopt;
  }

  /// The begin of each run, by its end.
  const std::map<uint64_t, uint64_t>& by_end() const { return begins_; }

 private:
  std::map<uint64_t, uint64_t> begins_;
};

}  // namespace vtakit
