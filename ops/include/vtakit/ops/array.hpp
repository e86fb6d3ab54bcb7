#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Tensors in the host's memory.

namespace vtakit::ops {

/// The device computes on the integer types. Floats reach it through quantize().
enum class DType : uint8_t { Int8, UInt8, Int16, Int32, Int64, Float32, Float64 };
inline constexpr std::array<std::string_view, 7> kDTypeNames{"int8",  "uint8",   "int16",  "int32",
                                                             "int64", "float32", "float64"};
constexpr std::string_view name(DType type) { return kDTypeNames.at(size_t(type)); }

constexpr int size_of(DType type) { return std::array{1, 1, 2, 4, 8, 4, 8}.at(size_t(type)); }
constexpr bool is_integer(DType type) { return type <= DType::Int64; }
/// The bits of an integer type below its sign.
constexpr int value_bits(DType type) { return 8 * size_of(type) - (type == DType::UInt8 ? 0 : 1); }
constexpr int64_t highest(DType type) { return INT64_MAX >> (63 - value_bits(type)); }
constexpr int64_t lowest(DType type) { return type == DType::UInt8 ? 0 : -highest(type) - 1; }

/// Returns visit(T{}) for the C++ type T of `type`.
template <class Visit>
constexpr decltype(auto) with_type(DType type, Visit visit) {
  switch (type) {
    case DType::Int8: return visit(int8_t{});
    case DType::UInt8: return visit(uint8_t{});
    case DType::Int16: return visit(int16_t{});
    case DType::Int32: return visit(int32_t{});
    case DType::Int64: return visit(int64_t{});
    case DType::Float32: return visit(float{});
    default: return visit(double{});
  }
}

template <class T>
consteval DType dtype_of() {
  const auto is_t = []<class U>(U) { return std::is_same_v<T, U>; };
  size_t type = 0;
  while (!with_type(DType(type), is_t)) ++type;
  return DType(type);
}

/// Extents, outermost first. Each is at least 1.
using Shape = std::vector<int64_t>;
inline constexpr size_t kMaxRank = 8;
inline constexpr int64_t kMaxValues = INT32_MAX;

/// Throws Error if an extent is below 1, or the shape is past kMaxRank or kMaxValues.
int64_t count_values(const Shape& shape);
/// "[2, 3]"
std::string to_string(const Shape& shape);
/// With axes of 1 in front, if it has fewer than `rank`.
Shape with_rank(Shape shape, size_t rank);
/// The shape to which NumPy broadcasts both, which may have extents of 0. Throws Error if there is
/// none, or it is past kMaxRank or kMaxValues.
Shape broadcast(const Shape& a, const Shape& b);

/// Somebody else's values, with any strides.
struct View {
  View(const void* first, DType dtype, Shape extents, Shape byte_strides);
  /// Row-major.
  View(const void* first, DType dtype, Shape extents);
  /// Row-major. Throws Error if the shape has another number of values.
  template <std::ranges::contiguous_range Range>
  View(const Range& values, Shape extents)
      : View(std::data(values), dtype_of<std::ranges::range_value_t<Range>>(), std::move(extents)) {
    require_values(std::size(values));
  }

  const std::byte* data;
  DType type;
  Shape shape;
  Shape strides;  ///< In bytes. They may be zero or negative.

 private:
  void require_values(size_t count) const;
};

/// Values of its own, row-major.
class Array {
 public:
  /// Zeros.
  Array(DType type, Shape shape);
  explicit Array(const View& from);

  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  std::span<std::byte> bytes() { return bytes_; }
  std::span<const std::byte> bytes() const { return bytes_; }

  /// Throws Error unless T is the array's type.
  template <class T>
  std::span<T> values() {
    require_type(dtype_of<T>());
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }
  template <class T>
  std::span<const T> values() const {
    require_type(dtype_of<T>());
    return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

  /// The same values under a shape that has as many. Throws Error if not.
  Array reshaped(Shape shape) &&;

  operator View() const { return {bytes_.data(), type_, shape_}; }
  bool operator==(const Array&) const = default;

 private:
  void require_type(DType type) const;

  DType type_;
  Shape shape_;
  std::vector<std::byte> bytes_;
};

/// Whole numbers from `lo` to `hi`, both included.
struct Interval {
  int64_t lo = INT32_MIN;
  int64_t hi = INT32_MAX;

  static constexpr Interval of(DType type) { return {lowest(type), highest(type)}; }
  constexpr int64_t magnitude() const { return std::max(-lo, hi); }
  constexpr bool contains(Interval other) const { return lo <= other.lo && other.hi <= hi; }
  bool operator==(const Interval&) const = default;
};

/// The least and the greatest of some integers.
Interval extremes(const View& values);

/// The nearest integers to values x scale, saturated. Throws Error on a NaN.
Array quantize(const View& values, DType type, double scale);
/// values / scale, as float32.
Array dequantize(const View& values, double scale);
/// The greatest |x|. Throws Error unless all are finite.
double greatest_magnitude(const View& values);

/// floor(log2 max|x|) + 1: the fewest integer bits that hold these values.
int integer_word_length(const View& values);
/// The scale of a fixed-point format: 2^(15 - iwl) for int16, 2^(7 - iwl) for int8.
double fixed_point_scale(DType type, int iwl);

}  // namespace vtakit::ops
