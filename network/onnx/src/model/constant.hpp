#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include "model/shapes.hpp"

namespace vtakit::onnx {

/// A number as a T. Reals lose their fraction and saturate, and integers wrap.
template <class T, class Number>
T converted(Number number) {
  if constexpr (std::is_integral_v<T> && std::is_floating_point_v<Number>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(number)) return 0;
    if (number <= Number(Limits::min())) return Limits::min();
    if (number >= Number(Limits::max())) return Limits::max();
  }
  return T(number);
}

/// The scales and zero points of a constant: one of each, or one for each index along an axis.
struct ConstantScales {
  std::vector<double> scales;
  Shape zero_points;
  size_t axis = 0;

  bool is_per_axis() const { return scales.size() > 1; }
};

/// A tensor whose values are known while compiling. Copies share them. Booleans are uint8.
///
/// The result of DequantizeLinear keeps its integers, which are what the device wants of weights.
class Constant {
 public:
  /// Throws Error if the bytes are not those of the shape.
  Constant(DType type, Shape shape, std::string bytes);

  /// Value i, in row-major order, is value_at(i).
  template <class Function>
  static Constant generate(DType type, const Shape& shape, Function value_at) {
    const int64_t count = volume(shape);
    std::string bytes(size_t(count) * size_t(size_of(type)), 0);
    ops::with_type(type, [&]<class T>(T) {
      for (int64_t i = 0; i < count; ++i) {
        const T value = converted<T>(value_at(i));
        std::memcpy(&bytes[size_t(i) * sizeof(T)], &value, sizeof(T));
      }
    });
    return {type, shape, std::move(bytes)};
  }
  static Constant list(const Shape& values);

  DType type() const { return scales_ ? DType::Float32 : stored_type_; }
  const Shape& shape() const { return shape_; }
  int64_t size() const { return size_; }

  double real(int64_t index) const;
  int64_t integer(int64_t index) const {
    return scales_ ? converted<int64_t>(real(index)) : stored<int64_t>(index);
  }
  std::vector<double> reals() const;
  /// Throws Error if they are floats.
  Shape integers() const;

  Constant dequantised(ConstantScales scales) const;
  const std::optional<ConstantScales>& scales() const { return scales_; }
  /// The values as they are stored, so without any scales.
  ops::View view() const { return {bytes_->data(), stored_type_, shape_}; }
  /// Of a dequantised constant, its integers less their zero points: int8 where that holds them.
  ops::Array centred() const;

  Constant reshaped(Shape shape) const;
  Constant transposed(const Axes& order) const;
  Constant expanded(const Shape& shape) const;
  /// Slice i of the result is slice indices[i], which must exist.
  Constant taken(const Shape& indices, size_t axis) const;

 private:
  template <class Number>
  Number stored(int64_t index) const {
    return ops::with_type(stored_type_, [&]<class T>(T value) {
      std::memcpy(&value, &(*bytes_)[size_t(index) * sizeof(T)], sizeof(T));
      return converted<Number>(value);
    });
  }
  size_t scale_index(int64_t index) const;
  /// As floats if its scales lie along an axis, which moving the values would lose.
  Constant free_to_move() const;
  template <class Function>
  Constant picked(const Shape& shape, Function source_of) const;

  DType stored_type_;
  Shape shape_;
  int64_t size_;
  std::shared_ptr<const std::string> bytes_;
  std::optional<ConstantScales> scales_;
};

}  // namespace vtakit::onnx
