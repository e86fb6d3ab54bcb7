#include "vtakit/isa/packing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/isa/error.hpp"
#include "vtakit/isa/strips.hpp"

namespace vtakit {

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

// Calls copy(tensor index, packed index, count) until all is covered.
template <class T, class Copy>
void Blocked::for_each_part(size_t tensor_values, size_t packed_values, Copy copy) const {
  if (tensor_values != tensor_size() || packed_values != packed_size()) {
    throw Error(fmt::format("a {} x {} x {} tensor has {} values and packs into {}, not {} and {}",
                            rows_, columns_, positions_, tensor_size(), packed_size(),
                            tensor_values, packed_values));
  }
  const auto position_bytes = int64_t(sizeof(T));
  const auto column_bytes = int64_t(positions_ * sizeof(T));
  const BlockedTensor tensor{int64_t(block_rows_),
                             int64_t(block_columns_),
                             {{AxisRole::Row, int64_t(rows_), int64_t(columns_) * column_bytes},
                              {AxisRole::Column, int64_t(columns_), column_bytes},
                              {AxisRole::Plain, int64_t(positions_), position_bytes}}};
  for_each_strips(tensor, [&](const Strips& strips) {
    for_each_group<T>(strips, [&](int64_t host, size_t lane, size_t count) {
      copy(size_t(host) / sizeof(T), lane, count);
    });
  });
}

template <class T>
void Blocked::pack(std::span<const T> tensor, std::span<T> packed) const {
  if (packed_size() != tensor_size()) std::ranges::fill(packed, T{});
  for_each_part<T>(tensor.size(), packed.size(), [&](size_t from, size_t to, size_t count) {
    std::copy_n(&tensor[from], count, &packed[to]);
  });
}

template <class T>
void Blocked::unpack(std::span<const T> packed, std::span<T> tensor) const {
  for_each_part<T>(tensor.size(), packed.size(), [&](size_t to, size_t from, size_t count) {
    std::copy_n(&packed[from], count, &tensor[to]);
  });
}

template void Blocked::pack(std::span<const int8_t>, std::span<int8_t>) const;
template void Blocked::pack(std::span<const int32_t>, std::span<int32_t>) const;
template void Blocked::unpack(std::span<const int8_t>, std::span<int8_t>) const;
template void Blocked::unpack(std::span<const int32_t>, std::span<int32_t>) const;

}  // namespace vtakit
