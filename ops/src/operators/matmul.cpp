#include <bit>

#include "operators/product.hpp"
#include "refuse.hpp"

namespace vtakit::ops {
namespace {

// [all leading axes, rows, columns]
Shape as_batch(const Shape& shape) {
  return {count_values({shape.begin(), shape.end() - 2}), shape.end()[-2], shape.back()};
}

// [1, all axes but the last, columns]
Shape as_one_matrix(const Shape& shape) {
  return {1, count_values(shape) / shape.back(), shape.back()};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const Epilogue& epilogue, Transpose transpose) {
  const bool flip_a = transpose == Transpose::A || transpose == Transpose::Both;
  const bool flip_b = transpose == Transpose::B || transpose == Transpose::Both;
  const auto mismatch = [&](std::string_view cause) {
    refuse("cannot multiply {}{} by {}{}: {}", to_string(a.shape()), flip_a ? " transposed" : "",
           to_string(b.shape()), flip_b ? " transposed" : "", cause);
  };
  if (a.rank() < 2 || b.rank() < 2) mismatch("each needs at least two axes");
  const int64_t depth = a.shape().end()[flip_a ? -2 : -1];
  if (const int64_t other = b.shape().end()[flip_b ? -1 : -2]; depth != other) {
    mismatch(fmt::format("{} columns meet {} rows", depth, other));
  }
  const Shape a_leading(a.shape().begin(), a.shape().end() - 2);
  const Shape b_leading(b.shape().begin(), b.shape().end() - 2);
  if (!a_leading.empty() && !b_leading.empty() && a_leading != b_leading) {
    mismatch("their leading axes differ");
  }

  Shape result = a_leading.empty() ? b_leading : a_leading;
  result.push_back(a.shape().end()[flip_a ? -1 : -2]);
  result.push_back(b.shape().end()[flip_b ? -2 : -1]);

  // Matrices that share their weights are best run as one tall matrix.
  const auto is_vector = [](const std::optional<Tensor>& tensor) {
    return !tensor || tensor->rank() == 0 ||
           count_values(tensor->shape()) == tensor->shape().back();
  };
  const bool stacks =
      b_leading.empty() && !flip_a && is_vector(epilogue.bias) && is_vector(epilogue.offset);
  const auto arrange = stacks ? as_one_matrix : as_batch;
  using enum Role;
  return add_product(
      {.input = a,
       .input_form = {{Group, flip_a ? Depth : Row, flip_a ? Row : Depth}, arrange(a.shape())},
       .weights = b,
       .weight_form = {{Group, flip_b ? Column : Depth, flip_b ? Depth : Column},
                       as_batch(b.shape())},
       .result = result,
       .result_form = {{Group, Row, Column}, arrange(result)},
       .channel_axis = result.size() - 1,
       .terms = depth},
      epilogue);
}

Epilogue gemx_epilogue(std::optional<Tensor> bias, int32_t scale, int32_t shift) {
  return {.output = {.type = DType::Int16, .overflow = Overflow::Wrap},
          .bias = std::move(bias),
          .scale = scale,
          .shift = shift,
          .as_gemx = true};
}

Tensor dot(const Tensor& a, const Tensor& b, Transpose transpose, std::optional<int> iwl) {
  if (!a.iwl() || !b.iwl()) {
    refuse("dot takes fixed-point tensors: give each an integer word length");
  }
  if (!iwl && a.rank() >= 2) {
    const bool flip_a = transpose == Transpose::A || transpose == Transpose::Both;
    iwl =
        *a.iwl() + *b.iwl() + int(std::bit_width(uint64_t(a.shape().end()[flip_a ? -2 : -1] - 1)));
  }
  return matmul(a, b, {.output = {.iwl = iwl, .rounding = Rounding::Up}}, transpose);
}

}  // namespace vtakit::ops
