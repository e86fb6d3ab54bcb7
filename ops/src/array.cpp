#include "vtakit/ops/array.hpp"

#include <cmath>
#include <cstring>

#include "codegen/grid.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// Calls visit(value) in row-major order.
template <class T, class Visit>
void for_each_value(const View& view, Visit visit) {
  Index rows = extents_of(view.shape);
  Grid bytes;
  std::ranges::copy(view.strides, bytes.stride.begin());
  const size_t last = std::max<size_t>(view.shape.size(), 1) - 1;
  const int64_t length = std::exchange(rows[last], 1);
  const int64_t step = bytes.stride[last];
  for_each_index(rows, [&](const Index& index) {
    const std::byte* row = view.data + bytes.from(index).base;
    for (int64_t i = 0; i < length; ++i) {
      T value;
      std::memcpy(&value, row + i * step, sizeof value);
      visit(value);
    }
  });
}

template <class Visit>
void for_each_real(const View& view, Visit visit) {
  with_type(view.type, [&]<class T>(T) { for_each_value<T>(view, visit); });
}

void require_scale(double scale) {
  if (!std::isfinite(scale) || scale <= 0) refuse("the scale is {}; it must be positive", scale);
}

}  // namespace

int64_t count_values(const Shape& shape) {
  if (shape.size() > kMaxRank) {
    refuse("the shape {} has more than {} axes", to_string(shape), kMaxRank);
  }
  int64_t count = 1;
  for (const int64_t extent : shape) {
    if (extent < 1) refuse("the shape {} has an extent below 1", to_string(shape));
    if (extent > kMaxValues / count) {
      refuse("the shape {} has more than {} values", to_string(shape), kMaxValues);
    }
    count *= extent;
  }
  return count;
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const int64_t extent : shape) text += (text.empty() ? "" : ", ") + std::to_string(extent);
  return "[" + text + "]";
}

Shape with_rank(Shape shape, size_t rank) {
  if (shape.size() < rank) shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = with_rank(a, b.size());
  const Shape other = with_rank(b, a.size());
  for (size_t axis = 0; axis < result.size(); ++axis) {
    if (result[axis] == 1) result[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != result[axis]) {
      refuse("the shapes {} and {} do not broadcast", to_string(a), to_string(b));
    }
  }
  Shape counted = result;
  std::ranges::replace(counted, 0, 1);
  count_values(counted);
  return result;
}

View::View(const void* first, DType dtype, Shape extents, Shape byte_strides)
    : data(static_cast<const std::byte*>(first)),
      type(dtype),
      shape(std::move(extents)),
      strides(std::move(byte_strides)) {
  count_values(shape);
  if (strides.size() != shape.size()) {
    refuse("{} strides for the shape {}", strides.size(), to_string(shape));
  }
}

View::View(const void* first, DType dtype, Shape extents)
    : data(static_cast<const std::byte*>(first)), type(dtype), shape(std::move(extents)) {
  int64_t stride = count_values(shape) * size_of(type);
  strides.reserve(shape.size());
  for (const int64_t extent : shape) strides.push_back(stride /= extent);
}

void View::require_values(size_t count) const {
  if (int64_t(count) != count_values(shape)) {
    refuse("{} values do not have the shape {}", count, to_string(shape));
  }
}

Array::Array(DType type, Shape shape)
    : type_(type), shape_(std::move(shape)), bytes_(size_t(count_values(shape_) * size_of(type))) {}

Array::Array(const View& from) : Array(from.type, from.shape) {
  with_type(type_, [&]<class T>(T) {
    T* next = values<T>().data();
    for_each_value<T>(from, [&](T value) { *next++ = value; });
  });
}

Array Array::reshaped(Shape shape) && {
  if (count_values(shape) != count_values(shape_)) {
    refuse("cannot reshape {} to {}", to_string(shape_), to_string(shape));
  }
  shape_ = std::move(shape);
  return std::move(*this);
}

void Array::require_type(DType type) const {
  if (type != type_) refuse("the array holds {}, not {}", name(type_), name(type));
}

Interval extremes(const View& values) {
  if (!is_integer(values.type)) refuse("the values are {}, not integers", name(values.type));
  Interval seen{INT64_MAX, INT64_MIN};
  for_each_real(values, [&](auto value) {
    seen = {std::min(seen.lo, int64_t(value)), std::max(seen.hi, int64_t(value))};
  });
  return seen;
}

Array quantize(const View& values, DType type, double scale) {
  if (!is_integer(type)) refuse("cannot quantize to {}", name(type));
  require_scale(scale);
  Array result(type, values.shape);
  const auto least = double(lowest(type));
  const auto most = double(highest(type));
  std::byte* next = result.bytes().data();
  for_each_real(values, [&, size = size_t(size_of(type))](double value) {
    if (std::isnan(value)) {
      refuse("value {} is not a number", (next - result.bytes().data()) / size);
    }
    const double nearest = std::max(std::nearbyint(value * scale), least);
    const int64_t whole = nearest >= most ? highest(type) : int64_t(nearest);
    next = std::copy_n(reinterpret_cast<const std::byte*>(&whole), size, next);
  });
  return result;
}

Array dequantize(const View& values, double scale) {
  require_scale(scale);
  Array result(DType::Float32, values.shape);
  float* next = result.values<float>().data();
  for_each_real(values, [&](double value) { *next++ = float(value / scale); });
  return result;
}

double greatest_magnitude(const View& values) {
  double greatest = 0;
  size_t index = 0;
  for_each_real(values, [&](double value) {
    if (!std::isfinite(value)) refuse("value {} is {}", index, value);
    greatest = std::max(greatest, std::abs(value));
    ++index;
  });
  return greatest;
}

int integer_word_length(const View& values) {
  int exponent = 0;
  std::frexp(greatest_magnitude(values), &exponent);
  return exponent;
}

double fixed_point_scale(DType type, int iwl) { return std::ldexp(1.0, value_bits(type) - iwl); }

}  // namespace vtakit::ops
