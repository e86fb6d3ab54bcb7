#include "codegen/gather.hpp"

#include <map>

#include "codegen/plane_feeder.hpp"

namespace vtakit::ops {
namespace {

// Elements along the axis that are copied alike: element to + i x to_step of the result takes its
// lanes, or some of them, from element from + i x from_step of an operand.
struct Stripe {
  size_t operand = 0;
  Selector selector;
  int64_t to = 0;
  int64_t from = 0;
  int64_t count = 1;
  int64_t to_step = 0;
  int64_t from_step = 0;

  // Takes in one more element, if that goes on in the same steps.
  bool absorb(const Stripe& one) {
    if (one.operand != operand || one.selector != selector) return false;
    if (count == 1) {
      // Stripes that repeat an element would be short: 0, 0, 1, 1, 2, 2 is better as two of 0,
      // 1, 2.
      if (one.to == to || one.from <= from) return false;
      to_step = one.to - to;
      from_step = one.from - from;
    }
    if (one.to != to + count * to_step || one.from != from + count * from_step) return false;
    ++count;
    return true;
  }
};

// What one element of the result is made of.
std::vector<Stripe> parts_of(const Gather& gather, const Config& config, int64_t element) {
  if (!gather.is_across_lanes) {
    const auto [operand, index] = gather.picks[size_t(element)];
    return {{operand, identity_selector(config), element, index}};
  }
  const int64_t block = config.block();
  std::vector<Stripe> parts;
  for (int64_t lane = 0; lane < block && element * block + lane < std::ssize(gather.picks);
       ++lane) {
    const Pick& pick = gather.picks[size_t(element * block + lane)];
    auto part = std::ranges::find_if(parts, [&](const Stripe& other) {
      return other.operand == pick.operand && other.from == pick.index / block;
    });
    if (part == parts.end()) {
      part = parts.insert(
          part, {pick.operand, Selector(size_t(block), kNoLane), element, pick.index / block});
    }
    part->selector[size_t(lane)] = int16_t(pick.index % block);
  }
  return parts;
}

std::vector<Stripe> stripes_of(const Gather& gather, const Config& config, int64_t first,
                               int64_t count) {
  std::vector<Stripe> stripes;
  for (int64_t element = first; element < first + count; ++element) {
    for (const Stripe& part : parts_of(gather, config, element)) {
      const auto absorbs = [&](Stripe& stripe) { return stripe.absorb(part); };
      if (std::ranges::none_of(stripes, absorbs)) stripes.push_back(part);
    }
  }
  return stripes;
}

}  // namespace

void emit(Emitter& emitter, const Gather& gather) {
  const Hardware& hardware = emitter.hardware();
  const size_t axis = gather.axis;
  const FedTile tiles(hardware, gather.extents, 1, hardware.depth(Memory::Acc));
  PlaneFeeder feeder(emitter, volume(tiles.extents));
  std::map<int64_t, std::vector<Stripe>> stripes;  // By a tile's first element along the axis.
  int64_t done = 0;

  for_each_tile(gather.extents, tiles.extents, [&](const Box& tile) {
    std::vector<Stripe>& own = stripes[tile.first[axis]];
    if (own.empty())
      own = stripes_of(gather, hardware.config(), tile.first[axis], tile.count[axis]);
    for (int plane = 0; plane < gather.result.planes(); ++plane) {
      const Grid sums = Grid::row_major(tile.count, done++ % tiles.banks * volume(tiles.extents));
      emitter.reset(tile.count, sums);
      for (const Stripe& stripe : own) {
        const Grid to = sums.from(with({}, {axis}, stripe.to - tile.first[axis]));
        const Grid from = gather.operands[stripe.operand].plane(plane).from(
            with(tile.first, {axis}, stripe.from));
        feeder.add(with(tile.count, {axis}, stripe.count),
                   to.every(with(kOneElement, {axis}, stripe.to_step)),
                   from.every(with(kOneElement, {axis}, stripe.from_step)), stripe.selector);
      }
      emitter.store(tile.count, gather.result.plane(plane).from(tile.first), sums);
    }
  });
}

}  // namespace vtakit::ops
