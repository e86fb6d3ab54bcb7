#include "values/arrangement.hpp"

#include "vtakit/ops/operators.hpp"

namespace vtakit::onnx {
namespace {

// The order, without the axes of extent 1.
Axes order_of_long_axes(const Arrangement& how) {
  Axes axes = how.order;
  std::erase_if(axes, [&](size_t axis) { return how.stored[axis] == 1; });
  return axes;
}

// ShuffleNet sees an image's channels as two axes, and swaps those.
bool shuffles_channels(const Arrangement& how, const Shape& image) {
  if (how.stored.size() < 3 || image.size() < 2) return false;
  Axes swap = in_sequence(how.stored.size());
  std::swap(swap[1], swap[2]);
  return how.order == swap && how.stored[0] == image[0] &&
         how.stored[1] * how.stored[2] == image[1];
}

}  // namespace

Arrangement Arrangement::of(const Shape& stored, const Axes& device_order) {
  const Axes order = inverse(device_order);
  return {stored, order, permuted(stored, order)};
}

bool Arrangement::keeps_order() const { return std::ranges::is_sorted(order_of_long_axes(*this)); }

Axes Arrangement::device_order() const {
  return is_permutation() ? inverse(order) : in_sequence(shape.size());
}

Arrangement Arrangement::reshaped(const Shape& to) const {
  if (to == shape) return *this;
  if (keeps_order()) return plain(to);
  if (squeezed(to) != squeezed(permuted(stored, order))) return {stored, order, to};

  // Only axes of 1 come or go. On the device, each follows the axis before it.
  const Axes long_axes = order_of_long_axes(*this);
  Axes places;
  size_t next = 0;
  for (const int64_t extent : to) {
    places.push_back(extent != 1 ? long_axes[next++] : places.empty() ? 0 : places.back());
  }
  Axes on_device = in_sequence(to.size());
  std::ranges::sort(on_device, {}, [&](size_t axis) { return std::pair(places[axis], axis); });
  return of(permuted(to, on_device), on_device);
}

Arrangement Arrangement::transposed(const Axes& by) const {
  return {stored, permuted(order, by), permuted(shape, by)};
}

ops::Tensor Arrangement::apply(const ops::Tensor& tensor) const {
  if (keeps_order()) return ops::reshape(tensor, shape);
  if (shuffles_channels(*this, tensor.shape())) {
    const Strides source = Strides::transposing({stored[1], stored[2]}, {1, 0});
    Shape channels;
    for (int64_t i = 0; i < tensor.shape()[1]; ++i) channels.push_back(source(i));
    return ops::reshape(ops::take(tensor, channels, 1), shape);
  }
  const Shape axes(order.begin(), order.end());
  return ops::reshape(ops::transpose(ops::reshape(tensor, stored), axes), shape);
}

}  // namespace vtakit::onnx
