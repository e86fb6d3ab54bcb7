// What a Graph knows of its tensors' values, and what it does with that knowledge.

#include <cmath>

#include "graph/graph.hpp"

namespace vtakit::ops {
namespace {

// value / 2^amount, for an amount of either sign whose result fits.
int64_t shifted(int64_t value, int amount, Rounding rounding) {
  if (amount <= 0) return value << std::min(-amount, 63);
  const int64_t halves = value >> std::min(amount - 1, 63);
  if (rounding == Rounding::Nearest) return (halves >> 1) + (halves & 1);
  const bool is_exact = amount > 63 ? value == 0 : (halves >> 1) << amount == value;
  return (halves >> 1) + (rounding == Rounding::Up && !is_exact ? 1 : 0);
}

// With the fewest integer bits that hold the values.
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

}  // namespace

size_t Graph::origin_of(const Tensor& tensor) const {
  const size_t index = index_of(tensor);
  return values_[index].moved_from.value_or(index);
}

Interval Graph::bounds(const Tensor& tensor) const {
  const Value& origin = values_[origin_of(tensor)];
  const Interval known = origin.bounds.value_or(Interval::of(origin.type));
  if (!values_[index_of(tensor)].moved_from) return known;
  return {std::min<int64_t>(known.lo, 0), std::max<int64_t>(known.hi, 0)};
}

Range Graph::range(const Tensor& tensor) const {
  Range mantissas = Range::of(bounds(tensor));
  if (const double typical = values_[origin_of(tensor)].typical; typical != 0) {
    mantissas.typical = typical;
  } else if (!tensor.iwl()) {
    // A word length is chosen to suit the data, but plain integers may be small in any type.
    mantissas.typical = std::min(mantissas.typical, 1.0);
  }
  return mantissas.scaled(-tensor.fraction_bits());
}

void Graph::describe(const Tensor& result, const Range& range, std::optional<Narrowing> on_read) {
  Value& value = values_[index_of(result)];
  value.bounds = range.mantissas(value.type, result.fraction_bits());
  value.typical = std::ldexp(range.typical, result.fraction_bits());
  value.on_read = on_read;
}

Interval Graph::extremes_of(const Value& value) const {
  if (value.borrowed) return extremes(*value.borrowed);
  return value.plain ? extremes(*value.plain) : extremes(fetch(value, value.shape));
}

void Graph::set_bounds(Value& value, Interval bounds) {
  on_failure([&value, before = value.bounds, typical = value.typical] {
    value.bounds = before;
    value.typical = typical;
  });
  value.bounds = bounds;
}

void Graph::look_at(const Tensor& tensor) {
  Value& value = values_[origin_of(tensor)];
  if (!value.is_constant || value.typical != 0) return;
  set_bounds(value, extremes_of(value));
  value.typical = Range::of(*value.bounds).typical;
}

void Graph::assume(const Tensor& tensor, Interval likely) {
  Value& value = values_[origin_of(tensor)];
  if (value.source != Value::User || value.bounds || likely.contains(Interval::of(value.type)))
    return;
  if (value.version == 0 || likely.contains(extremes_of(value))) set_bounds(value, likely);
}

void Graph::check_after_run(const Tensor& tensor, std::function<void(const Array&)> check) {
  checks_.push_back({index_of(tensor), std::move(check)});
  on_failure([this] { checks_.pop_back(); });
}

FixedArray Graph::read_fixed(const Tensor& tensor) const {
  const std::optional<Narrowing>& how = values_[index_of(tensor)].on_read;
  if (!how) return {read(tensor), tensor.iwl()};
  return narrowed(read(tensor), tensor.fraction_bits(), *how);
}

}  // namespace vtakit::ops
