#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/portability.hpp"
#include "vtakit/isa/program.hpp"
#include "vtakit/isa/token_planner.hpp"

namespace vtakit {

/// A rectangle of elements in DRAM.
struct Tile {
  uint32_t address = 0;  ///< In bytes, and a multiple of the element size.
  uint32_t width = 1;
  uint32_t height = 1;
  std::optional<uint32_t> stride;  ///< Elements from one row to the next; the width if absent.
};

/// The work of one GEMM or ALU instruction: for each outer, for each inner, for each micro-op.
struct Kernel {
  std::vector<MicroOp> uops;
  Loop outer;
  Loop inner;
};

/// A constant operand of the ALU, from -32768 to 32767.
struct Immediate {
  int32_t value = 0;
};

/// Writes a program as if it ran one instruction at a time.
///
/// The builder loads the micro-ops, and gives an instruction a token only where it touches what
/// another module touched before it. Whatever is independent overlaps: to double-buffer, alternate
/// between two halves of a buffer. A call that throws Error leaves the program as it was.
///
///     Builder b(device.config());
///     b.load(Memory::Inp, 0, {x.address()});
///     b.load(Memory::Wgt, 0, {w.address()});
///     b.reset(Range{0});
///     b.gemm({.uops = {{.dst = 0, .src = 0, .wgt = 0}}});
///     b.alu(AluOp::Max, Range{0}, Immediate{0});
///     b.store({y.address()}, 0);
///     device.run(b.finish());
class Builder {
 public:
  /// Accumulators that a target without MUL needs for each product that is in progress.
  static constexpr uint32_t kScratchPerProduct = 4;

  /// For one of upstream's targets, an operation becomes whatever instructions give its values
  /// there (docs/portability.md). Only the amounts of a shift by lanes are the author's concern.
  explicit Builder(const Config& config = {}, Target target = Target::Vtakit);

  const Config& config() const { return codec_.config(); }
  Target target() const { return target_; }
  /// Instructions so far.
  uint32_t size() const { return planner_.size(); }

  /// Lets a target without MUL overwrite these accumulators in every later multiplication.
  void reserve_scratch(Range accumulators);
  /// Where a target that cannot pad finds largest_element_bytes() of zeros, aligned to that size.
  void reserve_zeros(uint32_t address);

  /// Copies a tile, in a frame of zeros, to consecutive elements from `index` on.
  void load(Memory memory, uint32_t index, const Tile& from, const Padding& pad = {});
  /// The same for inputs, in a frame of `fill`. Any but 0 needs the extension.
  void load_filled(uint32_t index, const Tile& from, const Padding& pad, int8_t fill);
  /// Writes the low bytes of consecutive accumulators, from `index` on, to a tile.
  void store(const Tile& to, uint32_t index);
  /// Writes them requantised, as the parameter buffer says. This needs the extension.
  void store(const Tile& to, uint32_t index, const Requantise& how);

  /// acc[dst] += inp[src] x wgt[wgt] transposed, or else as `combine` says. To assign, a kernel
  /// must name each destination once. The maximum needs the extension.
  void gemm(const Kernel& kernel, Combine combine = Combine::Add);
  /// acc[dst] = 0.
  void reset(const Kernel& kernel);
  void reset(Range accumulators);

  /// acc[dst] = op(acc[dst], acc[src]).
  void alu(AluOp op, const Kernel& kernel);
  /// `src` is as long as `dst`, or one element that serves for all.
  void alu(AluOp op, Range dst, Range src);
  /// acc[dst] = op(acc[dst], immediate).
  void alu(AluOp op, const Kernel& kernel, Immediate immediate);
  void alu(AluOp op, Range dst, Immediate immediate);

  /// Appends an instruction as it is. The builder neither orders it nor counts its tokens.
  void raw(const Instruction& instruction);
  /// Ends a launch here, without FINISH.
  void split();
  /// Appends FINISH and hands the program over, leaving the builder as new, with no reserves.
  Program finish();

 private:
  template <class Operation>
  void transfer(Operation op, const Tile& tile);
  void check_reads(const Transfer& store, const Requantise& how) const;
  void require_extension(std::string_view what) const;
  template <class Operation>
  void compute(Operation op, const Kernel& kernel);
  template <class Operation>
  static Operation with_loops(Operation op, const Kernel& kernel) {
    // A loop that runs once has no use for its factors, which then need not fit their fields.
    op.outer = kernel.outer.count > 1 ? kernel.outer : Loop{kernel.outer.count};
    op.inner = kernel.inner.count > 1 ? kernel.inner : Loop{kernel.inner.count};
    op.uop_end = uint32_t(kernel.uops.size());
    return op;
  }
  Gemm assigning(Gemm gemm, const Kernel& kernel);
  void emit(const Load& load);
  void emit(const Store& store);
  void emit(const Gemm& gemm, const Kernel& kernel);
  void emit(const Alu& alu, const Kernel& kernel);
  void append(const RawInstruction& raw, const Transfer& transfer);
  template <class Operation>
  void append(const Operation& op, const Kernel& kernel);
  uint32_t uop_depth() const { return std::min(config().depth(Memory::Uop), hardware_.most_uops); }
  uint32_t make_resident(const std::vector<uint32_t>& uops);
  void check_index(Memory buffer, uint64_t index) const;

  // In builder_workarounds.cpp. Operations arrive checked, and not empty.
  void lower(const Load& load);
  void lower(const Store& store);
  void lower(const Gemm& gemm, const Kernel& kernel);
  void lower(const Alu& alu, const Kernel& kernel);
  template <class Operation>
  void untangle(const Operation& op, const Kernel& kernel);
  void multiply(const Alu& alu, const Kernel& kernel);
  void multiply_lanes(std::span<const MicroOp> steps);
  void scale(std::span<const MicroOp> steps, int32_t factor);
  void assign(const Kernel& kernel);
  void assign(Range dst, Range src);
  [[noreturn]] void refuse(std::string_view cause) const;

  Codec codec_;
  Target target_;
  Capabilities hardware_;
  std::optional<StaleOutputs> stale_;  // If the target has any.
  Range scratch_{0, 0};
  std::optional<uint32_t> zeros_;
  TokenPlanner planner_;
  std::vector<uint32_t> splits_;
  std::vector<uint32_t> uops_;
  std::map<std::vector<uint32_t>, uint32_t> resident_;  // Where each kernel lies on chip.
  uint32_t uops_on_chip_ = 0;
  std::optional<uint32_t> open_uop_load_;  // The load that may still grow.
  std::vector<Range> ranges_;
};

}  // namespace vtakit
