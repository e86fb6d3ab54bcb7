#pragma once

#include <tuple>
#include <utility>
#include <vector>

#include "codegen/emitter.hpp"
#include "codegen/layout.hpp"

namespace vtakit::ops {

/// Slots of an on-chip buffer, which hold the tiles of one tensor that were loaded last.
class TileCache {
 public:
  TileCache(Emitter& emitter, const Stored& tensor, int64_t base, int64_t slots, int64_t slot_size);

  /// Has the first tile go where the work before was not reading last, so that the two overlap.
  void start_clear_of_last_load();
  /// Where the lowest plane of a box lies on chip.
  Grid fetch(const Grid& from, const Index& count, const Frame& frame = {});
  int64_t plane_size() const { return slot_size_ / tensor_.planes(); }

 private:
  using Key = std::tuple<int64_t, Index, Padding>;  // The first element in DRAM, and the extents.

  Emitter& emitter_;
  const Stored& tensor_;
  int64_t base_;
  int64_t slot_size_;
  std::vector<Key> held_;
  size_t latest_ = 0;  // The slot that was asked for last.
  size_t oldest_ = 0;  // The slot to overwrite next.
};

}  // namespace vtakit::ops
