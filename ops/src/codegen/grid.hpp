#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "vtakit/ops/array.hpp"

// Boxes of buffer elements, and where they lie.

namespace vtakit::ops {

/// A number for each axis. Unused axes have extent 1.
using Index = std::array<int64_t, kMaxRank>;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

/// The extents of `shape`, followed by ones.
template <class List = std::initializer_list<int64_t>>
constexpr Index extents_of(const List& shape) {
  Index extents;
  extents.fill(1);
  std::ranges::copy(shape, extents.begin());
  return extents;
}

inline constexpr Index kOneElement = extents_of({1});

/// The same numbers, but `value` along some axes.
constexpr Index with(Index index, std::initializer_list<size_t> axes, int64_t value) {
  for (const size_t axis : axes) index[axis] = value;
  return index;
}

constexpr int64_t volume(const Index& extents) {
  int64_t product = 1;
  for (const int64_t extent : extents) product *= extent;
  return product;
}

/// Consecutive indices.
struct Span {
  int64_t first = 0;
  int64_t count = 1;
  bool operator==(const Span&) const = default;
};

struct Box {
  Index first{};
  Index count = kOneElement;
  bool operator==(const Box&) const = default;
};

/// An affine map from indices to elements, of an on-chip buffer or of DRAM.
struct Grid {
  int64_t base = 0;
  Index stride{};

  /// The grid whose origin is at `index` of this one.
  constexpr Grid from(const Index& index) const {
    Grid moved = *this;
    for (size_t axis = 0; axis < kMaxRank; ++axis) moved.base += index[axis] * stride[axis];
    return moved;
  }
  /// The grid of every step-th index.
  constexpr Grid every(const Index& step) const {
    Grid sparse = *this;
    for (size_t axis = 0; axis < kMaxRank; ++axis) sparse.stride[axis] *= step[axis];
    return sparse;
  }
  constexpr Grid operator+(int64_t elements) const { return {base + elements, stride}; }

  /// Of a box's extents, what remains once the axes that this grid broadcasts are dropped.
  constexpr Index distinct(Index count) const {
    for (size_t axis = 0; axis < kMaxRank; ++axis) {
      count[axis] = stride[axis] == 0 ? 1 : count[axis];
    }
    return count;
  }
  /// A gapless grid for a box, with its axes in this one's order and the same ones broadcast.
  constexpr Grid compact(const Index& count, int64_t at) const {
    Grid dense{at};
    for (size_t axis = 0; axis < kMaxRank; ++axis) {
      if (stride[axis] == 0) continue;
      dense.stride[axis] = 1;
      for (size_t other = 0; other < kMaxRank; ++other) {
        const bool inside =
            stride[other] == stride[axis] ? other > axis : stride[other] < stride[axis];
        if (inside && stride[other] != 0) dense.stride[axis] *= count[other];
      }
    }
    return dense;
  }

  /// A grid that only tells compact() an order of axes, outermost first.
  static constexpr Grid in_order(std::initializer_list<size_t> axes) {
    Grid order;
    auto rank = int64_t(axes.size());
    for (const size_t axis : axes) order.stride[axis] = rank--;
    return order;
  }
  static constexpr Grid row_major(const Index& count, int64_t at = 0) {
    Grid dense{at};
    int64_t stride = 1;
    for (size_t axis = kMaxRank; axis-- > 0; stride *= count[axis]) dense.stride[axis] = stride;
    return dense;
  }

  bool operator==(const Grid&) const = default;
};

constexpr int64_t count_tiles(const Index& extents, const Index& tile) {
  int64_t count = 1;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (extents[axis] > tile[axis]) count *= ceil_div(extents[axis], tile[axis]);
  }
  return count;
}

/// Calls visit(Box) for the tiles that cover `extents`, in row-major order.
template <class Visit>
void for_each_tile(const Index& extents, const Index& tile, Visit visit) {
  Box box;
  for (;;) {
    for (size_t axis = 0; axis < kMaxRank; ++axis) {
      box.count[axis] = std::min(tile[axis], extents[axis] - box.first[axis]);
    }
    visit(box);
    size_t axis = kMaxRank;
    while (axis-- > 0 && (box.first[axis] += tile[axis]) >= extents[axis]) box.first[axis] = 0;
    if (axis >= kMaxRank) return;
  }
}

/// Calls visit(Index) for every index, in row-major order.
template <class Visit>
void for_each_index(const Index& extents, Visit visit) {
  for_each_tile(extents, kOneElement, [&](const Box& box) { visit(box.first); });
}

}  // namespace vtakit::ops
