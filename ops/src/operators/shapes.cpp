#include "operators/shapes.hpp"

#include "refuse.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {
namespace {

View transposed(View view, const Shape& axes) {
  const View original = view;
  for (size_t i = 0; i < axes.size(); ++i) {
    const size_t from = size_t(axes[i] + int64_t(axes.size())) % axes.size();
    view.shape[i] = original.shape[from];
    view.strides[i] = original.strides[from];
  }
  return view;
}

Shape transposed(const Shape& shape, const Shape& axes) {
  return transposed(View(nullptr, DType::Int8, shape), axes).shape;
}

void require_rank(const Tensor& x, size_t rank, std::string_view layout) {
  if (x.rank() != rank) {
    refuse("{} needs {} axes, not the shape {}", layout, rank, to_string(x.shape()));
  }
}

}  // namespace

AxisSet parse_axes(const Shape& axes, const Shape& shape) {
  const auto rank = int64_t(shape.size());
  AxisSet set;
  for (const int64_t axis : axes) {
    if (axis < -rank || axis >= rank) refuse("the shape {} has no axis {}", to_string(shape), axis);
    const auto index = size_t((axis + rank) % rank);
    if (set[index]) refuse("the axes {} name axis {} twice", to_string(axes), index);
    set.set(index);
  }
  return set;
}

Shape without_axes(const Shape& shape, AxisSet axes) {
  Shape rest;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes[axis]) rest.push_back(shape[axis]);
  }
  return rest;
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  Shape known = shape;
  if (const auto open = std::ranges::find(known, -1); open != known.end()) {
    *open = 1;
    const int64_t rest = count_values(known);
    if (count_values(x.shape()) % rest != 0) {
      refuse("cannot reshape {} to {}", to_string(x.shape()), to_string(shape));
    }
    *open = count_values(x.shape()) / rest;
  }
  return Graph::reshaped(x, known);
}

Tensor squeeze(const Tensor& x, const Shape& axes) {
  AxisSet dropped = parse_axes(axes, x.shape());
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (dropped[axis] && x.shape()[axis] != 1) {
      refuse("axis {} of {} is not of extent 1", axis, to_string(x.shape()));
    }
    if (axes.empty()) dropped[axis] = x.shape()[axis] == 1;
  }
  return Graph::reshaped(x, without_axes(x.shape(), dropped));
}

Tensor transpose(const Tensor& x, const Shape& axes) {
  if (parse_axes(axes, x.shape()).count() != x.rank()) {
    refuse("the axes {} leave out some of the shape {}", to_string(axes), to_string(x.shape()));
  }
  return Graph::of(x).on_host(x, transposed(x.shape(), axes), [axes](const View& values) {
    return Array(transposed(values, axes));
  });
}

Tensor to_nc1hwc0(const Tensor& x, ImageLayout from, int64_t c0) {
  require_rank(x, 4, kImageLayoutNames.at(size_t(from)));
  require_within("c0", c0, 1, INT16_MAX);
  const Graph::Attempt attempt(x);
  const Tensor nchw = from == ImageLayout::Nhwc ? transpose(x, {0, 3, 1, 2}) : x;
  const Shape& shape = nchw.shape();
  const Shape padded{shape[0], ceil_div(shape[1], c0), c0, shape[2], shape[3]};
  const Shape order{0, 1, 3, 4, 2};
  return Graph::of(x).on_host(nchw, transposed(padded, order), [padded, order](const View& values) {
    Array whole(values.type, padded);
    const int64_t image_bytes = View(whole).strides[0];
    for (int64_t n = 0; n < padded[0]; ++n) {
      std::copy_n(values.data + n * values.strides[0], values.strides[0],
                  whole.bytes().data() + n * image_bytes);
    }
    return Array(transposed(whole, order));
  });
}

Tensor from_nc1hwc0(const Tensor& x, int64_t channels, ImageLayout to) {
  require_rank(x, 5, "nc1hwc0");
  const Shape& shape = x.shape();
  require_within("the number of channels", channels, (shape[1] - 1) * shape[4] + 1,
                 shape[1] * shape[4]);
  const Shape padded{shape[0], shape[1] * shape[4], shape[2], shape[3]};
  const Shape order = to == ImageLayout::Nhwc ? Shape{0, 2, 3, 1} : Shape{0, 1, 2, 3};
  const Shape result = transposed(Shape{shape[0], channels, shape[2], shape[3]}, order);
  return Graph::of(x).on_host(x, result, [padded, channels, order](const View& values) {
    const Array whole(transposed(values, {0, 1, 4, 2, 3}));
    View kept(whole.bytes().data(), values.type, padded);
    kept.shape[1] = channels;
    return Array(transposed(kept, order));
  });
}

}  // namespace vtakit::ops
