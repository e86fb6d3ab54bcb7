#include "codegen/summation.hpp"

#include "codegen/contraction.hpp"

namespace vtakit::ops {
namespace {

// The constant in every lane, since 128 itself is no int8.
constexpr int8_t kHalfOffset = 64;

// The most that one product adds to each sum.
std::vector<int64_t> largest_terms(DType type) {
  if (type == DType::Int8) return {128 * 128};
  return {255 * 255, 2 * 128 * 255, 129 * 129};
}

// What a carry leaves in a sum: a byte, or two below the overflow sum.
int bits_kept(const Summation& summation, int sum) {
  return summation.has_overflow_sum && sum + 2 == summation.sums() ? 16 : 8;
}

LaneProgram carry_program(const Summation& summation, Target target) {
  Formula formula(target);
  Lane sum = formula.state(0);
  for (int i = 0; i + 1 < summation.sums(); ++i) {
    const Lane next = formula.state(i + 1) + (sum >> bits_kept(summation, i));
    formula.keep(i, low_bits(sum, bits_kept(summation, i)));
    sum = next;
  }
  formula.keep(summation.sums() - 1, sum);
  return {formula, summation.sums()};
}

std::vector<MicroOp> holding_still(uint32_t MicroOp::*index, std::vector<MicroOp> taps) {
  for (MicroOp& tap : taps) tap.*index = 0;
  return taps;
}

}  // namespace

Summation::Summation(DType operands, int64_t terms, int64_t padded_terms, bool may_wrap,
                     Target target)
    : type(operands) {
  const int64_t carried = planes() > 1 ? kProductsBetweenCarries + 1 : 0;
  has_overflow_sum = !may_wrap && (terms + carried) * largest_terms(type).back() > INT32_MAX;
  assigns = sums() == 1 && capabilities_of(target).has_extension;
  if (sums() > 1 && padded_terms > kProductsBetweenCarries) carry = carry_program(*this, target);
}

// All sums but the last hold only the products since the last carry.
Wide Summation::total(Formula& formula, int64_t terms) const {
  const std::vector<int64_t> largest = largest_terms(type);
  const int last = sums() - 1;
  const int64_t recent = last == 0 ? 0 : std::min(terms, kProductsBetweenCarries) + 1;
  const auto sum = [&](int index, int64_t most) { return formula.state(index, {-most, most}); };

  const int64_t all = (terms + recent) * largest.back();
  Wide whole = sum(last, has_overflow_sum ? all >> 16 : all);
  for (int i = last; i-- > 0;) {
    const int kept = bits_kept(*this, i);
    whole = (whole << kept) + sum(i, recent * largest[size_t(i)] + (kept == 16 ? 1 << 16 : 0));
  }
  return whole;
}

int64_t Summation::spare_accumulators(const Index& tile) const {
  if (planes() == 1) return 0;
  return 2 * volume(with(tile, {kColumn}, 1)) + 2 * volume(with(tile, {kRow}, 1)) +
         volume(with(tile, {kGroup, kRow, kColumn}, 1));
}

Summer::Summer(Emitter& emitter, const Summation& summation)
    : emitter_(emitter),
      summation_(summation),
      constant_input_{emitter.hardware().depth(Memory::Inp) - 1},
      constant_weight_{emitter.hardware().depth(Memory::Wgt) - 1} {
  if (!has_offsets()) return;
  for (const auto& [memory, to] :
       {std::pair(Memory::Inp, constant_input_), {Memory::Wgt, constant_weight_}}) {
    emitter.load(memory, kOneElement, to, emitter.constants().filled(memory, kHalfOffset));
  }
}

void Summer::begin_tile(std::span<const OutputBox> boxes, const Grid& order, int64_t spare) {
  boxes_ = boxes;
  products_ = 0;
  is_blank_.assign(boxes.size(), true);
  for (size_t box = 0; box < boxes.size() && !summation_.assigns; ++box) clear(box);
  if (!has_offsets()) return;

  int64_t next = spare;
  offset_sums_.clear();
  for (const OutputBox& box : boxes) {
    const auto shared_along = [&](std::initializer_list<size_t> axes) {
      const Grid grid = Grid{0, with(order.stride, axes, 0)}.compact(box.count, next);
      next += volume(with(box.count, axes, 1));
      return grid;
    };
    offset_sums_.push_back({.of_input = {shared_along({kColumn}), shared_along({kColumn})},
                            .of_weights = {shared_along({kRow}), shared_along({kRow})},
                            .of_constant = shared_along({kGroup, kRow, kColumn})});
  }
  offset_accumulators_ = {spare, next - spare};
  reset_offset_sums();
}

void Summer::clear(size_t box) {
  if (!is_blank_[box]) return;
  is_blank_[box] = false;
  for (const Grid& sum : std::span(boxes_[box].registers).first(size_t(summation_.sums()))) {
    emitter_.reset(boxes_[box].count, sum);
  }
}

// The first tap at the first depth assigns. Its other taps follow, and then the other depths.
void Summer::begin_sum(const Index& count, const Grid& sum, const Grid& input, const Grid& weights,
                       std::span<const MicroOp> taps) {
  const Index outputs = with(count, {kDepth}, 1);
  emitter_.gemm(outputs, sum, input, weights, taps.first(1), Combine::Assign);
  if (taps.size() > 1) {
    emitter_.gemm(outputs, sum, input, weights, taps.subspan(1), summation_.combine);
  }
  if (count[kDepth] > 1) {
    const Index second = with({}, {kDepth}, 1);
    emitter_.gemm(with(count, {kDepth}, count[kDepth] - 1), sum, input.from(second),
                  weights.from(second), taps, summation_.combine);
  }
}

void Summer::reset_offset_sums() {
  emitter_.reset(extents_of({offset_accumulators_.count}), {offset_accumulators_.first, {1}});
}

void Summer::make_room(int64_t products) {
  if (summation_.sums() > 1 && products_ + products > Summation::kProductsBetweenCarries) {
    for (size_t i = 0; i < boxes_.size(); ++i) {
      finish(i);
      summation_.carry.emit(emitter_, {boxes_[i].count, boxes_[i].registers});
    }
    if (has_offsets()) reset_offset_sums();
    products_ = 0;
  }
  products_ += products;
}

void Summer::multiply(size_t box, const Index& first, const Index& count, const Planes& input,
                      const Planes& weights, const std::vector<MicroOp>& taps) {
  // A few sums are reset in less time than another instruction takes.
  constexpr int64_t kFewestAssigned = 32;
  const Index outputs = with(count, {kDepth}, 1);
  const bool is_worth_assigning = volume(outputs) >= kFewestAssigned ||
                                  count[kDepth] * std::ssize(taps) == 1 ||
                                  summation_.combine == Combine::Max;
  if (is_blank_[box] && outputs == boxes_[box].count && is_worth_assigning) {
    is_blank_[box] = false;
    return begin_sum(count, boxes_[box].registers[0], input[0], weights[0], taps);
  }
  clear(box);
  for (int a = 0; a < summation_.planes(); ++a) {
    for (int b = 0; b < summation_.planes(); ++b) {
      const Grid& sum = boxes_[box].registers[size_t(a) + size_t(b)];
      emitter_.gemm(count, sum.from(first), input[a], weights[b], taps, summation_.combine);
    }
  }
  if (!has_offsets()) return;
  const OffsetSums& sums = offset_sums_[box];
  const auto input_taps = holding_still(&MicroOp::wgt, taps);
  const auto weight_taps = holding_still(&MicroOp::src, taps);
  for (int plane = 0; plane < 2; ++plane) {
    emitter_.gemm(with(count, {kColumn}, 1), sums.of_input[size_t(plane)].from(first), input[plane],
                  constant_weight_, input_taps);
    emitter_.gemm(with(count, {kRow}, 1), sums.of_weights[size_t(plane)].from(first),
                  constant_input_, weights[plane], weight_taps);
  }
  emitter_.gemm(with(count, {kGroup, kRow, kColumn}, 1), sums.of_constant.from(first),
                constant_input_, constant_weight_, holding_still(&MicroOp::src, input_taps));
}

// The constant is half the offset, so each sum with it counts twice, and its square four times.
void Summer::finish(size_t box) {
  clear(box);
  if (!has_offsets()) return;
  const auto& [first, count, registers] = boxes_[box];
  const OffsetSums& sums = offset_sums_[box];
  const Index per_row = with(count, {kColumn}, 1);
  const Index per_column = with(count, {kRow}, 1);
  constexpr Immediate kDouble{-1};
  emitter_.alu(AluOp::Shr, with(per_row, {kGroup, kRow}, 1), sums.of_constant, kDouble);
  emitter_.alu(AluOp::Add, per_column, sums.of_weights[0], sums.of_constant);
  for (size_t plane = 0; plane < 2; ++plane) {
    emitter_.alu(AluOp::Shr, per_row, sums.of_input[plane], kDouble);
    emitter_.alu(AluOp::Shr, per_column, sums.of_weights[plane], kDouble);
    emitter_.alu(AluOp::Add, count, registers[plane], sums.of_input[plane]);
    emitter_.alu(AluOp::Add, count, registers[plane], sums.of_weights[plane]);
  }
}

}  // namespace vtakit::ops
