#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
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

  /// Stamps must not fall from call to call.
  [[gnu::always_inline]] void mark(Range range, Stamp stamp) {
    latest_ = stamp;
    Stamp* first = &last_[range.first];
    if (range.count == 1) return void(*first = stamp);
    if (range.first <= touched_below_) touched_below_ = std::max(touched_below_, range.end());
    if (range.count < 4) return void(std::fill_n(first, range.count, stamp));
    // Four at a time, the last four overlapping, since most ranges are short.
    Stamp* last_four = first + range.count - 4;
    const std::array four{stamp, stamp, stamp, stamp};
    for (; first < last_four; first += 4) std::memcpy(first, four.data(), sizeof four);
    std::memcpy(last_four, four.data(), sizeof four);
  }
  /// Whether no element was touched after `known`.
  [[gnu::always_inline]] bool is_over(Range range, Stamp known) const {
    return latest_ <= known || all_within(range, 0, known);
  }
  /// Whether, besides, every element was touched.
  [[gnu::always_inline]] bool is_complete(Range range, Stamp known = INT32_MAX) const {
    if (range.count == 1) return 0 < last_[range.first] && last_[range.first] <= known;
    return (latest_ <= known && range.end() <= touched_below_) || all_within(range, 1, known);
  }
  /// Turns every stamp but zero into 1, so that numbering can start again.
  void renumber();

 private:
  bool all_within(Range range, Stamp lowest, Stamp highest) const;

  std::vector<Stamp> last_;
  Stamp latest_ = 0;
  uint32_t touched_below_ = 0;
};

/// The DRAM accesses of one module, as one other module sees them.
///
/// Accesses are only listed, and drop off the list once they are known to be over. They are sorted
/// by address only once searching the list has cost as much as sorting it would.
class DramTrail {
 public:
  struct Overlap {
    Stamp stamp;
    uint64_t begin;
    uint64_t end;
  };

  /// Lists `rows`, moved to `address`. Stamps must not fall.
  [[gnu::always_inline]] void add(const DramRows& rows, uint64_t address, Stamp stamp) {
    if (listed_count_ == listed_.size()) [[unlikely]]
      make_room();
    listed_[listed_count_++] = {address, rows.row_bytes, rows.stride, rows.count, stamp};
    end_ = kUnbounded;
  }

  /// False only if overlaps() would find nothing between these addresses.
  bool may_overlap(uint64_t begin, uint64_t end) const {
    return begin < end_ && (end > begin_ || end_ == kUnbounded);
  }

  /// Where accesses after `known` meet `rows`: at least the last before `asker` to each byte, and
  /// all that follow `asker`, each at least where it first does. Neither stamp may fall from call
  /// to call.
  std::vector<Overlap> overlaps(const DramRows& rows, Stamp known, Stamp asker);
  /// Forgets all accesses so far to these bytes.
  void erase(uint64_t begin, uint64_t end);

 private:
  static constexpr uint64_t kUnbounded = UINT64_MAX;

  struct Access {
    uint64_t address;
    uint64_t row_bytes;
    uint64_t stride;
    uint32_t count;
    Stamp stamp;
    DramRows rows() const { return {address, row_bytes, stride, count}; }
  };

  std::span<const Access> listed() const {
    return {listed_.data() + listed_first_, listed_count_ - listed_first_};
  }
  void make_room();
  void forget_through(Stamp known);
  void sort_before(Stamp stamp);
  void sort_in(uint64_t begin, uint64_t end, Stamp stamp);

  std::vector<Access> listed_ = std::vector<Access>(64);
  size_t listed_first_ = 0;
  size_t listed_count_ = 0;
  uint64_t searched_ = 0;               // Steps spent on the list since it was last sorted.
  size_t bounded_count_ = 0;            // Those that the bounds take in.
  std::map<uint64_t, Overlap> sorted_;  // Disjoint, by end address.
  Stamp latest_sorted_ = 0;
  uint64_t begin_ = UINT64_MAX;
  uint64_t end_ = 0;  // Unbounded from an add() to the next question.
  uint64_t bounded_end_ = 0;
};

}  // namespace vtakit
