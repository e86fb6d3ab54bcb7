#include "codegen/layout.hpp"

#include <utility>
#include <vector>

#include "vtakit/driver/platform.hpp"

namespace vtakit::ops {
namespace {

using Spelling = std::vector<std::pair<AxisRole, int64_t>>;

// One spelling for all the layouts that are alike. An axis of whole blocks is a plain axis of
// blocks and then one block, and neighbouring plain axes are one. With blocks of 16, [2, Column 32,
// 7, 7] and [4, Column 16, 49] are both spelt Plain 4, Column 16, Plain 49.
Spelling spelling_of(const Layout& layout, const Config& config) {
  Spelling axes;
  const auto add_plain = [&](int64_t extent) {
    if (extent == 1) return;
    if (axes.empty() || axes.back().first != AxisRole::Plain) axes.emplace_back(AxisRole::Plain, 1);
    axes.back().second *= extent;
  };
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const AxisRole role = role_of(layout, axis);
    const int64_t extent = layout.shape[axis];
    const int64_t block = role == AxisRole::Row ? block_rows(layout, config) : config.block();
    if (role == AxisRole::Plain) {
      add_plain(extent);
    } else if (extent % block == 0 && !layout.diagonal) {
      add_plain(extent / block);
      if (block > 1) axes.emplace_back(role, block);
    } else if (extent > 1 || layout.diagonal) {
      axes.emplace_back(role, extent);
    }
  }
  return axes;
}

}  // namespace

int64_t block_rows(const Layout& layout, const Config& config) {
  if (layout.memory == Memory::Diagonal) return 1;
  return layout.memory == Memory::Wgt ? config.block() : config.batch();
}

AxisRole role_of(const Layout& layout, size_t axis) {
  if (axis == layout.blocking.row) return AxisRole::Row;
  if (axis == layout.blocking.column) return AxisRole::Column;
  return axis == layout.diagonal ? AxisRole::Diagonal : AxisRole::Plain;
}

Index element_extents(const Layout& layout, const Config& config) {
  Index count = extents_of(layout.shape);
  const int64_t copies = layout.diagonal ? std::exchange(count[*layout.diagonal], 1) : 1;
  if (const auto row = layout.blocking.row) {
    count[*row] = ceil_div(copies * count[*row], block_rows(layout, config));
  }
  if (const auto column = layout.blocking.column) {
    count[*column] = ceil_div(copies * count[*column], config.block());
  }
  return count;
}

bool are_alike(const Layout& a, const Layout& b, const Config& config) {
  return a.memory == b.memory && a.repeats == b.repeats &&
         spelling_of(a, config) == spelling_of(b, config);
}

int64_t aligned(int64_t bytes, const Config& config) {
  const int64_t alignment = std::max(kPageBytes, config.largest_element_bytes());
  return ceil_div(bytes, alignment) * alignment;
}

Stored::Stored(const Layout& layout, DType dtype, const Config& config)
    : memory(layout.memory), type(dtype) {
  const Index extents = element_extents(layout, config);
  grid = Grid::row_major(extents);
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (extents[axis] == 1) grid.stride[axis] = 0;
  }
  plane_elements = volume(extents);
}

void Stored::move_to(const Location& location) {
  grid.base += location.first;
  plane_elements = location.plane_elements;
}

}  // namespace vtakit::ops
