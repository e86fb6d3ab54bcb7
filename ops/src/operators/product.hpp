#pragma once

#include <functional>
#include <string_view>

#include "codegen/axis.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {

/// A matrix product or a convolution, as its operator describes it.
///
/// Each tensor is seen under a shape whose leading axes have a letter each, and whose other axes
/// are spatial: g for groups, r for rows, c for columns, d for depth, and / for groups that share a
/// block-diagonal tile of weights.
struct Product {
  struct Operand {
    Tensor tensor;
    std::string_view roles;
    Shape shape;
  };

  Operand input;
  Operand weights;
  std::vector<Axis> axes;
  int64_t terms = 1;  ///< The most in one sum.

  Shape result;
  size_t channel_axis = 1;  ///< Of the result.
  std::string_view result_roles;
  /// The shape under which the result is seen, or an operand that broadcasts to it.
  std::function<Shape(const Shape&)> arrange;
};

/// Places the operands, compiles the epilogue, picks a schedule, and adds it all to the chain.
Tensor add_product(const Product& product, const Epilogue& epilogue);

}  // namespace vtakit::ops
