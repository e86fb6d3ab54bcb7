#include "vtakit/isa/trail.hpp"

namespace vtakit {
namespace {

// Rows that touch or overlap are one run of bytes.
DramRows merged(const DramRows& rows) {
  if (rows.stride > rows.row_bytes) return rows;
  const uint64_t bytes = rows.end() - rows.address;
  return {rows.address, bytes, bytes, 1};
}

std::optional<DramTrail::Overlap> first_overlap(const DramRows& a, const DramRows& b, Stamp stamp) {
  if (a.address >= b.end() || b.address >= a.end()) return std::nullopt;
  for (uint32_t i = 0, j = 0; i < a.count && j < b.count;) {
    const uint64_t a_row = a.address + i * a.stride;
    const uint64_t b_row = b.address + j * b.stride;
    const uint64_t end = std::min(a_row + a.row_bytes, b_row + b.row_bytes);
    if (std::max(a_row, b_row) < end) return {{stamp, std::max(a_row, b_row), end}};
    ++(end == a_row + a.row_bytes ? i : j);
  }
  return std::nullopt;
}

}  // namespace

Stamp BufferTrail::latest(Range range) const {
  Stamp latest = 0;
  for (const Stamp stamp : std::span(last_).subspan(range.first, range.count)) {
    latest = std::max(latest, stamp);
  }
  return latest;
}

bool BufferTrail::all_within(Range range, Stamp lowest, Stamp highest) const {
  Stamp signs = 0;  // Without branches, so that the loop vectorises.
  for (const Stamp stamp : std::span(last_).subspan(range.first, range.count)) {
    signs |= (stamp - lowest) | (highest - stamp);
  }
  return signs >= 0;
}

void BufferTrail::renumber() {
  for (Stamp& stamp : last_) stamp = std::min<Stamp>(stamp, 1);
  latest_ = 1;
}

void DramTrail::make_room() {
  // A list this long is mostly the same bytes over and over, which take no room once sorted.
  constexpr size_t kLongestList = 1 << 16;
  if (listed().size() >= kLongestList) {
    forget_through(0);
    sort_before(listed()[listed().size() - kLongestList / 8].stamp + 1);
  }
  if (listed_first_ != 0) std::ranges::copy(listed(), listed_.begin());
  listed_count_ -= listed_first_;
  bounded_count_ -= std::min(bounded_count_, listed_first_);
  listed_first_ = 0;
  listed_.resize(std::max(listed_.size(), 2 * listed_count_ + 64));
}

// Also brings the bounds up to date.
void DramTrail::forget_through(Stamp known) {
  if (listed().empty() || listed().back().stamp <= known)
    listed_first_ = listed_count_ = bounded_count_ = 0;
  while (!listed().empty() && listed().front().stamp <= known) ++listed_first_;
  if (!sorted_.empty() && latest_sorted_ <= known) sorted_.clear();
  if (listed_first_ >= bounded_count_ && sorted_.empty()) {
    bounded_count_ = listed_first_;
    begin_ = UINT64_MAX;
    bounded_end_ = 0;
  }
  for (size_t i = std::max(bounded_count_, listed_first_); i < listed_count_; ++i) {
    begin_ = std::min(begin_, listed_[i].address);
    bounded_end_ = std::max(bounded_end_, listed_[i].rows().end());
  }
  bounded_count_ = listed_count_;
  end_ = bounded_end_;
}

void DramTrail::sort_in(uint64_t begin, uint64_t end, Stamp stamp) {
  latest_sorted_ = std::max(latest_sorted_, stamp);
  // Long programs mostly move upwards, and then need no search.
  const bool is_highest = sorted_.empty() || sorted_.rbegin()->first <= begin;
  auto old = is_highest ? sorted_.end() : sorted_.upper_bound(begin);
  if (old != sorted_.end() && old->second.begin == begin && old->second.end == end) {
    old->second.stamp = stamp;
    return;
  }
  while (old != sorted_.end() && old->second.begin < end) {
    Overlap& covered = old->second;
    if (covered.begin < begin)
      sorted_.emplace_hint(old, begin, Overlap{covered.stamp, covered.begin, begin});
    if (covered.end > end) {
      covered.begin = end;
      break;
    }
    old = sorted_.erase(old);
  }
  sorted_.emplace_hint(old, end, Overlap{stamp, begin, end});
}

void DramTrail::erase(uint64_t begin, uint64_t end) {
  if (overlaps({begin, end - begin, end - begin, 1}, 0, INT32_MAX).empty()) return;
  sort_before(INT32_MAX);
  sort_in(begin, end, 0);
}

void DramTrail::sort_before(Stamp stamp) {
  searched_ = 0;
  for (; !listed().empty() && listed().front().stamp < stamp; ++listed_first_) {
    const DramRows old = merged(listed().front().rows());
    for (uint64_t row = 0, at = old.address; row < old.count; ++row, at += old.stride) {
      sort_in(at, at + old.row_bytes, listed().front().stamp);
    }
  }
}

std::vector<DramTrail::Overlap> DramTrail::overlaps(const DramRows& rows, Stamp known,
                                                    Stamp asker) {
  forget_through(known);
  if (!may_overlap(rows.address, rows.end())) return {};
  const DramRows asked = merged(rows);
  constexpr uint64_t kStepsToSortRow = 16;
  uint64_t cost_to_sort = 0;
  for (const Access& access : listed()) {
    const DramRows old = merged(access.rows());
    cost_to_sort += kStepsToSortRow * old.count;
    searched_ +=
        old.address < asked.end() && asked.address < old.end() ? old.count + asked.count : 1;
  }
  if (searched_ > cost_to_sort) sort_before(asker);

  std::vector<Overlap> found;
  for (uint64_t row = 0, at = asked.address; row < asked.count; ++row, at += asked.stride) {
    const uint64_t end = at + asked.row_bytes;
    for (auto old = sorted_.upper_bound(at); old != sorted_.end() && old->second.begin < end;
         ++old) {
      const Overlap& access = old->second;
      if (access.stamp <= known) continue;
      found.push_back({access.stamp, std::max(at, access.begin), std::min(end, access.end)});
    }
  }
  for (const Access& access : listed()) {
    if (const auto overlap = first_overlap(asked, merged(access.rows()), access.stamp)) {
      found.push_back(*overlap);
    }
  }
  return found;
}

}  // namespace vtakit
