#include "graph/knowledge.hpp"

#include <cmath>

#include "graph/graph.hpp"
#include "refuse.hpp"
#include "run/rearrange.hpp"

namespace vtakit::ops {
namespace {

// value / 2^amount, for an amount of either sign whose result fits.
int64_t shifted(int64_t value, int amount, Rounding rounding) {
  if (amount <= 0) return value << std::min(-amount, 63);
  const int64_t halves = value >> std::min(amount - 1, 63);
  if (rounding == Rounding::Nearest) return (halves >> 1) + (halves & 1);
  if (rounding == Rounding::HalfEven) {
    const bool is_half = amount <= 64 && halves << (amount - 1) == value;
    return (halves >> 1) + (halves & 1 & (is_half ? halves >> 1 : 1));
  }
  const bool is_exact = amount > 63 ? value == 0 : (halves >> 1) << amount == value;
  return (halves >> 1) + (rounding == Rounding::Up && !is_exact ? 1 : 0);
}

}  // namespace

FixedArray narrowed(const Array& wide, int fraction, const Narrowing& how) {
  const Interval seen = extremes(wide);
  int iwl = std::clamp(Range::of(seen, fraction).whole_bits(), -kMaxIwl, kMaxIwl);
  const auto amount = [&] { return fraction + iwl - value_bits(how.type); };
  if (iwl < kMaxIwl && shifted(seen.hi, amount(), how.rounding) > highest(how.type)) ++iwl;

  FixedArray result{Array(how.type, wide.shape()), iwl};
  std::byte* next = result.mantissas.bytes().data();
  with_type(wide.type(), [&, by = amount(), bytes = size_of(how.type)]<class T>(T) {
    for (const T value : wide.values<T>()) {
      const int64_t mantissa = std::clamp(shifted(int64_t(value), by, how.rounding),
                                          lowest(how.type), highest(how.type));
      next = std::copy_n(reinterpret_cast<const std::byte*>(&mantissa), bytes, next);
    }
  });
  return result;
}

ValueId Graph::origin_of(const Tensor& tensor) const {
  return value_of(tensor).known.moved_from.value_or(id_of(tensor));
}

Knowledge& Graph::revise(ValueId id) {
  if (attempts_ != 0) revised_.emplace_back(id, values[id].known);
  return values[id].known;
}

Interval Graph::bounds(const Tensor& tensor) const {
  const Value& origin = values[origin_of(tensor)];
  const Interval own = origin.known.bounds.value_or(Interval::of(origin.type));
  if (!value_of(tensor).known.moved_from) return own;
  return {std::min<int64_t>(own.lo, 0), std::max<int64_t>(own.hi, 0)};
}

Range Graph::range(const Tensor& tensor) const {
  Range mantissas = Range::of(bounds(tensor));
  if (const double typical = values[origin_of(tensor)].known.typical; typical != 0) {
    mantissas.typical = typical;
  } else if (!tensor.iwl()) {
    // A word length is chosen to suit the data, but plain integers may be small in any type.
    mantissas.typical = std::min(mantissas.typical, 1.0);
  }
  return mantissas.scaled(-tensor.fraction_bits());
}

void Graph::describe(const Tensor& result, const Range& range, std::optional<Narrowing> on_read) {
  Value& value = values[id_of(result)];
  value.known.bounds = range.mantissas(value.type, result.fraction_bits());
  value.known.typical = std::ldexp(range.typical, result.fraction_bits());
  value.known.on_read = on_read;
}

void Graph::bound_by_values(const Tensor& tensor) {
  const ValueId id = origin_of(tensor);
  const std::optional<ConstantData>& constant = values[id].constant;
  if (!constant || values[id].known.is_seen) return;
  const Interval seen = extremes(constant->view);
  Knowledge& known = revise(id);
  known.is_seen = true;
  known.bounds = seen;
  known.typical = Range::of(seen).typical;
}

void Graph::assume(const Tensor& tensor, Interval likely) {
  const ValueId id = origin_of(tensor);
  const Value& value = values[id];
  if (value.source != Source::User || value.known.bounds) return;
  if (likely.contains(Interval::of(value.type))) return;
  const Interval seen =
      value.constant ? extremes(value.constant->view) : value.known.written.value_or(likely);
  if (likely.contains(seen)) revise(id).bounds = likely;
}

std::optional<Array> Graph::constant_values(const Tensor& tensor) const {
  if (!values[origin_of(tensor)].constant) return std::nullopt;
  return evaluate(id_of(tensor)).reshaped(tensor.shape());
}

// A constant, or what the host makes of one.
Array Graph::evaluate(ValueId id) const {
  if (const std::optional<ConstantData>& constant = values[id].constant)
    return Array(constant->view);
  const auto maker = std::find_if(nodes.rbegin(), nodes.rend(), [&](const Node& node) {
    return !node.outputs.empty() && node.outputs[0].value == id;
  });
  const auto& how = std::get<Rearrangement>(maker->op);
  const Array source = framed(evaluate(maker->inputs[0].value).reshaped(how.seen), how);
  return quantize(picked(source, how), values[id].type, 1);
}

void Graph::accept(const Tensor& input, const View& given) {
  Value& value = values[id_of(input)];
  if (value.source != Source::User)
    refuse("only an input can be written, not an operator's result");
  if (given.type != input.type() || given.shape != input.shape()) {
    refuse("the input is {} {}, but the values are {} {}", name(input.type()),
           to_string(input.shape()), name(given.type), to_string(given.shape));
  }
  if (value.known.is_frozen) {
    refuse("the chain has worked out other constants from this one; make it with input()");
  }
  if (const std::optional<Interval> bounds = value.known.bounds;
      bounds || size_of(value.type) > 2) {
    const Interval seen = extremes(given);
    if (bounds && !bounds->contains(seen)) {
      refuse(
          "the values run from {} to {}, but the chain was built for {} to {}; "
          "make this tensor with input(), and give it wider bounds",
          seen.lo, seen.hi, bounds->lo, bounds->hi);
    }
    value.known.written = seen;
  }
  if (!value.constant) return;
  const auto owner = std::make_shared<const Array>(given);
  value.constant = {*owner, owner};
}

}  // namespace vtakit::ops
