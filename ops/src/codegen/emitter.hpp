#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codegen/constant_table.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/design.hpp"
#include "vtakit/isa/portability.hpp"
#include "vtakit/isa/timing.hpp"

namespace vtakit::ops {

/// What programs are made for.
struct Hardware {
  Design design;
  Target target = Target::Vtakit;

  const Config& config() const { return design.config; }
  int64_t depth(Memory buffer) const { return design.config.depth(buffer); }
  bool has_extension() const { return capabilities_of(target).has_extension; }
  /// Throws Error unless a buffer has room for what an operator needs at least.
  void require_room(Memory buffer, int64_t needed) const;
  /// The last accumulators, in which the builder multiplies for a target without MUL.
  int64_t scratch() const {
    if (capabilities_of(target).multiplies) return 0;
    return std::max<int64_t>(depth(Memory::Acc) / 4, Builder::kScratchPerProduct);
  }
};

/// A box as LOAD and STORE move it: a rectangle for each index of `rest`.
struct Rectangles {
  /// `scales` gives each element's block of channels, for a STORE that requantises.
  Rectangles(const Index& count, const Grid& chip, const Grid& dram, const Grid& scales = {});

  Index rest;
  int64_t width = 1;
  int64_t height = 1;
  int64_t stride = 0;
  ScalesStep step = ScalesStep::Never;
};

/// A Requantise for a box of any rank.
struct BoxRequantise {
  Grid scales;
  std::optional<int64_t> addend_offset;  ///< From each accumulator to its addend.
  bool uses_table = false;
};

/// Padding around the two innermost axes of a box of inputs. The box's extents include it.
struct Frame {
  size_t row_axis = 0;  ///< The columns' is the next.
  Padding pad;
  int8_t fill = 0;
  bool operator==(const Frame&) const = default;
};

/// Turns operations on boxes of any rank into instructions, which have two loops. It merges the
/// axes that it can, gives the loops to those that issue fastest, and unrolls the rest.
class Emitter {
 public:
  static constexpr std::array<MicroOp, 1> kNoTaps{};

  Emitter(const Hardware& hardware, ConstantTable& constants);

  const Hardware& hardware() const { return hardware_; }
  ConstantTable& constants() { return constants_; }
  /// Instructions so far.
  uint32_t size() const { return builder_.size(); }
  /// The elements of a buffer that were asked for last.
  Span last_load(Memory buffer) const { return last_loads_.at(size_t(buffer_of(buffer))); }

  /// The on-chip grid must be gapless. Weights that are in place already are not loaded again.
  void load(Memory memory, const Index& count, const Grid& to, const Grid& from);
  /// `from` begins at the first input inside the frame.
  void load_framed(const Index& count, const Grid& to, const Grid& from, const Frame& frame);
  void store(const Index& count, const Grid& to, const Grid& from);
  void store(const Index& count, const Grid& to, const Grid& from, const BoxRequantise& how);
  /// Call this after storing weights, since those on chip may have come from the same addresses.
  void forget_weights() { held_weights_.clear(); }

  // Parameters that are in place already are not loaded again either.
  /// Takes blocks of channels in DRAM, and says which block of the buffer the first is. If they are
  /// missing, it loads `loaded` blocks from there on.
  int64_t load_scales(Span blocks, int64_t loaded);
  void load_table(int64_t record);
  void load_settings(int64_t record);

  /// Repeats the box for each of `taps`, which move the three grids.
  void gemm(const Index& count, const Grid& dst, const Grid& src, const Grid& wgt,
            std::span<const MicroOp> taps = kNoTaps, Combine combine = Combine::Add);
  void reset(const Index& count, const Grid& dst);
  void alu(AluOp op, const Index& count, const Grid& dst, const Grid& src);
  void alu(AluOp op, const Index& count, const Grid& dst, Immediate immediate);

  Program finish();

 private:
  struct Action {
    enum Kind : uint8_t { Multiply, Reset, WithSource, Immediate } kind;
    AluOp op = AluOp::Add;
    int32_t immediate = 0;
    Combine combine = Combine::Add;
    timing::Issue issue(const Loop& inner, uint64_t uops) const;
  };
  struct Nest;
  struct Plan;

  template <class Move>
  void transfer(Memory memory, const Index& count, const Grid& chip, const Grid& dram,
                const Rectangles& cut, Move move);
  void load_missing_weights(Memory memory, uint32_t index, Tile tile);
  void load_records(uint32_t index, int64_t first, int64_t count);
  Plan plan(const Action& action, const Nest& nest) const;
  void compute(const Action& action, const Nest& nest);
  void append(const Action& action, const Nest& nest, const Plan& plan);

  Hardware hardware_;
  ConstantTable& constants_;
  Builder builder_;
  std::array<Span, size_t(Memory::Acc) + 1> last_loads_{};
  std::vector<int64_t> held_weights_;  // For each on chip, its address in DRAM, or -1.
  std::vector<int64_t> held_scales_;   // For each block on chip, that in DRAM, or -1.
  size_t next_scales_ = 0;             // The block to overwrite next.
  int64_t held_table_ = -1;
  int64_t held_settings_ = -1;
  uint64_t cycle_allowance_ = 0;
  Kernel kernel_;  // Kept for its storage.
};

}  // namespace vtakit::ops
