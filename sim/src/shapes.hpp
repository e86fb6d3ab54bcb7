#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "step.hpp"
#include "vtakit/isa/counters.hpp"
#include "vtakit/isa/footprint.hpp"

namespace vtakit::sim {

/// All that follows from an instruction, short of a transfer's two addresses.
struct Shape {
  enum class Kind : uint8_t { Transfer, Loops, Idle, Finish, Illegal };

  RawInstruction key{{1, 0}};  // Matches nothing, while the mask is zero.
  uint64_t key_mask = 0;
  Shape* successor = this;  ///< What came next the last time.
  Kind kind = Kind::Idle;
  Module module = Module::Compute;
  Counter counter = Counter::GemmOps;
  uint64_t counted = 0;
  Step step;
  uint64_t identity = 0;  ///< Changes whenever `step` does. Its low bits are free for a first beat.

  // A transfer.
  uint32_t sram_count = 0;
  int64_t last_sram_base = 0;
  uint32_t log_element_bytes = 0;
  uint32_t log_element_beats = 0;
  uint32_t first_beat_mask = 0;  ///< The bits of a beat's address that decide how bursts are cut.
  DramRows rows;                 ///< From address 0.
  uint64_t dram_extent = 0;
  Transfer transfer;

  // A loop nest. What depends on micro-ops is the executor's to fill in.
  uint64_t uop_version = 0;
  bool is_alu = false;
  bool is_one_product = false;  ///< A GEMM of a single step.
  std::span<const MicroOp> uops;
  Gemm gemm;
  Alu alu;
  std::vector<Range> inputs, weights, sources, destinations;

  std::string_view why_illegal;

  bool matches(const RawInstruction& bits) const {
    return (bits.words[0] & key_mask) == key.words[0] && bits.words[1] == key.words[1];
  }
};

/// The shapes of recent instructions. Compilers unroll loops into millions of tiny instructions of
/// a few shapes, in a recurring order, and decoding each anew would cost more than running it.
class Shapes {
 public:
  explicit Shapes(const Design& design);
  Shapes(const Shapes&) = delete;
  Shapes& operator=(const Shapes&) = delete;

  static void set_cycles(Shape& shape, uint64_t cycles) {
    if (std::exchange(shape.step.cycles, cycles) != cycles) shape.identity += kIdentityStep;
  }

  /// Valid until the next call.
  Shape& of(const RawInstruction& bits) {
    Shape* shape = last_->successor;
    if (!shape->matches(bits)) [[unlikely]]
      shape = last_->successor = look_up(bits);
    last_ = shape;
    return *shape;
  }

 private:
  static constexpr int kLogSlots = 9;
  static constexpr size_t kShapes = 64;
  static constexpr uint64_t kIdentityStep = kShapes << kLogMostBurstBeats;

  Shape* look_up(const RawInstruction& bits);
  void decode(Shape& shape, const RawInstruction& bits) const;
  void decode_transfer(Shape& shape, const Transfer& transfer) const;

  Design design_;
  Codec codec_;
  std::array<Shape, kShapes> shapes_;
  Shape* last_ = shapes_.data();
  size_t decoded_ = 0;
  std::array<Shape*, 1 << kLogSlots> by_hash_{};
};

}  // namespace vtakit::sim
