#pragma once

#include <vector>

#include "graph/graph.hpp"

namespace vtakit::ops {

/// What an axis of an operand is to a product.
enum class Role : uint8_t {
  Group,     ///< Each index is a product of its own.
  Row,       ///< Of the input and the result.
  Column,    ///< Of the weights and the result.
  Depth,     ///< It is summed over.
  Diagonal,  ///< Narrow groups that share one block-diagonal matrix of weights.
};

/// A matrix product or a convolution, as its operator describes it.
struct Product {
  /// The shape under which a tensor is seen. Its leading axes have these roles, and the rest are
  /// spatial. An image [N, C, H, W] in G groups is [N, G, C / G, H, W]: Row, Group, Depth.
  struct Form {
    std::vector<Role> roles;
    Shape shape;
    /// Whether each block along the Depth or Column axis is a group, the last of which may be
    /// short.
    bool blocks_are_groups = false;

    size_t axis_of(Role role) const {
      return size_t(std::ranges::find(roles, role) - roles.begin());
    }
    /// With these two roles across an element's rows and columns.
    Layout layout(Memory memory, Role row, Role column) const;
    /// For each axis, the Contraction's.
    std::vector<size_t> contraction_axes() const;
  };

  Tensor input;
  Form input_form;
  Tensor weights;
  Form weight_form;
  Shape result;
  Form result_form;
  size_t channel_axis = 1;  ///< Of the result.

  std::vector<Axis> axes;
  int64_t terms = 1;  ///< The most in one sum.

  /// The mantissa of the weights that means 0. Any but 0 needs the following.
  int32_t weight_zero_point = 0;
  /// What both zero points add to the sums of the bytes, if the device works that out.
  std::vector<Tensor> zero_point_terms;
};

/// Adds its node to the graph.
Tensor add_product(const Product& product, const Epilogue& epilogue);
/// The same for the greatest product in place of their sum, where the input is bytes and the
/// weights are ones. None if the hardware cannot do that.
std::optional<Tensor> add_maximum(const Product& product);

}  // namespace vtakit::ops
