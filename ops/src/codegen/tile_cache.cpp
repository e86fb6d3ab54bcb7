#include "codegen/tile_cache.hpp"

namespace vtakit::ops {

TileCache::TileCache(Emitter& emitter, const Stored& tensor, int64_t base, int64_t slots,
                     int64_t slot_size)
    : emitter_(emitter),
      tensor_(tensor),
      base_(base),
      slot_size_(slot_size),
      held_(size_t(slots)) {}

void TileCache::start_clear_of_last_load() {
  const Span busy = emitter_.last_load(tensor_.memory);
  if (busy.first >= base_ + slot_size_) return;
  const auto past =
      size_t(ceil_div(std::max<int64_t>(busy.first + busy.count - base_, 0), slot_size_));
  if (past < held_.size()) oldest_ = past;
}

Grid TileCache::fetch(const Grid& from, const Index& count, const Frame& frame) {
  const Key key{from.base, from.distinct(count), frame.pad};
  // Tiles are mostly wanted in the order in which they came.
  size_t tried = 0;
  for (; tried < held_.size() && held_[latest_] != key; ++tried) {
    latest_ = (latest_ + 1) % held_.size();
  }
  const bool is_missing = tried == held_.size();
  if (is_missing) latest_ = std::exchange(oldest_, (oldest_ + 1) % held_.size());
  held_[latest_] = key;

  const Grid chip = from.compact(count, base_ + int64_t(latest_) * slot_size_);
  // A selector may have taken a weight's place. The emitter loads only the weights that are gone.
  if (!is_missing && buffer_of(tensor_.memory) != Memory::Wgt) return chip;
  if (frame.pad.any()) {
    emitter_.load_framed(count, chip, from, frame);
    return chip;
  }
  for (int plane = 0; plane < tensor_.planes(); ++plane) {
    emitter_.load(tensor_.memory, count, chip + plane * plane_size(),
                  from + plane * tensor_.plane_elements);
  }
  return chip;
}

}  // namespace vtakit::ops
