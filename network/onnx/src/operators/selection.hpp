#pragma once

#include "operators/call.hpp"

namespace vtakit::onnx {

/// An operator whose values are each one of its operands', or a filling.
struct Selector {
  /// The operator sees axis order[i] of the model as its axis i.
  Axes order;
  Shape result;  ///< In the model's order.
  double fill = 0;
  /// The parts have one format, in which `fill` is given.
  std::function<ops::Tensor(const std::vector<ops::Tensor>& parts, int64_t fill)> select;
};

/// Begins a layer, and selects from the parts: now if they are stored in one format, and otherwise
/// when the result's format is known.
Activation select_from(Call& call, std::vector<Activation> parts, const Selector& selector);

}  // namespace vtakit::onnx
