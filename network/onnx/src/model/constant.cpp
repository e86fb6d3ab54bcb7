#include "model/constant.hpp"

#include "errors.hpp"

namespace vtakit::onnx {

Constant::Constant(DType type, Shape shape, std::string bytes)
    : stored_type_(type),
      shape_(std::move(shape)),
      size_(volume(shape_)),
      bytes_(std::make_shared<const std::string>(std::move(bytes))) {
  if (std::ssize(*bytes_) != size_ * size_of(type)) {
    refuse("it has {} bytes, but {} {} takes {}", bytes_->size(), name(type),
           ops::to_string(shape_), size_ * size_of(type));
  }
}

Constant Constant::list(const Shape& values) {
  return generate(DType::Int64, {std::ssize(values)}, [&](int64_t i) { return values[size_t(i)]; });
}

size_t Constant::scale_index(int64_t index) const {
  if (!scales_ || !scales_->is_per_axis()) return 0;
  return size_t(index / stride_of(shape_, scales_->axis) % shape_[scales_->axis]);
}

double Constant::real(int64_t index) const {
  if (!scales_) return stored<double>(index);
  const size_t at = scale_index(index);
  return (stored<double>(index) - double(scales_->zero_points[at])) * scales_->scales[at];
}

std::vector<double> Constant::reals() const {
  std::vector<double> values;
  for (int64_t i = 0; i < size_; ++i) values.push_back(real(i));
  return values;
}

Shape Constant::integers() const {
  if (size_ != 0 && !is_integer(type())) refuse("it has {} where integers belong", name(type()));
  Shape values;
  for (int64_t i = 0; i < size_; ++i) values.push_back(integer(i));
  return values;
}

Constant Constant::dequantised(ConstantScales scales) const {
  Constant result = *this;
  result.scales_ = std::move(scales);
  return result;
}

ops::Array Constant::centred() const {
  const Shape zero_points = scales_ ? scales_->zero_points : Shape{0};
  const bool is_centred = std::ranges::count(zero_points, 0) == std::ssize(zero_points);
  if (stored_type_ == DType::Int8 && is_centred) return ops::Array(view());

  const int64_t run = scales_ && scales_->is_per_axis() ? stride_of(shape_, scales_->axis) : size_;
  const Constant wide = generate(DType::Float64, shape_, [&](int64_t i) {
    return stored<double>(i) - double(zero_points[size_t(i / run) % zero_points.size()]);
  });
  const ops::Array whole = ops::quantize(wide.view(), DType::Int64, 1);
  const ops::Interval range = ops::extremes(whole);
  for (const DType type : {DType::Int8, DType::Int16, DType::Int32}) {
    if (ops::Interval::of(type).contains(range)) return ops::quantize(whole, type, 1);
  }
  refuse("a constant less its zero point takes more than 32 bits");
}

Constant Constant::free_to_move() const {
  if (!scales_ || !scales_->is_per_axis()) return *this;
  return generate(DType::Float32, shape_, [&](int64_t i) { return real(i); });
}

template <class Function>
Constant Constant::picked(const Shape& shape, Function source_of) const {
  const auto width = size_t(size_of(stored_type_));
  const int64_t count = volume(shape);
  std::string bytes;
  bytes.reserve(size_t(count) * width);
  for (int64_t i = 0; i < count; ++i) bytes.append(*bytes_, size_t(source_of(i)) * width, width);
  Constant result(stored_type_, shape, std::move(bytes));
  result.scales_ = scales_;
  return result;
}

Constant Constant::reshaped(Shape shape) const {
  Constant result = *this;
  if (scales_ && scales_->is_per_axis()) {
    const std::optional<size_t> axis = axis_after_reshape(shape_, scales_->axis, shape);
    result = axis ? dequantised({scales_->scales, scales_->zero_points, *axis}) : free_to_move();
  }
  result.shape_ = std::move(shape);
  return result;
}

Constant Constant::transposed(const Axes& order) const {
  Constant result = picked(permuted(shape_, order), Strides::transposing(shape_, order));
  if (result.scales_ && result.scales_->is_per_axis()) {
    result.scales_->axis = inverse(order)[result.scales_->axis];
  }
  return result;
}

Constant Constant::expanded(const Shape& shape) const {
  return free_to_move().picked(shape, Strides::broadcasting(shape_, shape));
}

Constant Constant::taken(const Shape& indices, size_t axis) const {
  const int64_t inner = stride_of(shape_, axis);
  const int64_t count = std::ssize(indices);
  return free_to_move().picked(with_extent(shape_, axis, count), [&](int64_t i) {
    const int64_t slice = i / inner;
    return (slice / count * shape_[axis] + indices[size_t(slice % count)]) * inner + i % inner;
  });
}

}  // namespace vtakit::onnx
