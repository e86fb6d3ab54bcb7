#include "operators/product.hpp"

#include "operators/epilogue.hpp"
#include "refuse.hpp"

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

// Places a bias, an offset or numbers for each channel, as int32 words beside the sums.
class WordReader {
 public:
  WordReader(const Product& product, Contraction& contraction, Formula& formula)
      : graph_(Graph::of(product.input.tensor)),
        product_(product),
        contraction_(contraction),
        formula_(formula) {}

  Wide operator()(std::string_view what, const Tensor& given) const {
    const Tensor values = as_result_rank(what, given);
    const std::string_view roles = product_.result_roles;
    Stored stored = graph_.place(
        values, layout_of(Memory::Acc, product_.arrange(values.shape()), roles, 'r', 'c'));
    stored.grid.stride = by_role(stored.grid.stride, roles, product_.axes.size(), 0);
    stored.type = DType::Int32;
    const auto word = [&](int plane, Interval range) {
      contraction_.words.push_back(stored);
      contraction_.words.back().grid = stored.plane(plane);
      return formula_.word(int(contraction_.words.size()) - 1, range);
    };

    Interval range = graph_.bounds(values);
    // Spare lanes hold 0, which matters where not every shift is allowed. And the device, not the
    // analysis of bounds, is to add a bias that happens to be the same everywhere.
    if (graph_.hardware().target != Target::Vtakit || range.lo == range.hi) {
      range = {std::min<int64_t>(range.lo, 0), std::max<int64_t>(range.hi, range.lo == 0 ? 1 : 0)};
    }
    if (Interval{}.contains(range)) return word(0, range);
    const Lane low = word(0, {});  // As it is signed, its top bit takes 2^32 off.
    return (((Wide(word(1, {})) - (low >> 31)) << 32) + low).within(Range::of(range));
  }

 private:
  static bool broadcasts(const Shape& from, const Shape& to) {
    return std::ranges::equal(from, to, [](int64_t a, int64_t b) { return a == 1 || a == b; });
  }

  // A vector with a value for each channel lies along them. Anything else follows NumPy.
  Tensor as_result_rank(std::string_view what, const Tensor& values) const {
    const Shape& result = product_.result;
    Shape shape = values.shape();
    if (shape == Shape{result[product_.channel_axis]})
      shape.resize(result.size() - product_.channel_axis, 1);
    while (shape.size() > result.size() && shape[0] == 1) shape.erase(shape.begin());
    if (shape.size() < result.size()) shape.insert(shape.begin(), result.size() - shape.size(), 1);
    if (!broadcasts(shape, result)) {
      refuse("{} is {}, which does not broadcast to the result's {}", what,
             to_string(values.shape()), to_string(result));
    }
    const Tensor aligned = Graph::reshaped(values, shape);
    if (broadcasts(product_.arrange(shape), product_.arrange(result))) return aligned;
    // It repeats along only some of the axes that the product takes as one.
    return graph_.on_host(aligned, result, [result](View view) {
      for (size_t axis = 0; axis < result.size(); ++axis) {
        if (view.shape[axis] == 1) view.strides[axis] = 0;
      }
      view.shape = result;
      return Array(view);
    });
  }

  Graph& graph_;
  const Product& product_;
  Contraction& contraction_;
  Formula& formula_;
};

// The most that one product adds to each sum. See Contraction.
std::vector<int64_t> largest_terms(DType type) {
  if (type == DType::Int8) return {128 * 128};
  return {255 * 255, 2 * 128 * 255, 129 * 129};
}

// What a carry leaves in a sum: a byte, or two below the overflow sum.
int bits_kept(const Contraction& contraction, int sum) {
  return contraction.has_overflow_sum && sum + 2 == contraction.sums() ? 16 : 8;
}

// The sums as one number. All but the last hold only the products since the last carry.
Wide total_of_sums(Formula& formula, const Contraction& contraction, int64_t terms) {
  const std::vector<int64_t> largest = largest_terms(contraction.input.type);
  const int last = contraction.sums() - 1;
  const int64_t recent = last == 0 ? 0 : std::min(terms, Contraction::kProductsBetweenCarries) + 1;
  const auto sum = [&](int index, int64_t most) { return formula.state(index, {-most, most}); };

  const int64_t all = (terms + recent) * largest.back();
  Wide total = sum(last, contraction.has_overflow_sum ? all >> 16 : all);
  for (int i = last; i-- > 0;) {
    const int kept = bits_kept(contraction, i);
    total = (total << kept) + sum(i, recent * largest[size_t(i)] + (kept == 16 ? 1 << 16 : 0));
  }
  return total;
}

LaneProgram carry_program(const Contraction& contraction, Target target) {
  Formula formula(target);
  Lane sum = formula.state(0);
  for (int i = 0; i + 1 < contraction.sums(); ++i) {
    const Lane next = formula.state(i + 1) + (sum >> bits_kept(contraction, i));
    formula.keep(i, low_bits(sum, bits_kept(contraction, i)));
    sum = next;
  }
  formula.keep(contraction.sums() - 1, sum);
  return {formula, contraction.sums()};
}

// Gives long sums the room that they need. GEMX's wrap, by its definition.
void prepare_carries(const Hardware& hardware, Contraction& contraction, int64_t terms,
                     bool wraps) {
  const int64_t carried = contraction.planes() > 1 ? Contraction::kProductsBetweenCarries + 1 : 0;
  contraction.has_overflow_sum =
      !wraps && (terms + carried) * largest_terms(contraction.input.type).back() > INT32_MAX;
  const int64_t products =
      volume(contraction.reduction_extents()) * contraction.products_per_tap(hardware.config());
  if (contraction.sums() > 1 && products > Contraction::kProductsBetweenCarries) {
    contraction.carry = carry_program(contraction, hardware.target);
  }
}

// Two int8 tensors multiply as they are. Anything else does as int16, if its values allow.
DType product_type(const Tensor& input, const Tensor& weights) {
  if (input.type() == DType::Int8 && weights.type() == DType::Int8) return DType::Int8;
  Graph& graph = Graph::of(input);
  for (const auto& [tensor, which] : {std::pair{&input, "first"}, {&weights, "second"}}) {
    if (size_of(tensor->type()) > 2) graph.look_at(*tensor);
    if (Interval::of(DType::Int16).contains(graph.bounds(*tensor))) continue;
    refuse(
        "a product takes values of at most 16 bits, but its {} operand is {}; cast it, or name the "
        "dtype{} of the operator that made it",
        which, name(tensor->type()), tensor->iwl() ? " and iwl" : "");
  }
  return DType::Int16;
}

void prepare_int16(Graph& graph, Contraction& contraction) {
  const Config& config = graph.config();
  for (const Memory memory : {Memory::Inp, Memory::Wgt}) {
    const Shape shape{config.element_bytes(memory) / config.block(), config.block()};
    const View halves(&Contraction::kHalfOffset, DType::Int8, shape, {0, 0});
    contraction.constants.push_back(graph.place(graph.constant(halves), {memory, shape, {0, 1}}));
  }
}

}  // namespace

Tensor add_product(const Product& product, const Epilogue& epilogue) {
  const auto& [input, weights] = std::tie(product.input, product.weights);
  const Graph::Attempt attempt(input.tensor);
  const DType type = product_type(input.tensor, weights.tensor);
  count_values(product.result);
  Graph& graph = Graph::of(input.tensor);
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
  contraction.input =
      in_roles(graph.place(graph.converted(input.tensor, type), input_layout), input.roles);
  contraction.weights =
      in_roles(graph.place(graph.converted(weights.tensor, type), weight_layout), weights.roles);
  if (type == DType::Int16) prepare_int16(graph, contraction);
  prepare_carries(graph.hardware(), contraction, product.terms, epilogue.as_gemx);

  Formula formula(graph.hardware().target);
  const auto [format, mantissa] =
      finish_sums({.input = input.tensor,
                   .weights = weights.tensor,
                   .terms = product.terms,
                   .type = type,
                   .channels = product.result[product.channel_axis],
                   .mantissa = total_of_sums(formula, contraction, product.terms),
                   .read = WordReader(product, contraction, formula)},
                  epilogue);
  store(formula, 0, format.type, mantissa);
  contraction.epilogue = {formula, contraction.sums()};

  const auto [result, output] = graph.result(format.type, product.result, output_layout);
  contraction.output = in_roles(output, product.result_roles);
  graph.contract(contraction);
  return format.label(result);
}

}  // namespace vtakit::ops
