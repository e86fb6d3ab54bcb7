#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "vtakit/isa/design.hpp"
#include "vtakit/isa/instruction.hpp"
#include "vtakit/ops/array.hpp"

// Expressions over the int32 lanes of the accumulators. They are written with ordinary operators,
// recorded in a Formula, and compiled into a LaneProgram.

namespace vtakit::ops {

class Formula;

/// A wrapping int32 in every lane, with bounds. Whatever the bounds decide costs no instruction, so
/// one recipe serves constants and tensors, narrow values and wide ones.
class Lane {
 public:
  Lane(int32_t constant = 0) : range_{constant, constant} {}

  Interval range() const { return range_; }
  bool is_constant() const { return formula_ == nullptr; }
  /// The same value, with bounds that its author knows and the analysis cannot see.
  Lane within(Interval known) const;

 private:
  friend class Formula;

  Formula* formula_ = nullptr;
  size_t node_ = 0;
  Interval range_;
};

/// The operations on lanes, in the order in which they were written. A Lane belongs to the object
/// that made it, and not to a copy.
class Formula {
 public:
  explicit Formula(Target target) : target_(target) {}

  /// What register `index` holds at the start.
  Lane state(int index, Interval range = {});
  /// An operand of int32 words, which is already in the accumulators.
  Lane word(int operand, Interval range);
  /// An operand that lies in planes; of an int64, the low 32 bits.
  Lane load(int operand, DType type);
  /// The number that `count` of its bytes make, from byte `first` up.
  Lane load_planes(int operand, DType type, int first, int count);
  /// An operand of one plane as DRAM has it, so a uint8 less 128.
  Lane load_byte(int operand, DType type);
  /// How many of a window's taps come after the current one.
  Lane tap(int64_t taps);

  /// Leaves a value that was derived from state `index` in that register.
  void keep(int index, const Lane& value);
  /// Writes a value's bytes to at most four planes of an output, from plane `first` up.
  void store(int output, DType type, Lane value, int first = 0);

  /// Ends the formula with the lanes that a requantising STORE reads.
  void store_unrounded(const Lane& value, const std::optional<Lane>& addend = {});

  /// Takes back the last store, which must be of a whole value, and returns what a load would read.
  Lane take_back_store(DType type);
  /// Goes on with the operations of a formula without states, whose loads `operand` replaces.
  void append(const Formula& next, const std::function<Lane(int index)>& operand);
  size_t size() const { return nodes_.size(); }
  bool shifts_by_lane() const;
  /// Works out one lane on the host, for a formula of planes alone and with one output.
  void evaluate(const std::function<int8_t(int operand, int plane)>& read,
                const std::function<void(int plane, int32_t value, int32_t addend)>& write) const;

  /// One instruction of the ALU, or none if the bounds settle it.
  static Lane apply(AluOp op, const Lane& a, const Lane& b);
  /// Shifts right, or left by a negative amount, in steps that the target can take.
  static Lane shift(Lane value, Lane amount);

 private:
  friend class LaneProgram;

  // A Lane, as a node keeps it.
  struct Argument {
    std::optional<size_t> node;  // None for a constant.
    Interval range{0, 0};
  };
  struct Node {
    // StoreSum is a Store whose `b` is the addend.
    enum Kind : uint8_t { State, Word, Tap, AddPlane, Alu, Keep, Store, StoreSum } kind;
    Argument a;
    Argument b;
    AluOp op = AluOp::Add;
    int index = 0;  // Of a register, operand or output.
    int plane = 0;
  };
  // The nodes that read an operand, the last of which has its value.
  struct Loading {
    int operand;
    size_t begin;
    size_t end;
  };
  // The first node of a store, and what it stores.
  struct Storing {
    size_t begin = 0;
    Argument value;
  };

  static Argument argument(const Lane& lane);
  Lane lane(const Argument& argument);
  Lane add(const Node& node, Interval range = {});

  Target target_;
  std::vector<Node> nodes_;
  std::vector<Loading> loads_;
  Storing last_store_;
};

inline Lane operator+(const Lane& a, const Lane& b) { return Formula::apply(AluOp::Add, a, b); }
inline Lane operator*(const Lane& a, const Lane& b) { return Formula::apply(AluOp::Mul, a, b); }
inline Lane min(const Lane& a, const Lane& b) { return Formula::apply(AluOp::Min, a, b); }
inline Lane max(const Lane& a, const Lane& b) { return Formula::apply(AluOp::Max, a, b); }
inline Lane operator-(const Lane& a) { return a * -1; }
inline Lane operator-(const Lane& a, const Lane& b) { return a + -b; }
inline Lane operator>>(const Lane& a, const Lane& amount) { return Formula::shift(a, amount); }
inline Lane operator<<(const Lane& a, const Lane& amount) { return a >> -amount; }

inline Lane clamp(const Lane& x, const Lane& lo, const Lane& hi) { return min(max(x, lo), hi); }
inline Lane sign(const Lane& x) { return clamp(x, -1, 1); }
/// |x|, which wraps for the lowest int32.
inline Lane abs(const Lane& x) { return max(x, -x).within({0, x.range().magnitude()}); }
/// The low bits, as a signed number.
Lane sign_extend(const Lane& x, int bits);
/// The low bits, as an unsigned number.
Lane low_bits(const Lane& x, int bits);
/// 1 where x is 0, and otherwise 0.
inline Lane is_zero(const Lane& x) { return low_bits(sign(x) + 1, 1); }

}  // namespace vtakit::ops
