#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>
#include <vector>

#include "vtakit/isa/config.hpp"

// Where each value of a host's tensor goes among the lanes of VTA's elements. All packing and
// unpacking is built on this.

namespace vtakit {

enum class AxisRole : uint8_t {
  Plain,     ///< Each index has elements of its own.
  Row,       ///< It is cut into blocks, which lie along the rows of an element.
  Column,    ///< The same along the columns.
  Diagonal,  ///< Each index has rows and columns of its own, after those of the index before.
};

/// A tensor whose elements lie row-major over its axes. No role but Plain occurs twice.
struct BlockedTensor {
  struct Axis {
    AxisRole role = AxisRole::Plain;
    int64_t extent = 1;
    int64_t host_stride = 0;  ///< In bytes.
  };

  int64_t block_rows = 1;
  int64_t block_columns = 1;
  std::vector<Axis> axes;
};

/// A strip is some values that go to neighbouring lanes of one element. These are equally spaced.
struct Strips {
  int64_t host = 0;       ///< The first value's offset, in bytes.
  int64_t lane = 0;       ///< Its lane, counted through all elements.
  int64_t length = 0;     ///< Values in each strip.
  int64_t host_step = 0;  ///< Bytes from one of them to the next.
  int64_t count = 1;
  int64_t host_stride = 0;  ///< From one strip to the next.
  int64_t lane_stride = 0;
};

/// Calls `visit` until the tensor is covered.
void for_each_strips(const BlockedTensor& tensor, const std::function<void(const Strips&)>& visit);

/// Calls move(host offset, lane, count) for the values, of type T, of some strips. The count is a
/// constant: the usual block where values are adjacent, so that `move` vectorises, and otherwise 1.
template <class T, class Move>
void for_each_group(const Strips strips, const Move move) {
  constexpr std::integral_constant<size_t, Config{}.block()> kBlock;
  constexpr std::integral_constant<size_t, 1> kOne;
  constexpr int64_t kLength = kBlock;
  const int64_t step = strips.host_step;
  for (int64_t i = 0; i < strips.count; ++i) {
    int64_t host = strips.host + i * strips.host_stride;
    auto lane = size_t(strips.lane + i * strips.lane_stride);
    int64_t left = strips.length;
    for (; left >= kLength; left -= kLength, host += kLength * step, lane += kBlock) {
      if (step == sizeof(T)) {
        move(host, lane, kBlock);
        continue;
      }
#pragma GCC unroll 16
      for (int64_t j = 0; j < kLength; ++j) move(host + j * step, lane + size_t(j), kOne);
    }
    for (int64_t j = 0; j < left; ++j) move(host + j * step, lane + size_t(j), kOne);
  }
}

}  // namespace vtakit
