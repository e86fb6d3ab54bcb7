#include "arithmetic/lane.hpp"

#include <algorithm>
#include <bit>

#include "codegen/layout.hpp"
#include "vtakit/isa/portability.hpp"

namespace vtakit::ops {
namespace {

int64_t unwrapped(AluOp op, int64_t a, int64_t b) {
  switch (op) {
    case AluOp::Min: return std::min(a, b);
    case AluOp::Max: return std::max(a, b);
    case AluOp::Add: return a + b;
    case AluOp::Mul: return a * b;
    default: return b >= 0 ? a >> std::min<int64_t>(b, 31) : a << std::min<int64_t>(-b, 32);
  }
}

// Every operation is monotone in each operand, so its extremes lie at the corners.
Interval bounds(AluOp op, Interval a, Interval b) {
  const auto [lo, hi] = std::minmax({unwrapped(op, a.lo, b.lo), unwrapped(op, a.lo, b.hi),
                                     unwrapped(op, a.hi, b.lo), unwrapped(op, a.hi, b.hi)});
  if (lo == hi) return {int32_t(lo), int32_t(lo)};
  return Interval{}.contains({lo, hi}) ? Interval{lo, hi} : Interval{};
}

bool leaves_unchanged(AluOp op, Interval value, Interval operand) {
  switch (op) {
    case AluOp::Min: return value.hi <= operand.lo;
    case AluOp::Max: return value.lo >= operand.hi;
    case AluOp::Mul: return operand.lo == 1 && operand.hi == 1;
    default: return operand.lo == 0 && operand.hi == 0;
  }
}

}  // namespace

Lane Lane::within(Interval known) const {
  if (!Interval{}.contains(known)) return *this;
  Lane bounded = *this;
  bounded.range_ = {std::max(range_.lo, known.lo), std::min(range_.hi, known.hi)};
  return bounded;
}

Formula::Argument Formula::argument(const Lane& lane) {
  return {lane.is_constant() ? std::nullopt : std::optional(lane.node_), lane.range_};
}

Lane Formula::lane(const Argument& argument) {
  Lane value;
  value.formula_ = argument.node ? this : nullptr;
  value.node_ = argument.node.value_or(0);
  value.range_ = argument.range;
  return value;
}

Lane Formula::add(const Node& node, Interval range) {
  if (range.lo == range.hi) return int32_t(range.lo);
  nodes_.push_back(node);
  return lane({nodes_.size() - 1, Interval{}.contains(range) ? range : Interval{}});
}

Lane Formula::state(int index, Interval range) {
  return add({.kind = Node::State, .index = index}, range);
}

Lane Formula::word(int operand, Interval range) {
  return add({.kind = Node::Word, .index = operand}, range);
}

Lane Formula::tap(int64_t taps) { return add({Node::Tap}, {0, taps - 1}); }

Lane Formula::load(int operand, DType type) {
  return load_planes(operand, type, 0, std::min(size_of(type), 4)).within(Interval::of(type));
}

Lane Formula::load_planes(int operand, DType type, int first, int count) {
  const size_t begin = size();
  Lane value;
  for (int plane = first + count; plane-- > first;) {
    value = value << 8;
    value = add({.kind = Node::AddPlane, .a = argument(value), .index = operand, .plane = plane});
    value = value + plane_offset(type, plane);
  }
  loads_.push_back({operand, begin, size()});
  return value;
}

Lane Formula::load_byte(int operand, DType type) {
  return load(operand, type) - plane_offset(type, 0);
}

void Formula::keep(int index, const Lane& value) {
  add({.kind = Node::Keep, .a = argument(value), .index = index});
}

void Formula::store(int output, DType type, Lane value, int first) {
  last_store_ = {size(), argument(value)};
  for (int plane = first; plane < std::min(size_of(type), first + 4); ++plane) {
    value = value + plane_offset(type, plane);
    add({.kind = Node::Store, .a = argument(value), .index = output, .plane = plane});
    value = (value - plane_offset(type, plane)) >> 8;
  }
}

void Formula::store_unrounded(const Lane& value, const std::optional<Lane>& addend) {
  last_store_ = {size(), argument(value)};
  add({addend ? Node::StoreSum : Node::Store, argument(value), argument(addend.value_or(0))});
}

Lane Formula::take_back_store(DType type) {
  nodes_.resize(last_store_.begin);
  const Lane value = lane(last_store_.value);
  return type == DType::UInt8 ? low_bits(value, 8) : sign_extend(value, 8 * size_of(type));
}

void Formula::append(const Formula& next, const std::function<Lane(int index)>& operand) {
  std::vector<Lane> lanes(next.size());
  const auto here = [&](const Argument& there) {
    return there.node ? lanes[*there.node].within(there.range) : lane(there);
  };
  auto load = next.loads_.begin();
  for (size_t at = 0; at < next.size(); ++at) {
    const Node& node = next.nodes_[at];
    if (at == next.last_store_.begin)
      last_store_ = {size(), argument(here(next.last_store_.value))};
    if (load != next.loads_.end() && at == load->begin) {
      at = load->end - 1;
      lanes[at] = operand(load++->operand);
    } else if (node.kind == Node::Alu) {
      lanes[at] = apply(node.op, here(node.a), here(node.b));
    } else {
      add({.kind = node.kind,
           .a = argument(here(node.a)),
           .b = argument(here(node.b)),
           .index = node.index,
           .plane = node.plane});
    }
  }
}

bool Formula::shifts_by_lane() const {
  return std::ranges::any_of(nodes_,
                             [](const Node& node) { return node.op == AluOp::Shr && node.b.node; });
}

void Formula::evaluate(
    const std::function<int8_t(int operand, int plane)>& read,
    const std::function<void(int plane, int32_t value, int32_t addend)>& write) const {
  std::vector<int32_t> values(size());
  const auto value_of = [&](const Argument& lane) {
    return lane.node ? values[*lane.node] : int32_t(lane.range.lo);
  };
  for (size_t at = 0; at < size(); ++at) {
    const auto& [kind, a, b, op, index, plane] = nodes_[at];
    if (kind == Node::AddPlane) {
      values[at] = int32_t(int64_t{value_of(a)} + read(index, plane));
    } else if (kind == Node::Alu) {
      values[at] = int32_t(unwrapped(op, value_of(a), value_of(b)));
    } else {
      write(plane, value_of(a), value_of(b));
    }
  }
}

Lane Formula::apply(AluOp op, const Lane& a, const Lane& b) {
  const bool commutes = op != AluOp::Shr;
  const Interval range = bounds(op, a.range(), b.range());
  if (range.lo == range.hi) return int32_t(range.lo);
  if (leaves_unchanged(op, a.range(), b.range())) return a;
  if (commutes && leaves_unchanged(op, b.range(), a.range())) return b;
  if (commutes && a.is_constant()) return apply(op, b, a);
  if (op == AluOp::Mul && b.is_constant() && std::has_single_bit(uint32_t(b.range().lo))) {
    return a << std::countr_zero(uint32_t(b.range().lo));
  }
  return (a.is_constant() ? b : a).formula_->add({Node::Alu, argument(a), argument(b), op}, range);
}

Lane Formula::shift(Lane value, Lane amount) {
  if (amount.is_constant()) return apply(AluOp::Shr, value, clamp(amount, -32, 31));
  const auto allowed = capabilities_of(amount.formula_->target_).shifts_by_lane;
  const Interval range = bounds(AluOp::Shr, value.range(), amount.range());
  if (amount.range().lo < allowed.lowest) {
    const auto most = int32_t(-amount.range().lo);  // No recipe shifts left by more than 30.
    value = value * ((1 << most) >> (min(amount, 0) + most));
    amount = max(amount, 0);
  }
  for (; amount.range().hi > allowed.highest; amount = max(amount - allowed.highest, 0)) {
    amount = min(amount, 31);
    value = apply(AluOp::Shr, value, min(amount, allowed.highest));
  }
  return apply(AluOp::Shr, value, amount).within(range);
}

Lane sign_extend(const Lane& x, int bits) {
  const int64_t half = int64_t{1} << (bits - 1);
  return Interval{-half, half - 1}.contains(x.range()) ? x : x << (32 - bits) >> (32 - bits);
}

Lane low_bits(const Lane& x, int bits) {
  const int32_t half = 1 << (bits - 1);
  if (Interval{0, 2 * int64_t{half} - 1}.contains(x.range())) return x;
  return sign_extend(x - half, bits) + half;
}

}  // namespace vtakit::ops
