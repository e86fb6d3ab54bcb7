#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/design.hpp"
#include "vtakit/isa/fault.hpp"
#include "vtakit/isa/footprint.hpp"

// Where upstream's cores depart from the ISA. The checker reports from these rules, and the builder
// works around them. docs/portability.md lists them.

namespace vtakit {

/// What a target's hardware implements. The defaults are the whole ISA.
struct Capabilities {
  struct Shifts {
    int32_t lowest = INT32_MIN;
    int32_t highest = INT32_MAX;
    constexpr bool contains(int32_t amount) const { return lowest <= amount && amount <= highest; }
  };

  bool has_extension = true;
  bool multiplies = true;
  bool loads_8_bit_accumulators = true;
  bool pads_weights = true;
  bool pads_accumulators = true;
  bool loads_uop_tiles = true;        ///< Or else always one unpadded row.
  bool ignores_bare_padding = true;   ///< That of a load with x_size 0.
  bool skips_empty_work = true;       ///< A y_size of 0, and empty loops.
  bool decodes_sparsely = false;      ///< It drops what it does not know, tokens included.
  bool stores_accumulators = true;    ///< Or else a copy that only GEMM and ALU results reach.
  bool immediate_updates_dst = true;  ///< Or else dst = op(acc[src], immediate).
  bool shift_sign_from_immediate = false;
  Shifts shifts_by_immediate;
  Shifts shifts_by_lane;
  uint32_t gemm_latency = 0;  ///< How many following steps miss a step's result.
  uint32_t alu_latency = 0;
  uint32_t most_uops = UINT32_MAX;
};

constexpr Capabilities capabilities_of(Target target) {
  switch (target) {
    case Target::UpstreamHls:
      return {.has_extension = false,
              .multiplies = false,
              .loads_8_bit_accumulators = false,
              .pads_weights = false,
              .pads_accumulators = false,  // The ready-made bitstream predates that.
              .loads_uop_tiles = false,
              .ignores_bare_padding = false,
              .stores_accumulators = false,
              .shifts_by_immediate = {-16, 15},
              .shifts_by_lane = {-16, 15},
              .gemm_latency = 2,
              .alu_latency = 1};
    case Target::UpstreamChisel:
      return {.has_extension = false,
              .multiplies = false,
              .loads_8_bit_accumulators = false,
              .skips_empty_work = false,
              .decodes_sparsely = true,
              .stores_accumulators = false,
              .immediate_updates_dst = false,
              .shift_sign_from_immediate = true,
              .shifts_by_immediate = {-31, 31},
              .shifts_by_lane = {0, 31},
              .alu_latency = 1,
              .most_uops = 2048};
    case Target::Unextended: return {.has_extension = false};
    default: return {};
  }
}

/// A step of a loop nest that reads an accumulator whose new value is still in the pipeline.
struct PipelineHazard {
  uint64_t step = 0;
  uint32_t distance = 0;  ///< Back to the step that writes it.
  uint32_t accumulator = 0;
};

/// The first hazard of an instruction whose micro-ops are `uops`.
std::optional<PipelineHazard> find_hazard(const Capabilities& hardware, const Gemm& gemm,
                                          std::span<const MicroOp> uops);
std::optional<PipelineHazard> find_hazard(const Capabilities& hardware, const Alu& alu,
                                          std::span<const MicroOp> uops);

/// The accumulators whose value has not reached the buffer that upstream's STORE reads.
class StaleOutputs {
 public:
  StaleOutputs(const Config& config, bool stale) : stale_(config.depth(Memory::Acc), stale) {}

  /// Takes note of an instruction, which must stay inside its buffers.
  void update(const Load& load);
  void update(const Gemm& gemm, std::span<const MicroOp> uops) { mark(gemm, uops, gemm.reset); }
  void update(const Alu& alu, std::span<const MicroOp> uops) { mark(alu, uops, false); }

  /// From the first stale element of `range` to its last, if there is one.
  std::optional<Range> within(Range range) const;

 private:
  void mark(const LoopNest& nest, std::span<const MicroOp> uops, bool stale);

  std::vector<bool> stale_;
  std::vector<Range> ranges_;
};

/// Follows a program, and says what a target would get wrong.
class PortabilityChecker {
 public:
  /// The lanes of an accumulator.
  using Peek = std::function<std::vector<int32_t>(uint32_t index)>;
  struct Finding {
    FaultKind kind;       ///< Portability, or Unchecked if it depends on values that are unknown.
    std::string message;  ///< A headline, then a line of help.
  };

  /// Without `peek`, shifts by a lane cannot be checked.
  PortabilityChecker(const Config& config, Target target, Peek peek = {});

  /// Call before each legal instruction runs, with the whole micro-op buffer.
  std::optional<Finding> check(const RawInstruction& raw, std::span<const MicroOp> uop_buffer);

 private:
  using Result = std::optional<Finding>;

  Result check(const Load& load);
  Result check(const Store& store) const;
  Result check(const Gemm& gemm, std::span<const MicroOp> uops) const;
  Result check(const Alu& alu, std::span<const MicroOp> uops) const;
  Result check_shift(const Alu& alu, std::span<const MicroOp> uops) const;
  template <class Operation>
  Result check_loops(const Operation& op, std::span<const MicroOp> uop_buffer);
  Finding flaw(std::string_view behaviour, std::string_view help) const;

  Codec codec_;
  Target target_;
  Capabilities hardware_;
  Peek peek_;
  StaleOutputs stale_;
};

/// Whether a loop nest may read as a source an accumulator that it also writes.
bool sources_meet_destinations(const LoopNest& nest, std::span<const MicroOp> uops);

}  // namespace vtakit
