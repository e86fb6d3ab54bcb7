#pragma once

#include <array>

#include "vtakit/fuzz/random.hpp"
#include "vtakit/isa/codec.hpp"

namespace vtakit::fuzz {

/// A token queue, with the bits that give to it and take from it.
struct TokenQueue {
  Module giver;
  Slot push;
  Module taker;
  Slot pop;

  bool is_given_by(const RawInstruction& raw) const {
    return module_of(raw) == giver && push.get(raw) != 0;
  }
  bool is_taken_by(const RawInstruction& raw) const {
    return module_of(raw) == taker && pop.get(raw) != 0;
  }
};

inline constexpr std::array<TokenQueue, 4> kTokenQueues{{
    {Module::Load, kFixedSlot<Field::PushNext>, Module::Compute, kFixedSlot<Field::PopPrev>},
    {Module::Compute, kFixedSlot<Field::PushPrev>, Module::Load, kFixedSlot<Field::PopNext>},
    {Module::Compute, kFixedSlot<Field::PushNext>, Module::Store, kFixedSlot<Field::PopPrev>},
    {Module::Store, kFixedSlot<Field::PushPrev>, Module::Compute, kFixedSlot<Field::PopNext>},
}};

inline constexpr std::array kTokenSlots{kFixedSlot<Field::PopPrev>, kFixedSlot<Field::PopNext>,
                                        kFixedSlot<Field::PushPrev>, kFixedSlot<Field::PushNext>};

inline RawInstruction noise(Random& random) { return {{random.bits(), random.bits()}}; }

/// An instruction of the module that does nothing, and has no tokens.
constexpr RawInstruction no_op(Module module) {
  RawInstruction raw;
  if (module == Module::Store) kFixedSlot<Field::Opcode>.set(raw, uint32_t(Opcode::Store));
  if (module == Module::Load) kFixedSlot<Field::Memory>.set(raw, uint32_t(Memory::Inp));
  return raw;
}

}  // namespace vtakit::fuzz
