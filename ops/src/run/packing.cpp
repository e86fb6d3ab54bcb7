#include "run/packing.hpp"

#include <cstring>

#include "codegen/layout.hpp"
#include "vtakit/isa/strips.hpp"

namespace vtakit::ops {
namespace {

// The byte strides of a view under another shape, unless that needs a copy. Axes are matched from
// the innermost: seeing [4, 6] as [2, 12] merges all of the 6 with half of the 4, which works only
// if the rows follow one another without a gap.
std::optional<Index> strides_as(const View& view, const Shape& shape) {
  Index strides{};
  size_t next = view.shape.size();  // The view's axes from here on have been drawn from.
  int64_t drawn = 1;                // Their extent that no axis of `shape` has taken yet.
  int64_t stride = 0;               // Along that extent.
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (drawn % shape[axis] != 0) {
      --next;
      if (view.shape[next] == 1) continue;
      if (drawn == 1) stride = view.strides[next];
      if (view.strides[next] != stride * drawn) return std::nullopt;
      drawn *= view.shape[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    drawn /= shape[axis];
  }
  return strides;
}

BlockedTensor in_blocks(const Layout& layout, const Config& config, const Index& host_strides) {
  BlockedTensor tensor{block_rows(layout, config), config.block()};
  for (size_t axis = 0; axis < layout.shape.size(); ++axis) {
    tensor.axes.push_back({role_of(layout, axis), layout.shape[axis], host_strides[axis]});
  }
  const auto repeat = [&](AxisRole role, int64_t block) {
    const auto axis = std::ranges::find(tensor.axes, role, &BlockedTensor::Axis::role);
    if (axis == tensor.axes.end()) return tensor.axes.push_back({role, block, 0});
    if (axis->extent == 1) *axis = {role, block, 0};
  };
  if (layout.repeats) {
    repeat(AxisRole::Row, tensor.block_rows);
    repeat(AxisRole::Column, tensor.block_columns);
  }
  return tensor;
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
void pack_strips(const Strips& strips, const std::byte* host, std::span<std::byte> packed,
                 bool as_words) {
  if (as_words) {
    return for_each_group<T>(strips, [=](int64_t first, size_t lane, auto count) {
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
  for_each_group<T>(strips, [=](int64_t first, size_t lane, auto count) {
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
void unpack_strips(const Strips& strips, std::span<const std::byte> packed, std::byte* host,
                   bool as_words) {
  if (as_words) {  // A word's low bytes come first.
    return for_each_group<T>(strips, [=](int64_t first, size_t lane, size_t count) {
      for (size_t i = 0; i < count; ++i) {
        for (size_t plane = 0; plane < kWordPlanes<T>; ++plane) {
          std::memcpy(host + first + i * sizeof(T) + 4 * plane,
                      &packed[packed.size() / kWordPlanes<T> * plane + 4 * (lane + i)],
                      sizeof(T) / kWordPlanes<T>);
        }
      }
    });
  }
  for_each_group<T>(strips, [=](int64_t first, size_t lane, auto count) {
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
    for_each_strips(in_blocks(layout, config, *strides), [&](const Strips& strips) {
      pack_strips<T>(strips, from.data, packed, layout.memory == Memory::Acc);
    });
  });
}

void unpack(const Layout& layout, const Config& config, std::span<const std::byte> packed,
            Array& to) {
  Index strides = Grid::row_major(extents_of(layout.shape)).stride;
  for (int64_t& stride : strides) stride *= size_of(to.type());
  with_integer_type(to.type(), [&]<class T>(T) {
    for_each_strips(in_blocks(layout, config, strides), [&](const Strips& strips) {
      unpack_strips<T>(strips, packed, to.bytes().data(), layout.memory == Memory::Acc);
    });
  });
}

}  // namespace vtakit::ops
