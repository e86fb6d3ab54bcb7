#include "operators/product.hpp"

#include "operators/epilogue.hpp"
#include "operators/zero_point.hpp"
#include "refuse.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {
namespace {

// An int16 product takes operands of any type whose values fit.
void require_16_bits(const Tensor& tensor, std::string_view which) {
  Graph& graph = Graph::of(tensor);
  if (size_of(tensor.type()) > 2) graph.bound_by_values(tensor);
  if (Interval::of(DType::Int16).contains(graph.bounds(tensor))) return;
  refuse(
      "a product takes values of at most 16 bits, but its {} operand is {}; cast it, or name the "
      "dtype{} of the operator that made it",
      which, name(tensor.type()), tensor.iwl() ? " and iwl" : "");
}

Tensor as_int16(const Tensor& tensor) {
  if (tensor.type() == DType::Int16) return tensor;
  Graph& graph = Graph::of(tensor);
  if (graph.value_of(tensor).source != Source::Device)
    return graph.converted_on_host(tensor, DType::Int16);
  Tensor narrow = elementwise(Unary::Cast, tensor.with_iwl({}), {.type = DType::Int16});
  graph.describe(narrow, graph.range(tensor).scaled(tensor.fraction_bits()));
  return narrow;
}

// The axes with their padding among their inputs, if LOAD can bring it.
std::optional<std::vector<Axis>> with_padding_loaded(const Product& product,
                                                     const Hardware& hardware) {
  constexpr int64_t kMostPadding = kFixedSlot<Field::YPad0, Format::FilledLoad>.mask();
  if (!hardware.has_extension()) return std::nullopt;
  std::vector<Axis> axes = product.axes;
  for (size_t i = 0; i < axes.size(); ++i) {
    Axis& axis = axes[i];
    if (axis.input_step != 1 || axis.phases != 1 || axis.tap_step < 1 || axis.offset > 0)
      return std::nullopt;
    const int64_t reach =
        (axis.outputs - 1) * axis.output_step + (axis.taps - 1) * axis.tap_step + 1;
    const int64_t after = std::max<int64_t>(reach + axis.offset - axis.inputs, 0);
    const bool can_pad = i + 2 >= axes.size() && axis.inputs > 1;
    if (std::max(-axis.offset, after) > (can_pad ? kMostPadding : 0)) return std::nullopt;
    axis.inputs += after - std::exchange(axis.offset, 0);
  }
  const bool has_short_rows = axes.empty() || axes.back().inputs <= UINT16_MAX;
  return has_short_rows ? std::optional(axes) : std::nullopt;
}

class ProductBuilder {
 public:
  ProductBuilder(const Product& product, const Epilogue& epilogue)
      : product_(product),
        epilogue_(epilogue),
        graph_(Graph::of(product.input)),
        op_{.epilogue = Formula(graph_.hardware().target),
            .result_axes = product.result_form.contraction_axes()},
        contraction_(op_.contraction),
        input_layout_(product.input_form.layout(Memory::Inp, Role::Row, Role::Depth)),
        result_layout_(product.result_form.layout(Memory::Inp, Role::Row, Role::Column)) {
    const Index extents =
        on_contraction_axes(element_extents(result_layout_, graph_.config()), op_.result_axes, 1);
    contraction_.groups = extents[kGroup];
    contraction_.rows = extents[kRow];
    contraction_.columns = extents[kColumn];
    contraction_.depth = on_contraction_axes(element_extents(input_layout_, graph_.config()),
                                             product.input_form.contraction_axes(), 1)[kDepth];
    std::ranges::copy_backward(product.axes, contraction_.axes.end());
  }

  Tensor build() && {
    Wide sum = add_operands();
    for (const Tensor& term : product_.zero_point_terms) sum = sum + read("a zero point", term);
    auto [format, mantissa, requantisation] =
        finish_sums({.input = product_.input,
                     .weights = product_.weights,
                     .terms = product_.terms,
                     .zero_point = epilogue_.zero_point,
                     .weight_zero_point = product_.weight_zero_point,
                     .type = are_bytes() ? DType::Int8 : DType::Int16,
                     .channels = product_.result[product_.channel_axis],
                     .axes_after_channels = product_.result.size() - product_.channel_axis - 1,
                     .mantissa = sum,
                     .shortfall = std::move(shortfall_),
                     .read = [this](std::string_view what,
                                    const Tensor& values) { return read(what, values); }},
                    epilogue_);
    if (requantisation) {
      op_.epilogue.store_unrounded(mantissa.lane());
      contraction_.requantisation = in_blocks(std::move(*requantisation));
    } else {
      store(op_.epilogue, 0, format.type, mantissa);
    }
    return format.label(add_node(format.type));
  }

  // Padding is the lowest byte, so it never wins.
  Tensor build_maximum(const std::vector<Axis>& padded) && {
    const DType type = product_.input.type();
    load_padding(padded, INT8_MIN);
    add_factors(product_.input, product_.weights, DType::Int8);
    contraction_.summation = {DType::Int8, 1, 1, false, graph_.hardware().target};
    contraction_.summation.combine = Combine::Max;
    // A store wraps, so taking off a uint8's 128 is as good as adding it, and cancels the store's.
    op_.epilogue.store(0, type,
                       op_.epilogue.state(0, Interval::of(DType::Int8)) - plane_offset(type, 0));
    return add_node(type);
  }

 private:
  Tensor add_node(DType type) {
    contraction_.epilogue = {op_.epilogue, contraction_.sums()};
    contraction_.output = stored_along(op_.result_axes, result_layout_, type, graph_.config());
    require_room(contraction_, graph_.hardware());
    Tensor result = graph_.result(type, product_.result);
    graph_.add({std::move(op_), std::move(inputs_), {{graph_.id_of(result), result_layout_}}});
    return result;
  }

  // Spaces the channels' records out as the channels lie in the result, where each group begins a
  // block.
  Requantisation in_blocks(Requantisation how) const {
    if (how.channels.size() == 1) return how;
    const Product::Form& form = product_.result_form;
    const int64_t in_group = form.shape[form.axis_of(Role::Column)];
    const int64_t groups = std::ssize(how.channels) / in_group;
    const int64_t block = graph_.config().block();
    const int64_t spacing = ceil_div(in_group, block) * block;
    std::vector<requantiser::Channel> spaced(size_t(groups * spacing));
    for (int64_t group = 0; group < groups; ++group) {
      std::copy_n(how.channels.begin() + group * in_group, in_group,
                  spaced.begin() + group * spacing);
    }
    how.channels = std::move(spaced);

    Layout layout = result_layout_;
    layout.shape.assign(form.shape.size(), 1);
    layout.shape[form.axis_of(Role::Column)] = in_group;
    if (groups > 1) layout.shape[form.axis_of(Role::Group)] = groups;
    how.blocks = stored_along(op_.result_axes, layout, DType::Int8, graph_.config()).grid;
    return how;
  }

  void load_padding(const std::vector<Axis>& padded, int8_t fill) {
    if (padded == product_.axes) return;
    const auto real = [](const Axis& axis) { return Span{-axis.offset, axis.inputs}; };
    contraction_.padding = {{real(contraction_.axes[1]), real(contraction_.axes[2])}, fill};
    std::ranges::copy_backward(padded, contraction_.axes.end());
  }

  // Where the sums are short, multiplying the padding too is cheaper than correcting the borders.
  std::optional<ZeroPointWords> correct_zero_point(int32_t offset) {
    const int64_t deepest_padded = 2 * int64_t{graph_.hardware().design.issue_width()};
    const auto padded = contraction_.depth <= deepest_padded
                            ? with_padding_loaded(product_, graph_.hardware())
                            : std::nullopt;
    auto correction = zero_point_words(product_, padded.value_or(product_.axes), offset);
    if (correction && padded) load_padding(*padded, int8_t(-offset));
    return correction;
  }

  // A depthwise layer's weights are all on the diagonal, and LOAD can put them there.
  Layout layout_of_weights(const Tensor& weights) const {
    const Product::Form& form = product_.weight_form;
    const size_t diagonal = form.axis_of(Role::Diagonal);
    const bool is_depthwise =
        diagonal < form.roles.size() && form.shape[diagonal] <= graph_.config().block() &&
        form.shape[form.axis_of(Role::Column)] == 1 && form.shape[form.axis_of(Role::Depth)] == 1;
    if (is_depthwise && weights.type() == DType::Int8 && graph_.hardware().has_extension()) {
      return {Memory::Diagonal, form.shape, {.column = diagonal}};
    }
    return form.layout(Memory::Wgt, Role::Column, Role::Depth);
  }

  void add_factors(const Tensor& input, const Tensor& weights, DType type) {
    contraction_.input = add_input(input, input_layout_, product_.input_form.contraction_axes());
    contraction_.input.type = type;
    contraction_.weights =
        add_input(weights, layout_of_weights(weights), product_.weight_form.contraction_axes());
  }

  bool are_bytes() const {
    return size_of(product_.input.type()) == 1 && product_.weights.type() == DType::Int8;
  }

  Stored add_input(const Tensor& tensor, const Layout& layout, const std::vector<size_t>& axes) {
    inputs_.push_back({graph_.id_of(tensor), layout});
    return stored_along(axes, layout, tensor.type(), graph_.config());
  }

  // Bytes multiply as they are. The plane of a uint8 holds it less 128, which is one more zero
  // point. Anything else multiplies as int16. Returns the exact sum.
  Wide add_operands() {
    Tensor input = product_.input;
    Tensor weights = product_.weights;
    require_within("the zero_point", epilogue_.zero_point, lowest(input.type()),
                   highest(input.type()));
    const bool is_corrected = !product_.zero_point_terms.empty();
    const int32_t offset = is_corrected ? 0 : plane_offset(input.type(), 0) - epilogue_.zero_point;
    std::optional<ZeroPointWords> correction;
    if (are_bytes() && offset != 0) correction = correct_zero_point(offset);

    const DType type = are_bytes() && (offset == 0 || correction) ? DType::Int8 : DType::Int16;
    if (type == DType::Int16) {
      if (epilogue_.zero_point != 0) {
        input = elementwise(Binary::Sub, input.with_iwl({}), int64_t{epilogue_.zero_point});
        if (!Interval::of(DType::Int16).contains(graph_.bounds(input))) {
          refuse(
              "less its zero_point, the first operand may pass 16 bits; give its input narrower "
              "bounds");
        }
      }
      require_16_bits(input, "first");
      require_16_bits(weights, "second");
      input = as_int16(input);
      weights = as_int16(weights);
    }
    add_factors(input, weights, type);
    const int64_t padded_terms =
        volume(contraction_.reduction_extents()) * contraction_.products_per_tap(graph_.config());
    contraction_.summation = {type, product_.terms, padded_terms, epilogue_.as_gemx,
                              graph_.hardware().target};
    if (!correction) return contraction_.summation.total(op_.epilogue, product_.terms);

    shortfall_ = std::move(correction->usual);
    if (correction->words) {
      ZeroPointSums& sums = contraction_.zero_point.emplace(std::move(correction->sums));
      sums.words = add_words(graph_.constant(std::move(*correction->words)));
    }
    return op_.epilogue.state(0, {-correction->largest_sum, correction->largest_sum});
  }

  // A tensor that already has the axes of the result's form.
  Stored add_words(const Tensor& values) {
    Layout layout = result_layout_;
    layout.memory = Memory::Acc;
    layout.shape = values.shape();
    layout.repeats = true;
    return add_input(values, layout, op_.result_axes);
  }

  // Brings a bias, an offset or numbers for each channel into the lanes, as int32 words.
  Wide read(std::string_view what, const Tensor& given) {
    const Tensor values = in_result_form(what, given);
    const auto word = [&](int plane, Interval range) {
      Stored stored = add_words(values);
      stored.grid = stored.plane(plane);
      stored.type = DType::Int32;
      contraction_.words.push_back(stored);
      return op_.epilogue.word(int(contraction_.words.size()) - 1, range);
    };
    Interval range = graph_.bounds(values);
    // Spare lanes hold 0, which matters where not every shift is allowed.
    if (is_upstream(graph_.hardware().target) && range.lo != range.hi) {
      range = {std::min<int64_t>(range.lo, 0), std::max<int64_t>(range.hi, 0)};
    }
    if (Interval{}.contains(range)) return word(0, range);
    const Lane low = word(0, {});  // As it is signed, its top bit takes 2^32 off.
    return (((Wide(word(1, {})) - (low >> 31)) << 32) + low).within(Range::of(range));
  }

  // A vector with a value for each channel lies along them. Anything else follows NumPy.
  Tensor in_result_form(std::string_view what, const Tensor& values) const {
    const Shape& result = product_.result;
    Shape shape = values.shape();
    if (shape == Shape{result[product_.channel_axis]})
      shape.resize(result.size() - product_.channel_axis, 1);
    while (shape.size() > result.size() && shape[0] == 1) shape.erase(shape.begin());
    shape = with_rank(shape, result.size());
    if (!std::ranges::equal(shape, result, [](int64_t a, int64_t b) { return a == 1 || a == b; })) {
      refuse("{} is {}, which does not broadcast to the result's {}", what,
             to_string(values.shape()), to_string(result));
    }
    const Shape& form = product_.result_form.shape;
    if (const auto seen = broadcast_view(shape, result, form))
      return Graph::reshaped(values, *seen);

    Rearrangement spread = as_it_is(shape);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) spread.strides[axis] = 0;
    }
    spread.extents = result;
    return graph_.rearranged(values, form, spread);
  }

  const Product& product_;
  const Epilogue& epilogue_;
  Graph& graph_;
  ProductOp op_;
  Contraction& contraction_;
  Layout input_layout_;
  Layout result_layout_;
  std::vector<Port> inputs_;
  std::vector<int64_t> shortfall_;
};

}  // namespace

Layout Product::Form::layout(Memory memory, Role row, Role column) const {
  Layout blocked{memory, shape, {axis_of(row), axis_of(column)}};
  const size_t diagonal = axis_of(Role::Diagonal);
  if (diagonal < roles.size() && shape[diagonal] > 1) blocked.diagonal = diagonal;
  return blocked;
}

// The spatial axes are the contraction's last ones: a line of positions is its width.
std::vector<size_t> Product::Form::contraction_axes() const {
  constexpr std::array<size_t, 5> kOfRole{kGroup, kRow, kColumn, kDepth, kMaxRank};
  std::vector<size_t> moved;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    moved.push_back(axis < roles.size() ? kOfRole.at(size_t(roles[axis]))
                                        : kDepth - shape.size() + axis);
    if (blocks_are_groups && (moved.back() == kDepth || moved.back() == kColumn))
      moved.back() = kGroup;
  }
  return moved;
}

Tensor add_product(const Product& product, const Epilogue& epilogue) {
  count_values(product.result);
  const Graph::Attempt attempt(product.input);
  return ProductBuilder(product, epilogue).build();
}

std::optional<Tensor> add_maximum(const Product& product) {
  const auto padded = with_padding_loaded(product, Graph::of(product.input).hardware());
  if (!padded) return std::nullopt;
  return ProductBuilder(product, {}).build_maximum(*padded);
}

}  // namespace vtakit::ops
