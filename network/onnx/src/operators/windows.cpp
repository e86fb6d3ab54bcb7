#include "operators/windows.hpp"

#include "limits.hpp"

namespace vtakit::onnx {
namespace {

Shape checked_steps(std::string_view what, const Shape& values, size_t count, int64_t least,
                    int64_t most = kLongestStep) {
  const auto is_allowed = [&](int64_t value) { return least <= value && value <= most; };
  if (values.size() != count || !std::ranges::all_of(values, is_allowed)) {
    refuse("its {} must be {} numbers from {} to {}", what, count, least, most);
  }
  return values;
}

Shape steps_attribute(const Node& node, std::string_view name, size_t count, int64_t least) {
  return checked_steps(name, node.integers(name, Shape(count, least)), count, least);
}

// Everything but the outputs and an automatic padding.
Windows windows_as_written(const Node& node, const Shape& image, const Shape& kernel) {
  if (image.size() < 3 || image.size() > 5) {
    refuse("its input {} must have one to three spatial axes", ops::to_string(image));
  }
  const size_t axes = image.size() - 2;
  checked_steps("kernel", kernel, axes, 1);
  const Shape pads = steps_attribute(node, "pads", 2 * axes, 0);
  const auto middle = pads.begin() + ptrdiff_t(axes);
  return {.window{.stride = steps_attribute(node, "strides", axes, 1),
                  .pad{pads.begin(), middle},
                  .pad_end{middle, pads.end()},
                  .dilation = steps_attribute(node, "dilations", axes, 1),
                  .groups = node.integer("group", 1)},
          .overhang = Shape(axes, 0)};
}

struct AutoPad {
  explicit AutoPad(const Node& node) : mode(node.text("auto_pad", "NOTSET")) {
    if (!is_same() && mode != "VALID" && mode != "NOTSET") refuse("its auto_pad is '{}'", mode);
  }
  bool is_same() const { return mode == "SAME_UPPER" || mode == "SAME_LOWER"; }
  int64_t share_before(int64_t total) const {
    return mode == "SAME_UPPER" ? total / 2 : total - total / 2;
  }
  std::string mode;
};

}  // namespace

Windows Windows::sliding(const Node& node, const Shape& image, const Shape& kernel) {
  Windows result = windows_as_written(node, image, kernel);
  ops::Window& window = result.window;
  const AutoPad auto_pad(node);
  const bool rounds_up = node.integer("ceil_mode", 0) != 0;
  for (size_t i = 0; i < kernel.size(); ++i) {
    const int64_t size = image[2 + i];
    const int64_t stride = window.stride[i];
    const int64_t span = (kernel[i] - 1) * window.dilation[i] + 1;
    if (auto_pad.is_same()) {
      const int64_t total = std::max<int64_t>((size - 1) / stride * stride + span - size, 0);
      window.pad[i] = auto_pad.share_before(total);
      window.pad_end[i] = total - window.pad[i];
    }
    const int64_t slack = size + window.pad[i] + window.pad_end[i] - span;
    if (slack < 0) refuse("its kernel does not fit its input {}", ops::to_string(image));
    int64_t outputs = slack / stride + 1;
    // One more window may start in the input, but not in the padding after it.
    if (rounds_up && slack % stride != 0 && outputs * stride < size + window.pad[i]) {
      result.overhang[i] = outputs++ * stride - slack;
      window.pad_end[i] += result.overhang[i];
    }
    result.outputs.push_back(outputs);
  }
  return result;
}

Windows Windows::spreading(const Node& node, const Shape& image, const Shape& kernel) {
  Windows result = windows_as_written(node, image, kernel);
  ops::Window& window = result.window;
  const AutoPad auto_pad(node);
  const Shape extra = steps_attribute(node, "output_padding", kernel.size(), 0);
  Shape wanted = node.integers("output_shape");
  if (wanted.size() == image.size()) wanted.erase(wanted.begin(), wanted.begin() + 2);
  if (!wanted.empty()) checked_steps("output_shape", wanted, kernel.size(), 1, kLongestAxis);
  for (size_t i = 0; i < kernel.size(); ++i) {
    const int64_t size = image[2 + i];
    const int64_t reached =
        (size - 1) * window.stride[i] + (kernel[i] - 1) * window.dilation[i] + 1;
    int64_t outputs = reached + extra[i] - window.pad[i] - window.pad_end[i];
    if (!wanted.empty() || auto_pad.is_same()) {
      outputs = wanted.empty() ? size * window.stride[i] : wanted[i];
      window.pad[i] = auto_pad.share_before(std::max<int64_t>(reached + extra[i] - outputs, 0));
    }
    if (outputs < 1) refuse("its padding leaves no output");
    window.pad_end[i] = reached - window.pad[i] - outputs;
    result.outputs.push_back(outputs);
  }
  return result;
}

Shape Windows::result(int64_t images, int64_t channels) const {
  Shape shape = outputs;
  shape.insert(shape.begin(), {images, channels});
  return shape;
}

}  // namespace vtakit::onnx
