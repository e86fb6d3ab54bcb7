// STORE writes only elements of inputs. One of weights or of words is several of those in a row,
// its *parts*, so here every grid counts in inputs, and has a last axis for the parts.

#include "codegen/repack.hpp"

#include "codegen/plane_feeder.hpp"

namespace vtakit::ops {
namespace {

constexpr size_t kPartAxis = kMaxRank - 1;

// A grid of larger elements, as one of their parts.
Grid in_parts(const Grid& grid, int64_t parts) {
  Index each;
  each.fill(parts);
  return {grid.base * parts, with(grid.every(each).stride, {kPartAxis}, 1)};
}

// Index p x parts + i along an axis becomes p along it, and i along the parts.
Grid cut_into_parts(Grid grid, size_t axis, int64_t parts) {
  grid.stride[kPartAxis] = grid.stride[axis];
  grid.stride[axis] *= parts;
  return grid;
}

// The boxes that such a cut makes of `extents`: whole elements, and a last one with fewer parts.
std::vector<Box> boxes_of_parts(const Index& extents, size_t axis, int64_t parts) {
  std::vector<Box> boxes;
  const int64_t whole = extents[axis] / parts;
  if (whole != 0) boxes.push_back({{}, with(with(extents, {axis}, whole), {kPartAxis}, parts)});
  if (const int64_t rest = extents[axis] % parts; rest != 0) {
    boxes.push_back({with({}, {axis}, whole), with(with(extents, {axis}, 1), {kPartAxis}, rest)});
  }
  return boxes;
}

class Repacker {
 public:
  Repacker(Emitter& emitter, const Repack& repack)
      : emitter_(emitter),
        hardware_(emitter.hardware()),
        config_(hardware_.config()),
        block_(config_.block()),
        from_(repack.from),
        to_(repack.to) {}

  void permute(const std::vector<size_t>& order) {
    for (int plane = 0; plane < to_.stored.planes(); ++plane) {
      Grid source{from_.stored.plane(plane).base};
      for (size_t i = 0; i < order.size(); ++i)
        source.stride[i] = from_.stored.grid.stride[order[i]];
      copy({{}, element_extents(to_.layout, config_)}, to_.stored.plane(plane),
           {{source, identity_selector(config_)}});
    }
  }

  // A product's input has anything in its spare lanes, so the weights that meet those must be 0.
  void write_weights() {
    const size_t row = to_.layout.blocking.row.value_or(0);
    const size_t column = to_.layout.blocking.column.value_or(0);
    const int64_t parts = block_ / config_.batch();
    const int64_t whole = to_.layout.shape[column] / block_;
    const int64_t rest = to_.layout.shape[column] % block_;
    Selector used = identity_selector(config_);
    Selector spare = used;
    std::fill(used.begin() + rest, used.end(), kNoLane);
    std::fill(spare.begin(), spare.begin() + rest, kNoLane);

    for (int plane = 0; plane < to_.stored.planes(); ++plane) {
      const Grid source = cut_into_parts(from_.stored.plane(plane), row, parts);
      const Grid target = in_parts(to_.stored.plane(plane), parts);
      for (const Box& box : boxes_of_parts(element_extents(from_.layout, config_), row, parts)) {
        if (whole != 0) {
          copy({box.first, with(box.count, {column}, whole)}, target,
               {{source, identity_selector(config_)}});
        }
        if (rest == 0) continue;
        std::vector<Feed> feeds{{source, used}};
        if (plane_offset(to_.stored.type, plane) != 0) feeds.push_back(plane_offsets(spare));
        copy({with(box.first, {column}, whole), with(box.count, {column}, 1)}, target, feeds);
      }
    }
    emitter_.forget_weights();
  }

  // GEMM gives inputs x transpose(weights), so the identity matrix as its inputs transposes.
  void transpose() {
    const size_t row = to_.layout.blocking.row.value_or(0);
    const int64_t parts = block_ / config_.batch();
    const Grid identity{0, with({}, {kPartAxis}, 1)};
    emitter_.load(Memory::Inp, with(kOneElement, {kPartAxis}, parts), identity,
                  in_parts(emitter_.constants().selector(identity_selector(config_)), parts));

    for (const Box& box : boxes_of_parts(element_extents(to_.layout, config_), row, parts)) {
      const int64_t room = hardware_.depth(Memory::Wgt) * box.count[kPartAxis];
      const FedTile tiles(hardware_, box.count, 1, std::min(hardware_.depth(Memory::Acc), room));
      const int64_t weight_slot = volume(with(tiles.extents, {kPartAxis}, 1));
      for (int plane = 0; plane < to_.stored.planes(); ++plane) {
        const Grid source = from_.stored.plane(plane).from(box.first);
        const Grid target = cut_into_parts(to_.stored.plane(plane), row, parts).from(box.first);
        for_each_tile(box.count, tiles.extents, [&](const Box& tile) {
          const int64_t bank = tiles_++ % tiles.banks;
          const Grid weights = source.compact(tile.count, bank * weight_slot);
          const Grid sums = target.compact(tile.count, bank * volume(tiles.extents));
          emitter_.load(Memory::Wgt, tile.count, weights, source.from(tile.first));
          emitter_.reset(tile.count, sums);
          emitter_.gemm(tile.count, sums, identity.from(tile.first), weights);
          emitter_.store(tile.count, target.from(tile.first), sums);
        });
      }
    }
  }

  // Byte 4 x lane + plane of an element of words is that lane of that plane.
  void write_words() {
    constexpr int kPlanes = 4;
    const std::optional<size_t> column = to_.layout.blocking.column;
    const bool spreads = to_.layout.repeats && (!column || to_.layout.shape[*column] == 1);
    const int64_t alike = spreads && block_ >= kPlanes ? kPlanes : 1;  // Parts, in a row.
    for (int64_t part = 0; part < kPlanes; part += alike) {
      std::vector<Feed> feeds;
      Selector offset_bytes(size_t(block_), kNoLane);
      for (int plane = 0; plane < kPlanes; ++plane) {
        Selector lanes(size_t(block_), kNoLane);
        for (size_t i = 0; i < lanes.size(); ++i) {
          const int64_t byte = part * block_ + int64_t(i);
          if (byte % kPlanes != plane) continue;
          lanes[i] = int16_t(spreads ? 0 : byte / kPlanes);
          if (plane_offset(DType::Int32, plane) != 0) offset_bytes[i] = 0;
        }
        feeds.push_back({from_.stored.plane(plane), lanes});
      }
      feeds.push_back(plane_offsets(offset_bytes));
      copy({{}, with(element_extents(to_.layout, config_), {kPartAxis}, alike)},
           in_parts(to_.stored.grid, kPlanes) + part, feeds);
    }
  }

 private:
  struct Feed {
    Grid from;
    Selector lanes;
  };

  // Puts a plane's offset of 128 on some lanes, or takes it off: in a byte, those are the same.
  Feed plane_offsets(const Selector& lanes) {
    return {emitter_.constants().filled(Memory::Inp, INT8_MIN), lanes};
  }

  // Writes the sum of the feeds.
  void copy(const Box& box, const Grid& target, const std::vector<Feed>& feeds) {
    const FedTile tiles(hardware_, box.count, 1, hardware_.depth(Memory::Acc));
    PlaneFeeder feeder(emitter_, volume(tiles.extents));
    for_each_tile(box.count, tiles.extents, [&](const Box& tile) {
      const Grid sums = Grid::row_major(tile.count, tiles_++ % tiles.banks * volume(tiles.extents));
      emitter_.reset(tile.count, sums);
      for (const auto& [from, lanes] : feeds) {
        feeder.add(tile.count, sums, from.from(box.first).from(tile.first), lanes);
      }
      emitter_.store(tile.count, target.from(box.first).from(tile.first), sums);
    });
  }

  Emitter& emitter_;
  const Hardware& hardware_;
  const Config& config_;
  int64_t block_;
  const Repack::Side& from_;
  const Repack::Side& to_;
  int64_t tiles_ = 0;
};

}  // namespace

void emit(Emitter& emitter, const Repack& repack) {
  Repacker repacker(emitter, repack);
  if (repack.from.layout.memory == Memory::Wgt) return repacker.transpose();
  if (repack.to.layout.memory == Memory::Wgt) return repacker.write_weights();
  if (repack.to.layout.memory == Memory::Acc) return repacker.write_words();
  repacker.permute(repack.order);
}

}  // namespace vtakit::ops
