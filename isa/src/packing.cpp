#include "vtakit/isa/packing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

template <class T>
void copy_strided(const T* from, size_t from_step, T* to, size_t to_step, size_t count) {
  if (from_step == 1 && to_step == 1) {
    std::copy_n(from, count, to);
  } else {
    for (size_t i = 0; i < count; ++i) to[i * to_step] = from[i * from_step];
  }
}

}  // namespace

Blocked::Blocked(const Config& config, Memory memory, size_t rows, size_t columns, size_t positions)
    : rows_(rows),
      columns_(columns),
      positions_(positions),
      block_rows_(memory == Memory::Wgt ? config.block() : config.batch()),
      block_columns_(config.block()) {
  if (double(rows) * double(columns) * double(positions) > double(UINT32_MAX)) {
    throw Error(fmt::format("a tensor of {} x {} x {} values does not fit the device's 4 GiB", rows,
                            columns, positions));
  }
}

// Calls copy(tensor offset, packed offset, columns) for each row of each block.
template <class Copy>
void Blocked::for_each_strip(size_t tensor_values, size_t packed_values, Copy copy) const {
  if (tensor_values != tensor_size() || packed_values != packed_size()) {
    throw Error(fmt::format("a {} x {} x {} tensor has {} values and packs into {}, not {} and {}",
                            rows_, columns_, positions_, tensor_size(), packed_size(),
                            tensor_values, packed_values));
  }
  size_t block = 0;
  for (size_t top = 0; top < rows_; top += block_rows_) {
    const size_t height = std::min(block_rows_, rows_ - top);
    for (size_t left = 0; left < columns_; left += block_columns_) {
      const size_t width = std::min(block_columns_, columns_ - left);
      for (size_t position = 0; position < positions_; ++position) {
        for (size_t row = 0; row < height; ++row) {
          copy(((top + row) * columns_ + left) * positions_ + position,
               block + row * block_columns_, width);
        }
        block += block_rows_ * block_columns_;
      }
    }
  }
}

template <class T>
void Blocked::pack(std::span<const T> tensor, std::span<T> packed) const {
  if (packed_size() != tensor_size()) std::ranges::fill(packed, T{});
  for_each_strip(tensor.size(), packed.size(), [&](size_t from, size_t to, size_t count) {
    copy_strided(&tensor[from], positions_, &packed[to], 1, count);
  });
}

template <class T>
void Blocked::unpack(std::span<const T> packed, std::span<T> tensor) const {
  for_each_strip(tensor.size(), packed.size(), [&](size_t to, size_t from, size_t count) {
    copy_strided(&packed[from], 1, &tensor[to], positions_, count);
  });
}

template void Blocked::pack(std::span<const int8_t>, std::span<int8_t>) const;
template void Blocked::pack(std::span<const int32_t>, std::span<int32_t>) const;
template void Blocked::unpack(std::span<const int8_t>, std::span<int8_t>) const;
template void Blocked::unpack(std::span<const int32_t>, std::span<int32_t>) const;

}  // namespace vtakit
