#pragma once

#include "codegen/emitter.hpp"

namespace vtakit::ops {

/// Adds planes from DRAM to the accumulators, through GEMM with a Selector. Unlike a LOAD of
/// accumulators, that works on every target, overlaps the arithmetic, and can move values across
/// lanes.
class PlaneFeeder {
 public:
  /// The parts of the buffers that it may use.
  struct Room {
    int64_t first_input = 0;
    int64_t input_slots = 1;
    int64_t slot_size = 1;
    int64_t first_weight = 0;
    int64_t weight_slots = 1;  ///< One or two.
  };

  PlaneFeeder(Emitter& emitter, const Room& room) : emitter_(emitter), room_(room) {}
  /// For work that has the buffers to itself, in tiles of at most `tile_size` elements.
  PlaneFeeder(Emitter& emitter, int64_t tile_size);

  void add(const Index& count, const Grid& to, const Grid& from, const Selector& selector,
           Combine combine = Combine::Add);

 private:
  Emitter& emitter_;
  Room room_;
  int64_t loads_ = 0;
  Grid latest_selector_{-1};
  int64_t weight_slot_ = 0;
};

/// The tile for such work, when each of its elements takes `registers` of the first `accumulators`.
struct FedTile {
  FedTile(const Hardware& hardware, const Index& whole, int64_t registers, int64_t accumulators);

  Index extents{};
  /// Two banks of registers let one tile be stored while the next is computed.
  int64_t banks = 1;
};

}  // namespace vtakit::ops
