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

// Goes through the result's elements along the axis, once.
class StripeFinder {
 public:
  StripeFinder(const Gather& gather, const Config& config)
      : left_(gather.picks),
        block_(config.block()),
        lanes_(gather.is_across_lanes ? block_ : 1),
        identity_(identity_selector(config)) {}

  // Those of the next `count` elements.
  std::vector<Stripe> next(int64_t count) {
    std::vector<Stripe> stripes;
    for (; count > 0; --count, ++element_) {
      for (const Stripe& part : parts()) {
        const auto absorbs = [&](Stripe& stripe) { return stripe.absorb(part); };
        if (std::ranges::none_of(stripes, absorbs)) stripes.push_back(part);
      }
    }
    return stripes;
  }

 private:
  // What the current element is made of.
  std::vector<Stripe> parts() {
    std::vector<Stripe> found;
    for (int64_t lane = 0; lane < lanes_ && !left_.empty(); ++lane) {
      const size_t operand = left_[0].operand;
      const int64_t index = left_[0].first + taken_ * left_[0].step;
      if (++taken_ == left_[0].count) {
        left_ = left_.subspan(1);
        taken_ = 0;
      }
      if (lanes_ == 1) return {{operand, identity_, element_, index}};
      auto part = std::ranges::find_if(found, [&](const Stripe& other) {
        return other.operand == operand && other.from == index / block_;
      });
      if (part == found.end()) {
        part = found.insert(part,
                            {operand, Selector(size_t(block_), kNoLane), element_, index / block_});
      }
      part->selector[size_t(lane)] = int16_t(index % block_);
    }
    return found;
  }

  std::span<const Picks> left_;
  int64_t taken_ = 0;  // Of the first of those.
  int64_t element_ = 0;
  int64_t block_;
  int64_t lanes_;  // Indices in one element.
  Selector identity_;
};

}  // namespace

void emit(Emitter& emitter, const Gather& gather) {
  const Hardware& hardware = emitter.hardware();
  const size_t axis = gather.axis;
  const FedTile tiles(hardware, gather.extents, 1, hardware.depth(Memory::Acc));
  PlaneFeeder feeder(emitter, volume(tiles.extents));
  std::map<int64_t, std::vector<Stripe>> stripes;  // By a tile's first element along the axis.
  StripeFinder finder(gather, hardware.config());
  int64_t done = 0;

  for_each_tile(gather.extents, tiles.extents, [&](const Box& tile) {
    std::vector<Stripe>& own = stripes[tile.first[axis]];
    if (own.empty()) own = finder.next(tile.count[axis]);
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
