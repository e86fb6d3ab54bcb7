#include "codegen/plane_feeder.hpp"

namespace vtakit::ops {
namespace {

// Long enough to hide an instruction's overhead, and short enough for loads to overlap early.
constexpr int64_t kLargestTile = 256;
constexpr int64_t kMostInputSlots = 4;

}  // namespace

// The selectors lie at the end of their buffer, where they disturb a product's weights least.
PlaneFeeder::PlaneFeeder(Emitter& emitter, int64_t tile_size)
    : emitter_(emitter),
      room_{.input_slots =
                std::min(emitter.hardware().depth(Memory::Inp) / tile_size, kMostInputSlots),
            .slot_size = tile_size,
            .first_weight = emitter.hardware().depth(Memory::Wgt) - 2,
            .weight_slots = 2} {}

void PlaneFeeder::add(const Index& count, const Grid& to, const Grid& from,
                      const Selector& selector, Combine combine) {
  const int64_t slot = loads_++ % room_.input_slots;
  const Grid staged = from.compact(count, room_.first_input + slot * room_.slot_size);
  emitter_.load(Memory::Inp, count, staged, from);

  const Grid matrix = emitter_.constants().selector(selector);
  if (matrix != latest_selector_) weight_slot_ = (weight_slot_ + 1) % room_.weight_slots;
  latest_selector_ = matrix;
  const Grid on_chip{room_.first_weight + weight_slot_};
  emitter_.load(Memory::Wgt, kOneElement, on_chip, matrix);
  emitter_.gemm(count, to, staged, on_chip, Emitter::kNoTaps, combine);
}

FedTile::FedTile(const Hardware& hardware, const Index& whole, int64_t registers,
                 int64_t accumulators) {
  const int64_t room = accumulators / registers;
  banks = room >= 32 ? 2 : 1;
  const int64_t input_room = hardware.depth(Memory::Inp) / kMostInputSlots;
  int64_t left = std::clamp<int64_t>(std::min(room / banks, input_room), 1, kLargestTile);
  for (size_t axis = kMaxRank; axis-- > 0; left /= extents[axis]) {
    extents[axis] = ceil_div(whole[axis], ceil_div(whole[axis], left));
  }
}

}  // namespace vtakit::ops
