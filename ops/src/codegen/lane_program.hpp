#pragma once

#include <functional>
#include <span>
#include <vector>

#include "arithmetic/lane.hpp"
#include "codegen/emitter.hpp"

namespace vtakit::ops {

/// Where a LaneProgram runs: each register is a box of accumulators.
struct LaneFrame {
  Index count;
  std::span<const Grid> registers;
  std::span<const Grid> words;
  /// Adds a plane of an operand to a register, or assigns it.
  std::function<void(const Grid& to, int operand, int plane, Combine combine)> add_plane;
  /// Writes a register to a plane of an output. The addend is a requantising STORE's, or null.
  std::function<void(const Grid& from, int output, int plane, const Grid* addend)> store;
  int32_t tap = 0;
};

/// A Formula as two-address instructions, for a box of any size. It drops what no result needs,
/// works in place wherever a value is used for the last time, and reuses registers.
class LaneProgram {
 public:
  LaneProgram() = default;
  /// The first `states` registers hold the formula's states.
  LaneProgram(const Formula& formula, int states);

  int registers() const { return int(busy_.size()); }
  size_t instructions() const { return operations_.size(); }
  bool multiplies() const;
  /// Roughly, for each element of the box.
  double cycles(const Design& design) const;

  void emit(Emitter& emitter, const LaneFrame& frame) const;

  /// The same operations on other constants, which take as long.
  LaneProgram without_constants() const;
  bool operator==(const LaneProgram& other) const { return operations_ == other.operations_; }

 private:
  struct Source {
    enum Kind : uint8_t { Constant, Register, Word, Tap } kind = Constant;
    int32_t value = 0;  // Or an index.
    bool operator==(const Source&) const = default;
  };
  struct Operation {
    enum Kind : uint8_t { Reset, Alu, AddPlane, AssignPlane, Store } kind;
    int reg = 0;
    AluOp op = AluOp::Add;
    Source source;  // For a plane, its operand or output.
    int plane = 0;
    std::optional<int> addend;  // A register.
    bool operator==(const Operation&) const = default;
  };

  Source lower(const Formula::Node& node, size_t at);
  void store(const Formula::Node& node);
  Source source_of(const Formula::Argument& lane) const;
  bool dies(const Formula::Argument& lane, size_t at) const;
  int copy(Source from);
  void combine(AluOp op, int reg, Source source);

  bool can_assign_ = false;
  std::vector<Operation> operations_;
  std::vector<bool> busy_;        // Of each register.
  std::vector<Source> sources_;   // Of each node.
  std::vector<size_t> last_use_;  // Of each node; 0 if nothing needs it.
};

}  // namespace vtakit::ops
