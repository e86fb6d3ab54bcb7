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

// Whether the device is to work out what the zero points add, so that bytes can multiply as they
// are. For constant weights without a zero point the host does that, once.
bool sums_zero_points(const Tensor& a, const Tensor& b, int32_t b_zero_point, int64_t depth) {
  constexpr int64_t kDeepest = 1 << 14;  // The sum and both terms then fit a lane.
  const Graph& graph = Graph::of(a);
  if (size_of(a.type()) != 1 || size_of(b.type()) != 1) return false;
  // With more rows in an element, only the host could spread a term over them.
  if (graph.config().batch() > 1 || depth > kDeepest) return false;
  return b_zero_point != 0 || (b.type() == DType::Int8 && !graph.constant_values(b));
}

// With a' and b' for the bytes that GEMM sees, and p and q for what those lack:
//
//     sum (a' + p)(b' + q) = sum a' b'  +  p sum b'  +  q sum (a' + p)
//
// The second term has one value for each column and the third one for each row. Each is a thin
// product with a vector of ones.
void add_zero_point_terms(Product& product, int32_t a_zero_point, int32_t b_zero_point, bool flip_a,
                          bool flip_b) {
  Graph& graph = Graph::of(product.input);
  const int32_t p = plane_offset(product.input.type(), 0) - a_zero_point;
  const int32_t q = plane_offset(product.weights.type(), 0) - b_zero_point;
  if (const Tensor b = product.weights; b.type() == DType::UInt8) {
    const Output bytes{.type = DType::Int8, .overflow = Overflow::Wrap};
    product.weights = elementwise(Binary::Sub, b.with_iwl({}), int64_t{128}, bytes);
    if (b.iwl()) product.weights = product.weights.with_iwl(7 - b.fraction_bits());
  }
  product.weight_zero_point = -q;

  const std::vector<int8_t> ones(size_t(product.terms), 1);
  const Output words{.type = DType::Int32};
  if (p != 0) {
    product.zero_point_terms.push_back(
        matmul(graph.constant(Array({ones, {1, product.terms}})), product.weights.with_iwl({}),
               {.output = words, .scale = p}, flip_b ? Transpose::B : Transpose::None));
  }
  if (q != 0) {
    product.zero_point_terms.push_back(
        matmul(product.input.with_iwl({}), graph.constant(Array({ones, {product.terms, 1}})),
               {.output = words, .scale = q, .zero_point = a_zero_point},
               flip_a ? Transpose::A : Transpose::None));
  }
}

Tensor less_zero_point(const Tensor& b, int32_t zero_point) {
  if (zero_point == 0) return b;
  const Tensor centred = elementwise(Binary::Sub, b.with_iwl({}), int64_t{zero_point});
  return b.iwl() ? centred.with_iwl(value_bits(centred.type()) - b.fraction_bits()) : centred;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const Epilogue& epilogue, Transpose transpose,
              int32_t b_zero_point) {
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
  Product product{
      .input = a,
      .input_form = {{Group, flip_a ? Depth : Row, flip_a ? Row : Depth}, arrange(a.shape())},
      .weights = b,
      .weight_form = {{Group, flip_b ? Column : Depth, flip_b ? Depth : Column},
                      as_batch(b.shape())},
      .result = result,
      .result_form = {{Group, Row, Column}, arrange(result)},
      .channel_axis = result.size() - 1,
      .terms = depth};

  require_within("the zero_point", epilogue.zero_point, lowest(a.type()), highest(a.type()));
  require_within("the b_zero_point", b_zero_point, lowest(b.type()), highest(b.type()));
  const Graph::Attempt attempt(a);
  const bool has_zero_points =
      b_zero_point != 0 || epilogue.zero_point != plane_offset(a.type(), 0);
  if (has_zero_points && sums_zero_points(a, b, b_zero_point, depth)) {
    add_zero_point_terms(product, epilogue.zero_point, b_zero_point, flip_a, flip_b);
  } else {
    product.weights = less_zero_point(b, b_zero_point);
  }
  return add_product(product, epilogue);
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
