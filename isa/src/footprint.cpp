#include "vtakit/isa/footprint.hpp"

#include <algorithm>
#include <bit>

namespace vtakit {
namespace {

constexpr Use kInput{Operand::Src, Memory::Inp, true, false};
constexpr Use kWeight{Operand::Wgt, Memory::Wgt, true, false};
constexpr Use kSource{Operand::Src, Memory::Acc, true, false};
constexpr Use kUpdated{Operand::Dst, Memory::Acc, true, true};
constexpr Use kCleared{Operand::Dst, Memory::Acc, false, true};

// One loop, as one operand sees it.
struct Walk {
  uint32_t count;
  uint32_t stride;
  uint32_t reach() const { return (count - 1) * stride; }
};

using Bits = std::vector<uint64_t>;

void or_shifted(Bits& bits, uint32_t shift) {
  const size_t words = shift / 64;
  const uint32_t rest = shift % 64;
  for (size_t i = bits.size(); i-- > words;) {
    const uint64_t carried = rest != 0 && i > words ? bits[i - words - 1] >> (64 - rest) : 0;
    bits[i] |= bits[i - words] << rest | carried;
  }
}

// Doubling makes the cost the logarithm of the count.
void repeat(Bits& bits, Walk walk) {
  for (uint32_t done = 1; walk.stride != 0 && done < walk.count;) {
    const uint32_t more = std::min(done, walk.count - done);
    or_shifted(bits, more * walk.stride);
    done += more;
  }
}

void append_ranges(const Bits& bits, uint32_t origin, std::vector<Range>& ranges) {
  uint64_t carried = 0;
  for (uint32_t i = 0; i < bits.size(); ++i) {
    for (uint64_t edges = bits[i] ^ (bits[i] << 1 | carried); edges != 0; edges &= edges - 1) {
      const auto bit = uint32_t(std::countr_zero(edges));
      const uint32_t index = origin + 64 * i + bit;
      if ((bits[i] >> bit & 1) != 0) {
        ranges.push_back({index, 0});
      } else {
        ranges.back().count = index - ranges.back().first;
      }
    }
    carried = bits[i] >> 63;
  }
}

}  // namespace

std::span<const Use> uses(const Gemm& gemm) {
  static constexpr std::array kMultiply{kInput, kWeight, kUpdated};
  static constexpr std::array kAssign{kInput, kWeight, kCleared};
  if (gemm.reset) return {&kCleared, 1};
  return gemm.combine == Combine::Assign ? kAssign : kMultiply;
}

std::span<const Use> uses(const Alu& alu) {
  static constexpr std::array kBinary{kSource, kUpdated};
  return std::span(kBinary).subspan(alu.use_imm ? 1 : 0);
}

uint64_t highest_index(const LoopNest& nest, std::span<const MicroOp> uops, Operand operand) {
  uint32_t highest = 0;
  for (const MicroOp& uop : uops) highest = std::max(highest, pick(uop, operand));
  return highest + uint64_t{nest.outer.count - 1} * pick(nest.outer, operand) +
         uint64_t{nest.inner.count - 1} * pick(nest.inner, operand);
}

void footprint(const LoopNest& nest, std::span<const MicroOp> uops, Operand operand,
               std::vector<Range>& ranges) {
  ranges.clear();
  Walk fine{nest.inner.count, pick(nest.inner, operand)};
  Walk coarse{nest.outer.count, pick(nest.outer, operand)};
  if (fine.reach() > coarse.reach()) std::swap(fine, coarse);
  const uint32_t reach = fine.reach() + coarse.reach();

  const bool gapless = (fine.reach() == 0 || fine.stride == 1) &&
                       (coarse.reach() == 0 || coarse.stride <= fine.reach() + 1);
  if (uops.size() == 1 && gapless) return ranges.push_back({pick(uops[0], operand), reach + 1});

  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (const MicroOp& uop : uops) {
    lowest = std::min(lowest, pick(uop, operand));
    highest = std::max(highest, pick(uop, operand));
  }
  Bits bits((highest - lowest + reach + 1) / 64 + 1);  // A zero bit ends the last range.
  for (const MicroOp& uop : uops) {
    const uint32_t bit = pick(uop, operand) - lowest;
    bits[bit / 64] |= uint64_t{1} << (bit % 64);
  }
  repeat(bits, fine);
  repeat(bits, coarse);
  append_ranges(bits, lowest, ranges);
}

}  // namespace vtakit
