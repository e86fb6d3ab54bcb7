#pragma once

#include <array>
#include <span>
#include <vector>

#include "arithmetic/wide.hpp"
#include "codegen/axis.hpp"
#include "codegen/lane_program.hpp"

namespace vtakit::ops {

/// How an exact sum of products is made of what GEMM offers: bytes times bytes, into 32 bits.
///
/// An int16 is 256 x high + low + 128. So a product takes four of bytes, in three sums that weigh
/// 1, 2^8 and 2^16, and the 128s add the sum of each operand's planes with a constant. Where the
/// last sum, or an int8's only one, could pass 32 bits, it carries into an overflow sum of 2^16
/// times its weight.
struct Summation {
  /// The products that several sums can take before their carries must move up.
  static constexpr int64_t kProductsBetweenCarries = 1 << 14;

  Summation() = default;
  /// For `terms` products of int8 or int16, which with spare lanes are `padded_terms`. Sums that
  /// may wrap get no overflow sum.
  Summation(DType operands, int64_t terms, int64_t padded_terms, bool may_wrap, Target target);

  int planes() const { return size_of(type); }
  int sums() const { return 2 * planes() - 1 + (has_overflow_sum ? 1 : 0); }
  /// The sums, which are the formula's first states, as one number.
  Wide total(Formula& formula, int64_t terms) const;
  /// What a tile of outputs takes beside its sums.
  int64_t spare_accumulators(const Index& tile) const;

  bool operator==(const Summation&) const = default;

  DType type = DType::Int8;
  bool has_overflow_sum = false;
  bool assigns = false;            ///< Whether the first products may replace a reset.
  Combine combine = Combine::Add;  ///< Max for a pool, whose first tap must meet every output.
  LaneProgram carry;               ///< If there are several sums, and they are long.
};

/// A box of outputs in the accumulators.
struct OutputBox {
  Index first{};
  Index count{};
  std::vector<Grid> registers;  ///< The sums, then the epilogue's temporaries.
};

/// Writes the instructions of a Summation, one tile after another.
class Summer {
 public:
  /// An operand on chip.
  struct Planes {
    Grid lowest;
    int64_t spacing = 0;

    Grid operator[](int plane) const { return lowest + plane * spacing; }
  };

  /// An int16 takes the last element of the input and weight buffers.
  Summer(Emitter& emitter, const Summation& summation);

  /// The sums begin at zero. The spare accumulators begin at `spare`, with their axes in the given
  /// order.
  void begin_tile(std::span<const OutputBox> boxes, const Grid& order, int64_t spare);
  /// Carries, if so many more products might overflow a sum.
  void make_room(int64_t products);
  /// Adds products to the outputs of one box from `first` on.
  void multiply(size_t box, const Index& first, const Index& count, const Planes& input,
                const Planes& weights, const std::vector<MicroOp>& taps);
  /// After this, a box's sums are what Summation::total() expects.
  void finish(size_t box);

 private:
  // For int16: the sums of each plane with the constant, and of the constant with itself.
  struct OffsetSums {
    std::array<Grid, 2> of_input;
    std::array<Grid, 2> of_weights;
    Grid of_constant;
  };

  bool has_offsets() const { return summation_.planes() > 1; }
  void reset_offset_sums();
  void clear(size_t box);
  void begin_sum(const Index& count, const Grid& sum, const Grid& input, const Grid& weights,
                 std::span<const MicroOp> taps);

  Emitter& emitter_;
  const Summation& summation_;
  Grid constant_input_;
  Grid constant_weight_;

  // Of the current tile.
  std::span<const OutputBox> boxes_;
  std::vector<bool> is_blank_;  // Of each box: whether its sums still hold what was there before.
  std::vector<OffsetSums> offset_sums_;
  Span offset_accumulators_;
  int64_t products_ = 0;  // Since the last carry.
};

}  // namespace vtakit::ops
