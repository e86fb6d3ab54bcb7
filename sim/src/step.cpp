#include "step.hpp"

namespace vtakit::sim {
namespace {

constexpr uint64_t kGemmLatency = 9;
constexpr uint64_t kAluLatency = 6;

bool uses_two_ports(const Design& design, Memory memory) {
  return design.core == Core::Fast && memory == Memory::Wgt;
}

// The extents of a nest in issue cycles.
struct Extents {
  uint64_t outer;
  uint64_t inner;
  bool inner_paired = false;
};

Extents paired(const Design& design, const LoopNest& nest, bool outer_may, bool inner_may) {
  const auto can_pair = [&](const Loop& loop) {
    return design.core == Core::Fast && loop.count >= 2 && loop.dst % 2 == 1;
  };
  const uint32_t outer = nest.outer.count;
  const uint32_t inner = nest.inner.count;
  const bool outer_can = outer_may && can_pair(nest.outer);
  const bool outer_is_better = inner % 2 == 1 && (outer % 2 == 0 || outer > inner);
  if (inner_may && can_pair(nest.inner) && !(outer_can && outer_is_better)) {
    return {outer, (inner + 1) / 2, true};
  }
  return {outer_can ? (outer + 1) / 2 : outer, inner};
}

// A held source is read again each time that the loop overwrites it.
uint64_t rereads(const Alu& alu, const MicroOp& uop, bool pairs) {
  const int64_t last = alu.inner.count - 1;
  uint64_t cycles = 0;
  for (int64_t o = 0; o < alu.outer.count; ++o) {
    const int64_t distance = (uop.src + o * alu.outer.src) - (uop.dst + o * alu.outer.dst);
    if (alu.inner.dst == 0) {
      cycles += distance == 0 ? last : 0;
    } else if (distance >= 0 && distance < last * alu.inner.dst && distance % alu.inner.dst == 0) {
      cycles += pairs && distance / alu.inner.dst % 2 == 0 ? 2 : 1;
    }
  }
  return cycles;
}

}  // namespace

uint32_t log_element_beats(const Design& design, Memory memory) {
  const int log_bus_bytes =
      (design.bus_bits == 128 ? 4 : 3) + (uses_two_ports(design, memory) ? 1 : 0);
  return uint32_t(std::max(design.config.log_element_bytes(memory) - log_bus_bytes, 0));
}

Step step_of(const Design& design, const Transfer& transfer, uint16_t tokens) {
  const uint32_t log_beats = log_element_beats(design, transfer.memory);
  Step step{.tokens = tokens,
            .rows = uint16_t(transfer.y_size),
            .per_row = transfer.x_size << log_beats,
            .stride = transfer.x_stride << log_beats};
  step.beats = step.rows * step.per_row;
  if (uses_two_ports(design, transfer.memory))
    step.log_burst = uint16_t(std::min(log_beats, kLogMostBurstBeats));
  const uint32_t burst = 1U << step.log_burst;
  const uint32_t worst_start = burst - std::min(1U << log_beats, burst);
  const uint64_t most_bursts =
      uint64_t{step.rows} * ((worst_start + step.per_row + burst - 1) / burst);
  step.most_bursts = uint8_t(std::min<uint64_t>(most_bursts, UINT8_MAX));
  step.is_gapless = most_bursts <= kMostReadBursts ||
                    (step.rows == 1 && (kMostReadBursts - 1) * burst >= design.memory_latency + 2);
  if (transfer.pad.any()) {
    step.cycles +=
        transfer.sram_count() - uint64_t{transfer.x_size} * transfer.y_size + transfer.y_size;
  }
  return step;
}

uint64_t cycles_of(const Design& design, const Gemm& gemm, std::span<const MicroOp> uops) {
  const Extents issue =
      paired(design, gemm, gemm.reset || gemm.outer.wgt == 0, gemm.reset || gemm.inner.wgt == 0);
  return issue.outer * issue.inner * uops.size() + (gemm.reset ? kAluLatency : kGemmLatency);
}

uint64_t cycles_of(const Design& design, const Alu& alu, std::span<const MicroOp> uops) {
  if (alu.op == AluOp::Mul) {
    const uint32_t passes = std::max(design.config.lanes() / 4, 1U);
    return (passes + (alu.use_imm ? 3 : 4)) * alu.steps() + kAluLatency;
  }
  if (alu.use_imm) {
    const Extents issue = paired(design, alu, true, true);
    return issue.outer * issue.inner * uops.size() + kAluLatency;
  }
  const bool source_is_held = uops.size() == 1 && alu.inner.src == 0;
  if (!source_is_held) return 2 * alu.steps() + kAluLatency;
  const Extents issue = paired(design, alu, false, true);
  return issue.outer * (issue.inner + 1) + rereads(alu, uops[0], issue.inner_paired) + kAluLatency;
}

}  // namespace vtakit::sim
