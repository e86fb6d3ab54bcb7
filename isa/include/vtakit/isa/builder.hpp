#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/footprint.hpp"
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
  explicit Builder(const Config& config = {});

  const Config& config() const { return codec_.config(); }
  /// Instructions so far.
  uint32_t size() const { return planner_.size(); }

  /// Copies a tile, in a frame of zeros, to consecutive elements from `index` on.
  void load(Memory memory, uint32_t index, const Tile& from, const Padding& pad = {});
  /// Writes the low bytes of consecutive accumulators, from `index` on, to a tile.
  void store(const Tile& to, uint32_t index);

  /// acc[dst] += inp[src] x wgt[wgt] transposed.
  void gemm(const Kernel& kernel);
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
  /// Appends FINISH and hands the program over, leaving the builder as new.
  Program finish();

 private:
  template <class Operation>
  void transfer(Memory memory, uint32_t index, const Tile& tile, const Padding& pad);
  template <class Operation>
  void compute(Operation op, const Kernel& kernel);
  uint32_t make_resident(const std::vector<uint32_t>& uops);
  void check_index(Memory buffer, uint64_t index) const;

  Codec codec_;
  TokenPlanner planner_;
  std::vector<uint32_t> splits_;
  std::vector<uint32_t> uops_;
  std::map<std::vector<uint32_t>, uint32_t> resident_;  // Where each kernel lies on chip.
  uint32_t uops_on_chip_ = 0;
  std::optional<uint32_t> open_uop_load_;  // The load that may still grow.
  std::vector<Range> ranges_;
};

}  // namespace vtakit
