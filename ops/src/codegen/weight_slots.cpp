#include "codegen/weight_slots.hpp"

namespace vtakit::ops {

WeightSlots::WeightSlots(Emitter& emitter, Span matrix, size_t row_axis, size_t depth_axis)
    : emitter_(emitter),
      matrix_(matrix),
      row_axis_(row_axis),
      depth_axis_(depth_axis),
      slot_(matrix.count),
      staying_(matrix.count) {
  constexpr int64_t kSlotsInBuffer = 16;
  const int64_t room = emitter.hardware().depth(Memory::Wgt);
  if (matrix.count <= room) return;
  slot_ = ceil_div(room, kSlotsInBuffer);
  staying_ = room - 2 * slot_;
}

void WeightSlots::load_early() {
  if (staying_ == 0) return;
  emitter_.load(Memory::Wgt, extents_of({staying_}), {0, {1}}, {matrix_.first, {1}});
}

// A part is whole rows or a piece of one, so it has no gaps.
void WeightSlots::multiply(const Index& count, const Grid& sums, const Grid& inputs,
                           int64_t first_row) {
  const int64_t depth = count[depth_axis_];
  const Grid rows{first_row * depth, with(with({}, {row_axis_}, depth), {depth_axis_}, 1)};
  Index largest = count;
  largest[depth_axis_] = std::min(depth, slot_);
  largest[row_axis_] = slot_ / largest[depth_axis_];
  for_each_tile(count, largest, [&](const Box& part) {
    const Index weights = rows.distinct(part.count);
    const Grid own = rows.from(part.first);
    const bool stays = own.base + volume(weights) <= staying_;
    const Grid on_chip{stays ? own.base : staying_ + turns_++ % 2 * slot_, own.stride};
    emitter_.load(Memory::Wgt, weights, on_chip, own + matrix_.first);
    emitter_.gemm(part.count, sums.from(part.first), inputs.from(part.first), on_chip);
  });
}

}  // namespace vtakit::ops
