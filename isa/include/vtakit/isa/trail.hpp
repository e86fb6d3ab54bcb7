#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "vtakit/isa/footprint.hpp"

// Who touched what last. The builder asks in order to place tokens, the checker to miss them.

namespace vtakit {

/// An instruction's place in program order, from 1. Zero is "never".
using Stamp = int32_t;

/// For each module, the latest of its instructions that is known to be over.
struct Clock {
  std::array<Stamp, 3> known{};

  constexpr Stamp& operator[](Module module) { return known[size_t(module)]; }
  constexpr Stamp operator[](Module module) const { return known[size_t(module)]; }
  constexpr void join(const Clock& other) {
    for (const Module module : kModules) (*this)[module] = std::max((*this)[module], other[module]);
  }
};

/// The last instruction of one module to touch each element of a buffer.
class BufferTrail {
 public:
  explicit BufferTrail(uint32_t depth = 0) : last_(depth) {}

  Stamp operator[](uint32_t index) const { return last_[index]; }
  Stamp latest(Range range) const;

  void mark(Range range, Stamp stamp) {
    if (range.count != 1) return mark_all(range, stamp);
    last_[range.first] = stamp;
  }
  bool within(Range range, Stamp lowest, Stamp highest) const {
    if (range.count != 1) return all_within(range, lowest, highest);
    return lowest <= last_[range.first] && last_[range.first] <= highest;
  }
  /// Turns every stamp but zero into 1, so that numbering can start again.
  void renumber();

 private:
  void mark_all(Range range, Stamp stamp);
  bool all_within(Range range, Stamp lowest, Stamp highest) const;

  std::vector<Stamp> last_;
};

/// The DRAM accesses of one module, as one other module sees them.
///
/// Accesses are only listed, and drop off the list once they are known to be over. They are sorted
/// by address only if a question falls inside their bounds, which few programs cause.
class DramTrail {
 public:
  struct Overlap {
    Stamp stamp;
    uint64_t begin;
    uint64_t end;
  };

  /// Stamps must ascend.
  void add(const DramRows& rows, Stamp stamp) {
    listed_.push_back({rows, stamp});
    begin_ = std::min(begin_, rows.address);
    end_ = std::max(end_, rows.end());
  }

  /// Calls back in address order with the last access, after `known` and before `asker`, to each
  /// byte of `rows`; then with every overlapping access that follows `asker`. Neither stamp may
  /// fall from one call to the next.
  template <class Visit>
  void for_each_overlap(const DramRows& rows, Stamp known, Stamp asker, Visit visit) {
    if (rows.address >= end_ || rows.end() <= begin_) {
      if (listed_.size() >= prune_at_) prune(known);
      return;
    }
    for (const Overlap& overlap : overlaps(rows, known, asker)) visit(overlap);
  }

 private:
  struct Access {
    DramRows rows;
    Stamp stamp;
  };

  void prune(Stamp known);
  void sort_in(uint64_t begin, uint64_t end, Stamp stamp);
  std::vector<Overlap> overlaps(const DramRows& rows, Stamp known, Stamp asker);

  std::vector<Access> listed_;
  size_t prune_at_ = 64;
  std::map<uint64_t, Overlap> sorted_;  // Disjoint, by end address.
  Stamp latest_sorted_ = 0;
  uint64_t begin_ = UINT64_MAX;
  uint64_t end_ = 0;
};

}  // namespace vtakit
