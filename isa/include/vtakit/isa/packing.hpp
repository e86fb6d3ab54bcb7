#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "vtakit/isa/config.hpp"

namespace vtakit {

/// How a row-major tensor [rows][columns][positions] lies in VTA's blocks, padded with zeros:
/// [rows / R][columns / C][positions][R][C].
///
/// A matrix has one position. For NCHW data or OIHW weights, the positions are H x W. R x C is
/// BATCH x BLOCK, except for weights, whose rows are outputs and whose blocks are BLOCK x BLOCK.
class Blocked {
 public:
  Blocked(const Config& config, Memory memory, size_t rows, size_t columns, size_t positions = 1);

  size_t row_blocks() const { return (rows_ + block_rows_ - 1) / block_rows_; }
  size_t column_blocks() const { return (columns_ + block_columns_ - 1) / block_columns_; }
  /// Buffer elements in all.
  size_t elements() const { return row_blocks() * column_blocks() * positions_; }
  /// Values in all, padding included.
  size_t packed_size() const { return elements() * block_rows_ * block_columns_; }
  size_t tensor_size() const { return rows_ * columns_ * positions_; }

  /// T is int8_t or int32_t. Throws Error if a size is wrong.
  template <class T>
  void pack(std::span<const T> tensor, std::span<T> packed) const;
  template <class T>
  void unpack(std::span<const T> packed, std::span<T> tensor) const;

  template <class T>
  std::vector<T> pack(const std::vector<T>& tensor) const {
    std::vector<T> packed(packed_size());
    pack<T>(tensor, packed);
    return packed;
  }
  template <class T>
  std::vector<T> unpack(const std::vector<T>& packed) const {
    std::vector<T> tensor(tensor_size());
    unpack<T>(packed, tensor);
    return tensor;
  }

 private:
  template <class T, class Copy>
  void for_each_part(size_t tensor_values, size_t packed_values, Copy copy) const;

  size_t rows_;
  size_t columns_;
  size_t positions_;
  size_t block_rows_;
  size_t block_columns_;
};

}  // namespace vtakit
