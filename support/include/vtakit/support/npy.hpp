#pragma once

#include <cstddef>
#include <iosfwd>
#include <span>
#include <string_view>
#include <vector>

// NumPy's file format, for arrays of numbers in any number of dimensions.

namespace vtakit {

struct NpyType {
  /// NumPy's letters.
  enum class Kind : char { Bool = 'b', Signed = 'i', Unsigned = 'u', Float = 'f' };

  Kind kind;
  size_t bytes;

  bool operator==(const NpyType&) const = default;
};

struct NpyArray {
  NpyType type;
  std::vector<size_t> shape;
  /// Row-major and little-endian, however the file has them.
  std::vector<std::byte> bytes;

  size_t size() const { return bytes.size() / type.bytes; }
  /// Exact, but for integers beyond 2^53.
  double value(size_t index) const;
};

/// Whether the content of a file starts as this format does.
bool is_npy(std::string_view file);

/// Takes booleans, integers, float32 and float64. Throws Error for any other type, and unless the
/// file holds exactly the values that its header announces.
NpyArray parse_npy(std::string_view file);

/// `bytes` are row-major and little-endian.
void write_npy(std::ostream& out, NpyType type, const std::vector<size_t>& shape,
               std::span<const std::byte> bytes);

}  // namespace vtakit
