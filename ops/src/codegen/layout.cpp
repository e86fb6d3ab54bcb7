#include "codegen/layout.hpp"

#include <cstring>
#include <functional>
#include <utility>

namespace vtakit::ops {
namespace {

int64_t block_rows(const Layout& layout, const Config& config) {
  return layout.memory == Memory::Wgt ? config.block() : config.batch();
}

// The extents, each marked with its role. Whole blocks count as a plain axis, and neighbouring
// plain axes as one.
std::vector<std::pair<int64_t, char>> canonical(const Layout& layout, const Config& config) {
  std::vector<std::pair<int64_t, char>> axes;
  const auto add_plain = [&](int64_t extent) {
    if (extent == 1) return;
    if (axes.empty() || axes.back().second != ' ') axes.emplace_back(1, ' ');
    axes.back().first *= extent;
  };
  const auto add_blocked = [&](int64_t extent, int64_t block, char role) {
    const bool whole = extent % block == 0 && !layout.diagonal;
    if (whole) add_plain(extent / block);
    if (whole ? block > 1 : extent > 1 || layout.diagonal) {
      axes.emplace_back(whole ? block : extent, role);
    }
  };
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    const int64_t extent = layout.shape[axis];
    if (axis == layout.blocking.row) {
      add_blocked(extent, block_rows(layout, config), 'r');
    } else if (axis == layout.blocking.column) {
      add_blocked(extent, config.block(), 'c');
    } else if (axis == layout.diagonal) {
      axes.emplace_back(extent, 'd');
    } else {
      add_plain(extent);
    }
  }
  return axes;
}

// The byte strides of a view under another shape, unless that needs a copy.
std::optional<Index> strides_as(const View& view, const Shape& shape) {
  Index strides{};
  size_t from = view.shape.size();
  int64_t left = 1;  // Of the view's axes that have been begun.
  int64_t stride = 0;
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      if (view.shape[--from] == 1) continue;
      if (left == 1) stride = view.strides[from];
      if (view.strides[from] != stride * left) return std::nullopt;
      left *= view.shape[from];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return strides;
}

// Equally spaced runs of values: each has neighbouring lanes of one element.
struct Runs {
  int64_t host = 0;  // In bytes.
  int64_t lane = 0;
  int64_t length = 0;
  int64_t host_step = 0;  // Within a run.
  int64_t count = 0;
  int64_t host_stride = 0;
  int64_t lane_stride = 0;
};

// Calls visit(Runs) until the tensor is covered.
void for_each_runs(const Layout& layout, const Config& config, const Index& host_strides,
                   const std::function<void(const Runs&)>& visit) {
  const int64_t height = block_rows(layout, config);
  const int64_t width = config.block();
  const size_t rank = layout.shape.size();
  // The axes of the host's tensor, and the lanes between two of their elements.
  constexpr size_t kAxes = kMaxRank + 2;
  std::array<int64_t, kAxes> count, host{}, lanes{};
  count.fill(1);
  const Grid elements = Grid::row_major(layout.extents(config));
  for (size_t axis = 0; axis < rank; ++axis) {
    count[axis] = layout.shape[axis];
    host[axis] = count[axis] == 1 ? 0 : host_strides[axis];
    lanes[axis] = elements.stride[axis] * height * width;
  }
  const size_t row = layout.blocking.row.value_or(kMaxRank);
  const size_t column = layout.blocking.column.value_or(kMaxRank + 1);
  const size_t diagonal = layout.diagonal.value_or(kAxes);
  if (layout.repeats && count[row] == 1) count[row] = height;
  if (layout.repeats && count[column] == 1) count[column] = width;
  const int64_t rows = std::exchange(count[row], 1);
  const int64_t columns = std::exchange(count[column], 1);

  // The inner loop takes the last plain axis, or else the blocks of a row.
  size_t inner = kAxes;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (count[axis] > 1 && axis != diagonal) inner = axis;
  }
  Runs runs{.host_step = host[column], .count = 1};
  for (size_t axis = inner; axis < kAxes && axis != diagonal && count[axis] > 1; --axis) {
    if (axis == inner) {
      runs.host_stride = host[axis];
      runs.lane_stride = lanes[axis];
    }
    if (host[axis] != runs.count * runs.host_stride) break;
    runs.count *= std::exchange(count[axis], 1);
  }

  Grid host_grid;
  Grid lane_grid;
  std::copy_n(host.begin(), kMaxRank, host_grid.stride.begin());
  std::copy_n(lanes.begin(), kMaxRank, lane_grid.stride.begin());
  if (layout.diagonal) lane_grid.stride[diagonal] = 0;
  for_each_index(extents_of(std::span(count).first(kMaxRank)), [&](const Index& index) {
    const int64_t along = layout.diagonal ? index[diagonal] : 0;
    const int64_t host_base = host_grid.from(index).base;
    const int64_t lane_base = lane_grid.from(index).base;
    // A panel of rows at a time, so that a transposed matrix is read in whole cache lines.
    constexpr int64_t kPanel = 64;
    constexpr int64_t kBlocksAtOnce = 16;
    for (int64_t top = 0; top < rows; top += kPanel) {
      for (int64_t c = 0; c < columns;) {
        const int64_t packed_c = along * columns + c;
        Runs part = runs;
        part.length = std::min(columns - c, width - packed_c % width);
        int64_t blocks = 1;
        if (inner == kAxes && part.length == width) {
          part.count = blocks = std::min((columns - c) / width, kBlocksAtOnce);
          part.host_stride = width * host[column];
          part.lane_stride = lanes[column];
        }
        for (int64_t r = top; r < std::min(rows, top + kPanel); ++r) {
          const int64_t packed_r = along * rows + r;
          part.host = host_base + r * host[row] + c * host[column];
          part.lane = lane_base + packed_r / height * lanes[row] + packed_r % height * width +
                      packed_c / width * lanes[column] + packed_c % width;
          visit(part);
        }
        c += blocks * part.length;
      }
    }
  });
}

// Calls move(host byte, lane, count) with a constant count: the usual block where the host's values
// are adjacent, which the compiler vectorises, and otherwise 1.
template <class T, class Move>
void for_each_group(const Runs runs, const Move move) {
  constexpr std::integral_constant<size_t, Config{}.block()> kBlock;
  constexpr std::integral_constant<size_t, 1> kOne;
  constexpr int64_t kLength = kBlock;
  for (int64_t i = 0; i < runs.count; ++i) {
    int64_t host = runs.host + i * runs.host_stride;
    auto lane = size_t(runs.lane + i * runs.lane_stride);
    int64_t left = runs.length;
    for (; left >= kLength; left -= kLength, host += kLength * runs.host_step, lane += kBlock) {
      if (runs.host_step == sizeof(T)) {
        move(host, lane, kBlock);
        continue;
      }
#pragma GCC unroll 16
      for (int64_t j = 0; j < kLength; ++j) move(host + j * runs.host_step, lane + size_t(j), kOne);
    }
    for (int64_t j = 0; j < left; ++j) move(host + j * runs.host_step, lane + size_t(j), kOne);
  }
}

// Calls visit(T{}) for an integer type.
template <class Visit>
void with_integer_type(DType type, Visit visit) {
  with_type(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) visit(T{});
  });
}

template <class T>
constexpr size_t kWordPlanes = (sizeof(T) + 3) / 4;

template <class T>
void pack_runs(const Runs& runs, const std::byte* host, std::span<std::byte> packed,
               bool as_words) {
  if (as_words) {
    return for_each_group<T>(runs, [=](int64_t first, size_t lane, auto count) {
      std::array<T, count> values;
      std::array<int32_t, count> words;
      std::memcpy(&values, host + first, sizeof values);
      for (size_t plane = 0; plane < kWordPlanes<T>; ++plane) {
        for (size_t i = 0; i < count; ++i) words[i] = int32_t(int64_t{values[i]} >> 32 * plane);
        std::memcpy(&packed[packed.size() / kWordPlanes<T> * plane + 4 * lane], &words,
                    sizeof words);
      }
    });
  }
  for_each_group<T>(runs, [=](int64_t first, size_t lane, auto count) {
    std::array<T, count> values;
    std::memcpy(&values, host + first, sizeof values);
#pragma GCC unroll 8
    for (int plane = 0; plane < int(sizeof(T)); ++plane) {
      std::array<uint8_t, count> bytes;
      for (size_t i = 0; i < count; ++i) {
        bytes[i] = uint8_t((values[i] >> 8 * plane) - plane_offset(dtype_of<T>(), plane));
      }
      std::memcpy(&packed[packed.size() / sizeof(T) * size_t(plane) + lane], &bytes, count);
    }
  });
}

template <class T>
void unpack_runs(const Runs& runs, std::span<const std::byte> packed, std::byte* host,
                 bool as_words) {
  if (as_words) {  // A word's low bytes come first.
    return for_each_group<T>(runs, [=](int64_t first, size_t lane, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        for (size_t plane = 0; plane < kWordPlanes<T>; ++plane) {
          std::memcpy(host + first + i * sizeof(T) + 4 * plane,
                      &packed[packed.size() / kWordPlanes<T> * plane + 4 * (lane + i)],
                      sizeof(T) / kWordPlanes<T>);
        }
      }
    });
  }
  for_each_group<T>(runs, [=](int64_t first, size_t lane, auto count) {
    std::array<T, count> values{};
#pragma GCC unroll 8
    for (int plane = 0; plane < int(sizeof(T)); ++plane) {
      std::array<uint8_t, count> bytes;
      std::memcpy(&bytes, &packed[packed.size() / sizeof(T) * size_t(plane) + lane], count);
      for (size_t i = 0; i < count; ++i) {
        values[i] |= T(T(uint8_t(bytes[i] + plane_offset(dtype_of<T>(), plane))) << 8 * plane);
      }
    }
    std::memcpy(host + first, &values, sizeof values);
  });
}

}  // namespace

Index Layout::extents(const Config& config) const {
  Index count = extents_of(shape);
  const int64_t copies = diagonal ? std::exchange(count[*diagonal], 1) : 1;
  if (const auto row = blocking.row) {
    count[*row] = ceil_div(copies * count[*row], block_rows(*this, config));
  }
  if (const auto column = blocking.column) {
    count[*column] = ceil_div(copies * count[*column], config.block());
  }
  return count;
}

bool Layout::same_as(const Layout& other, const Config& config) const {
  return memory == other.memory && repeats == other.repeats &&
         canonical(*this, config) == canonical(other, config);
}

Stored::Stored(const Layout& layout, DType dtype, const Config& config, uint32_t address)
    : memory(layout.memory), type(dtype) {
  const Index extents = layout.extents(config);
  grid = Grid::row_major(extents, address / config.element_bytes(memory));
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if (extents[axis] == 1) grid.stride[axis] = 0;
  }
  plane_elements = volume(extents);
}

void clear(const Layout& layout, DType type, std::span<std::byte> packed) {
  if (layout.memory == Memory::Acc) return;
  const size_t plane_bytes = packed.size() / size_t(size_of(type));
  for (int plane = 0; plane < size_of(type) && plane_offset(type, plane) != 0; ++plane) {
    std::ranges::fill(packed.subspan(size_t(plane) * plane_bytes, plane_bytes),
                      std::byte(plane_offset(type, plane)));
  }
}

void pack(const Layout& layout, const Config& config, const View& from,
          std::span<std::byte> packed) {
  const std::optional<Index> strides = strides_as(from, layout.shape);
  if (!strides) return pack(layout, config, Array(from), packed);
  with_integer_type(from.type, [&]<class T>(T) {
    for_each_runs(layout, config, *strides, [&](const Runs& runs) {
      pack_runs<T>(runs, from.data, packed, layout.memory == Memory::Acc);
    });
  });
}

void unpack(const Layout& layout, const Config& config, std::span<const std::byte> packed,
            Array& to) {
  Index strides = Grid::row_major(extents_of(layout.shape)).stride;
  for (int64_t& stride : strides) stride *= size_of(to.type());
  with_integer_type(to.type(), [&]<class T>(T) {
    for_each_runs(layout, config, strides, [&](const Runs& runs) {
      unpack_runs<T>(runs, packed, to.bytes().data(), layout.memory == Memory::Acc);
    });
  });
}

}  // namespace vtakit::ops
