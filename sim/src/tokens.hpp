#pragma once

#include <cstdint>

#include "vtakit/isa/codec.hpp"

namespace vtakit::sim {

/// An instruction's four dependency bits, and FINISH's wait for all before it.
enum TokenBits : uint8_t {
  kPopPrev = 1,
  kPopNext = 2,
  kPushPrev = 4,
  kPushNext = 8,
  kIsFinish = 16
};

/// The bits that have a neighbour.
constexpr unsigned live_token_bits(Module module) {
  return (module != Module::Load ? kPopPrev | kPushPrev : 0) |
         (module != Module::Store ? kPopNext | kPushNext : 0);
}
constexpr uint16_t token_bits(const RawInstruction& raw, Module module) {
  return uint16_t(raw.words[0] >> kFixedSlot<Field::PopPrev>.lsb & live_token_bits(module));
}

/// The four token queues, by the module that gives or takes: 0 and 1 lie between load and compute,
/// and 2 and 3 between compute and store. A module with no such neighbour gets one not to use.
constexpr size_t queue_to_next(Module giver) { return 2 * size_t(giver) % 4; }
constexpr size_t queue_to_prev(Module giver) { return (2 * size_t(giver) + 3) % 4; }
constexpr size_t queue_from_prev(Module taker) { return (2 * size_t(taker) + 2) % 4; }
constexpr size_t queue_from_next(Module taker) { return (2 * size_t(taker) + 1) % 4; }

}  // namespace vtakit::sim
