#include "product.hpp"

#include <bit>

#include "graph.hpp"
#include "refuse.hpp"
#include "wide.hpp"

namespace vtakit::ops {
namespace {

// A layout whose blocks span the axes with the roles `row` and `column`.
Layout layout_of(Memory memory, const Shape& shape, std::string_view roles, char row, char column) {
  Layout layout{memory, shape, {roles.find(row), roles.find(column)}, memory == Memory::Acc};
  const size_t diagonal = roles.find('/');
  if (diagonal != std::string_view::npos && shape[diagonal] > 1) layout.diagonal = diagonal;
  return layout;
}

// Moves numbers for a tensor's axes to the contraction's.
Index by_role(const Index& numbers, std::string_view roles, size_t spatial, int64_t otherwise) {
  constexpr std::string_view kRoles = "grc...d";
  Index moved;
  moved.fill(otherwise);
  for (size_t axis = 0; axis < roles.size(); ++axis) {
    if (roles[axis] != '/') moved[kRoles.find(roles[axis])] = numbers[axis];
  }
  std::copy_n(numbers.begin() + roles.size(), spatial, moved.begin() + kDepth - spatial);
  return moved;
}

NumberFormat format_of(const Product& product, const Output& output) {
  const Tensor& a = product.input.tensor;
  const Tensor& b = product.weights.tensor;
  if (!a.iwl() && !b.iwl()) return {output, DType::Int32, std::nullopt};
  const auto growth = int(std::bit_width(uint64_t(product.terms - 1)));
  return {output, a.type(), whole_bits(a) + whole_bits(b) + growth};
}

// Turns an Epilogue into a lane program, and places the tensors that it reads.
class EpilogueCompiler {
 public:
  EpilogueCompiler(Graph& graph, const Product& product, Contraction& contraction)
      : graph_(graph),
        product_(product),
        contraction_(contraction),
        formula_(graph.hardware().target) {}

  LaneProgram compile(const Epilogue& epilogue, const NumberFormat& format) {
    const Lane bias = tensor("bias", epilogue.bias);
    const Lane offset = tensor("offset", epilogue.offset);
    const Lane scale = per_channel("scale", epilogue.scale, 0, UINT16_MAX);
    const Lane shift = per_channel("shift", epilogue.shift, 0, UINT8_MAX);
    const int fraction =
        product_.input.tensor.fraction_bits() + product_.weights.tensor.fraction_bits();
    Interval clip = Interval::of(format.type);
    if (epilogue.clip) {
      require_within("the lower clip bound", epilogue.clip->first, clip.lo, clip.hi);
      require_within("the upper clip bound", epilogue.clip->second, epilogue.clip->first, clip.hi);
      clip = {epilogue.clip->first, epilogue.clip->second};
    }
    if (epilogue.relu && epilogue.slope) refuse("an epilogue takes relu or a slope, not both");
    if (epilogue.relu) clip.lo = std::clamp<int64_t>(0, clip.lo, clip.hi);

    Wide scaled = sum_with(bias) * scale;
    if (format.overflow == Overflow::Wrap) scaled = scaled.wrapped(48);
    Wide::Need need = format.need();
    if (need.saturates && epilogue.offset) need.bits = 31;
    Lane y = scaled.shifted(shift + (fraction - format.fraction_bits()), format.rounding, need);
    if (need.bits == 31) y = clamp(y, -(1 << 30), 1 << 30);  // Leaves room for the offset.
    y = y + offset;

    // Clipping saturates, and storing wraps.
    const bool clips = epilogue.clip || epilogue.relu;
    if (epilogue.slope || (clips && !format.saturates())) y = format.narrow(y);
    if (epilogue.slope) {
      require_within("the slope's shift", epilogue.slope_shift, 0, 63);
      const Lane slope = per_channel("slope", *epilogue.slope, INT16_MIN, INT16_MAX);
      const Lane negative =
          (Wide(min(y, 0)) * slope).shifted(epilogue.slope_shift, Rounding::Down, format.need());
      y = max(y, 0) + format.narrow(negative);
      y = y.within(Interval::of(format.type));
    }
    if (clips || format.saturates()) y = clamp(y, int32_t(clip.lo), int32_t(clip.hi));
    formula_.store(0, format.type, y);
    return {formula_, contraction_.sums()};
  }

 private:
  Wide sum_with(const Lane& bias) {
    const int64_t terms = std::min<int64_t>(product_.terms, INT32_MAX);
    const auto sum = [&](int index, int64_t most) { return formula_.state(index, {-most, most}); };
    if (contraction_.planes() == 1) return sum(0, terms * 128 * 128) + bias;
    const int64_t recent = std::min(terms, Contraction::kProductsBetweenCarries) + 1;
    const Wide low = sum(0, recent * 255 * 255);
    const Wide middle = sum(1, recent * 2 * 128 * 255);
    const Wide high = sum(2, (terms + recent) * 129 * 129);
    return (((high << 8) + middle) << 8) + low + bias;
  }

  Lane word(const Tensor& values, const Shape& shape, Interval range) {
    const std::string_view roles = product_.result_roles;
    Stored stored = graph_.place(values, layout_of(Memory::Acc, shape, roles, 'r', 'c'));
    stored.grid.stride = by_role(stored.grid.stride, roles, product_.axes.size(), 0);
    contraction_.words.push_back(stored);
    return formula_.word(int(contraction_.words.size()) - 1, range);
  }

  Shape along_channels(int64_t count) const {
    Shape shape(product_.result.size(), 1);
    shape[product_.channel_axis] = count;
    return shape;
  }

  Lane tensor(std::string_view what, const std::optional<Tensor>& values) {
    if (!values) return 0;
    const Shape shape = values->rank() == 1 ? along_channels(values->shape()[0]) : values->shape();
    const auto broadcasts = [](const Shape& from, const Shape& to) {
      return std::ranges::equal(from, to, [](int64_t a, int64_t b) { return a == 1 || a == b; });
    };
    if (!broadcasts(shape, product_.result) ||
        !broadcasts(product_.arrange(shape), product_.arrange(product_.result))) {
      refuse("the {} is {}, which does not broadcast to the result's {}", what,
             to_string(values->shape()), to_string(product_.result));
    }
    return word(*values, product_.arrange(shape), Interval::of(values->type()));
  }

  Lane per_channel(std::string_view what, const PerChannel& numbers, int32_t least, int32_t most) {
    const auto count = int64_t(numbers.values.size());
    if (const int64_t channels = product_.result[product_.channel_axis];
        count != 1 && count != channels) {
      refuse("the {} has {} values for {} output channels", what, count, channels);
    }
    const auto [lo, hi] = std::ranges::minmax(numbers.values);
    for (const int32_t value : {lo, hi}) {
      require_within(fmt::format("the {}", what), value, least, most);
    }
    if (lo == hi) return lo;
    // Spare lanes hold 0, which matters where not every shift is allowed.
    Interval range{lo, hi};
    if (graph_.hardware().target != Target::Vtakit) range = {std::min(lo, 0), std::max(hi, 0)};
    return word(graph_.constant({numbers.values, {count}}), product_.arrange(along_channels(count)),
                range);
  }

  Graph& graph_;
  const Product& product_;
  Contraction& contraction_;
  Formula formula_;
};

// Leaves a byte in each of the two lower sums.
LaneProgram carry_program(Target target) {
  Formula formula(target);
  Lane sum = formula.state(0);
  for (int i = 0; i < 2; ++i) {
    const Lane next = formula.state(i + 1) + (sum >> 8);
    formula.keep(i, low_bits(sum, 8));
    sum = next;
  }
  formula.keep(2, sum);
  return {formula, 3};
}

void prepare_int16(Graph& graph, Contraction& contraction) {
  const Config& config = graph.config();
  for (const Memory memory : {Memory::Inp, Memory::Wgt}) {
    const Shape shape{config.element_bytes(memory) / config.block(), config.block()};
    const View halves(&Contraction::kHalfOffset, DType::Int8, shape, {0, 0});
    contraction.constants.push_back(graph.place(graph.constant(halves), {memory, shape, {0, 1}}));
  }
  const int64_t products =
      volume(contraction.reduction_extents()) * contraction.products_per_tap(config);
  if (products > Contraction::kProductsBetweenCarries) {
    contraction.carry = carry_program(graph.hardware().target);
  }
}

}  // namespace

Tensor add_product(const Product& product, const Epilogue& epilogue) {
  const auto& [input, weights] = std::tie(product.input, product.weights);
  const DType type = input.tensor.type();
  if (type != weights.tensor.type() || (type != DType::Int8 && type != DType::Int16)) {
    refuse("a product takes two int8 or two int16 tensors, not {} and {}", name(type),
           name(weights.tensor.type()));
  }
  count_values(product.result);
  Graph& graph = Graph::of(input.tensor);
  const NumberFormat format = format_of(product, epilogue.output);
  const size_t spatial = product.axes.size();
  const auto in_roles = [&](Stored stored, std::string_view roles) {
    stored.grid.stride = by_role(stored.grid.stride, roles, spatial, 0);
    return stored;
  };

  const Layout input_layout = layout_of(Memory::Inp, input.shape, input.roles, 'r', 'd');
  const Layout weight_layout = layout_of(Memory::Wgt, weights.shape, weights.roles, 'c', 'd');
  const Layout output_layout =
      layout_of(Memory::Inp, product.arrange(product.result), product.result_roles, 'r', 'c');
  const Index extents =
      by_role(output_layout.extents(graph.config()), product.result_roles, spatial, 1);
  Contraction contraction{extents[kGroup], extents[kRow], extents[kColumn],
                          input_layout.extents(graph.config())[input.roles.find('d')]};
  std::ranges::copy_backward(product.axes, contraction.axes.end());
  contraction.input = in_roles(graph.place(input.tensor, input_layout), input.roles);
  contraction.weights = in_roles(graph.place(weights.tensor, weight_layout), weights.roles);
  if (type == DType::Int16) prepare_int16(graph, contraction);
  contraction.epilogue = EpilogueCompiler(graph, product, contraction).compile(epilogue, format);

  const auto [result, output] = graph.result(format.type, product.result, output_layout);
  contraction.output = in_roles(output, product.result_roles);
  graph.contract(contraction);
  return result.with_iwl(format.iwl);
}

}  // namespace vtakit::ops
