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

void BufferTrail::mark_all(Range range, Stamp stamp) {
  std::fill_n(last_.begin() + range.first, range.count, stamp);
}

bool BufferTrail::all_within(Range range, Stamp lowest, Stamp highest) const {
  Stamp signs = 0;  // Without branches, so that the loop vectorises.
  for (const Stamp stamp : std::span(last_).subspan(range.first, range.count)) {
    signs |= (stamp - lowest) | (highest - stamp);
  }
  return signs >= 0;
}

void BufferTrail::renumber() {
  for (Stamp& stamp : last_) stamp = std::min(stamp, 1);
}

void DramTrail::prune(Stamp known) {
  const auto open = std::ranges::upper_bound(listed_, known, {}, &Access::stamp);
  listed_.erase(listed_.begin(), open);
  prune_at_ = 2 * listed_.size() + 64;
  if (latest_sorted_ <= known) sorted_.clear();
  if (listed_.empty() && sorted_.empty()) {
    begin_ = UINT64_MAX;
    end_ = 0;
  }
}

void DramTrail::sort_in(uint64_t begin, uint64_t end, Stamp stamp) {
  for (auto old = sorted_.upper_bound(begin); old != sorted_.end() && old->second.begin < end;) {
    Overlap& covered = old->second;
    if (covered.begin < begin)
      sorted_.emplace_hint(old, begin, Overlap{covered.stamp, covered.begin, begin});
    if (covered.end > end) {
      covered.begin = end;
      break;
    }
    old = sorted_.erase(old);
  }
  sorted_.emplace(end, Overlap{stamp, begin, end});
  latest_sorted_ = stamp;
}

std::vector<DramTrail::Overlap> DramTrail::overlaps(const DramRows& rows, Stamp known,
                                                    Stamp asker) {
  prune(known);
  const auto ahead = std::ranges::lower_bound(listed_, asker, {}, &Access::stamp);
  for (const Access& access : std::span(listed_.begin(), ahead)) {
    const DramRows old = merged(access.rows);
    for (uint64_t row = 0, at = old.address; row < old.count; ++row, at += old.stride) {
      sort_in(at, at + old.row_bytes, access.stamp);
    }
  }
  listed_.erase(listed_.begin(), ahead);

  std::vector<Overlap> found;
  const DramRows asked = merged(rows);
  for (uint64_t row = 0, at = asked.address; row < asked.count; ++row, at += asked.stride) {
    const uint64_t end = at + asked.row_bytes;
    for (auto old = sorted_.upper_bound(at); old != sorted_.end() && old->second.begin < end;
         ++old) {
      const Overlap& access = old->second;
      if (access.stamp <= known) continue;
      found.push_back({access.stamp, std::max(at, access.begin), std::min(end, access.end)});
    }
  }
  for (const Access& access : listed_) {
    if (const auto overlap = first_overlap(asked, merged(access.rows), access.stamp)) {
      found.push_back(*overlap);
    }
  }
  return found;
}

}  // namespace vtakit
