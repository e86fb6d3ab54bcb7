#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "vtakit/isa/design.hpp"
#include "vtakit/isa/instruction.hpp"

// The core's timing rules, in cycles. The cycle model, the compiler and the profiler all read them
// here. docs/core.md gives them in words, and the fuzzer holds them equal to the RTL.

namespace vtakit::timing {

// Memory. A beat is one cycle's data on a port, and a burst is the beats of one request.

inline constexpr uint32_t kLogBurstBeats = 4;
inline constexpr uint32_t kBurstBeats = 1 << kLogBurstBeats;  ///< At most.
inline constexpr uint32_t kReadsInFlight = 8;                 ///< Bursts, for each module.
inline constexpr uint32_t kWritesInFlight = 16;
inline constexpr uint32_t kReadLatency = 2;   ///< From a burst's last beat to the buffer.
inline constexpr uint32_t kWriteLatency = 2;  ///< From a burst's grant to its first beat.

/// Whether fetch, compute and load take turns on one read port.
constexpr bool shares_read_port(const Design& design) { return design.core == Core::Base; }
/// How many ports move each element of this memory, a part each, in step.
constexpr uint32_t ports_for(const Design& design, Memory memory) {
  return design.core == Core::Fast && memory == Memory::Wgt ? 2 : 1;
}
/// The read ports that carry tensors: compute's, and those of the weights, which load uses.
constexpr uint32_t tensor_read_ports(const Design& design) {
  return shares_read_port(design) ? 1 : 1 + ports_for(design, Memory::Wgt);
}
/// On one port. An element that is narrower than the bus still takes a beat of its own.
constexpr uint32_t element_beats(const Design& design, Memory memory) {
  const uint32_t bits = 8 * design.config.element_bytes(memory) / ports_for(design, memory);
  return std::max(bits / design.bus_bits, 1U);
}
/// A row is cut into bursts at multiples of this. A port that reads parts cuts after each.
constexpr uint32_t burst_beats(const Design& design, Memory memory) {
  if (ports_for(design, memory) == 1) return kBurstBeats;
  return std::min(element_beats(design, memory), kBurstBeats);
}
/// What a LOAD spends on its padding, before its first request.
constexpr uint64_t padding_cycles(const Transfer& load) {
  if (!load.pad.any()) return 0;
  return load.sram_count() - uint64_t{load.x_size} * load.y_size + load.y_size;
}
/// How much later than a plain STORE's the beats of one that requantises leave.
inline constexpr uint32_t kRequantiserLatency = 12;
/// From one beat of a STORE to the next. An addend takes a second read of the accumulators, for
/// which an element of a single beat leaves no cycle free.
constexpr uint32_t cycles_per_store_beat(const Design& design, bool adds) {
  return adds && element_beats(design, Memory::Out) == 1 ? 2 : 1;
}
/// From a write burst's last beat until its place in flight is free, or its STORE retires.
constexpr uint32_t write_answer_cycles(const Design& design) {
  return kWriteLatency + design.memory_latency + 1;
}
/// What a short STORE takes beyond its beats, from its start to the next. A LOAD takes one less.
constexpr uint32_t transfer_overhead(const Design& design) {
  return write_answer_cycles(design) + 2;
}

// Fetch reads a burst of instructions, dispatches them to their queues, and then asks for the next.

inline constexpr uint32_t kDispatchLatency = 4;  ///< From an instruction's last beat.
inline constexpr uint32_t kQueueLatency = 2;     ///< From dispatch until it can leave its queue.

constexpr uint32_t instruction_beats(const Design& design) { return 128 / design.bus_bits; }
constexpr uint32_t instructions_per_burst(const Design& design) {
  return kBurstBeats / instruction_beats(design);
}
/// From one request to the next, when nothing holds fetch up.
constexpr uint32_t fetch_period(const Design& design) {
  return design.memory_latency + kBurstBeats + kDispatchLatency + 1;
}

// GEMM and ALU instructions issue their micro-ops, and then wait for the pipeline to drain.

/// What each micro-op does, as far as its time goes.
enum class Issue : uint8_t {
  Gemm,
  Reset,
  Immediate,   ///< An ALU operation other than MUL, as are the next two.
  Source,      ///< It reads a second accumulator.
  HeldSource,  ///< That one is the same all through the inner loop, so it is read only once.
  MulImmediate,
  MulSource,
};

constexpr Issue immediate_issue(AluOp op) {
  return op == AluOp::Mul ? Issue::MulImmediate : Issue::Immediate;
}
constexpr bool holds_source(const Loop& inner, uint64_t uops) {
  return uops == 1 && inner.src == 0;
}
constexpr Issue source_issue(AluOp op, bool is_held) {
  if (op == AluOp::Mul) return Issue::MulSource;
  return is_held ? Issue::HeldSource : Issue::Source;
}

/// For one micro-op, or for a pair.
constexpr uint32_t cycles_per_issue(const Design& design, Issue issue) {
  const uint32_t multiplier_passes = std::max(design.config.lanes() / 4, 1U);
  switch (issue) {
    case Issue::Source: return 2;
    case Issue::MulImmediate: return 3 + multiplier_passes;
    case Issue::MulSource: return 4 + multiplier_passes;
    default: return 1;
  }
}
/// An instruction retires this long after its start, plus its issue cycles.
constexpr uint32_t drain_cycles(Issue issue) { return issue == Issue::Gemm ? 9 : 6; }
/// What an instruction takes beyond its issue cycles, from its start to the next.
constexpr uint32_t overhead(Issue issue) { return drain_cycles(issue) + 1; }

/// Whether two iterations of a loop may issue together, if the loop suits.
constexpr bool may_pair(const Design& design, Issue issue) {
  return design.issue_width() == 2 && issue != Issue::Source && issue != Issue::MulImmediate &&
         issue != Issue::MulSource;
}
/// For each micro-op of a long loop that pairs if it may.
constexpr double best_cycles_per_uop(const Design& design, Issue issue) {
  return cycles_per_issue(design, issue) / (may_pair(design, issue) ? 2.0 : 1.0);
}

enum class Paired : uint8_t { Neither, Outer, Inner };

constexpr Paired paired_loop(const Design& design, Issue issue, const Loop& outer,
                             const Loop& inner) {
  if (!may_pair(design, issue)) return Paired::Neither;
  // The two iterations must write different banks, and share their weights or their source.
  const auto suits = [&](const Loop& loop) {
    return loop.count >= 2 && loop.dst % 2 == 1 && (issue != Issue::Gemm || loop.wgt == 0);
  };
  if (!suits(outer) || issue == Issue::HeldSource) {
    return suits(inner) ? Paired::Inner : Paired::Neither;
  }
  // An odd loop ends on a single iteration, which matters less in a longer one.
  const bool outer_wastes_less =
      inner.count % 2 == 1 && (outer.count % 2 == 0 || outer.count > inner.count);
  return suits(inner) && !outer_wastes_less ? Paired::Inner : Paired::Outer;
}

/// For two loops around `uops` micro-ops, which do not overwrite a held source.
constexpr uint64_t issue_cycles(const Design& design, Issue issue, const Loop& outer,
                                const Loop& inner, uint64_t uops) {
  const Paired paired = paired_loop(design, issue, outer, inner);
  const uint64_t outers = paired == Paired::Outer ? (outer.count + 1) / 2 : outer.count;
  const uint64_t inners = paired == Paired::Inner ? (inner.count + 1) / 2 : inner.count;
  if (issue == Issue::HeldSource) return outers * (1 + inners);
  return outers * inners * uops * cycles_per_issue(design, issue);
}

/// A held source is read again whenever a micro-op overwrites it, unless its inner loop ends there.
/// That takes a cycle, and another if it parts a pair.
constexpr uint64_t reread_cycles(const Design& design, const Alu& alu, const MicroOp& uop) {
  const bool pairs = paired_loop(design, Issue::HeldSource, alu.outer, alu.inner) == Paired::Inner;
  const int64_t last = alu.inner.count - 1;
  const int64_t stride = alu.inner.dst;
  uint64_t cycles = 0;
  for (int64_t o = 0; o < alu.outer.count; ++o) {
    const int64_t source_ahead = (uop.src + o * alu.outer.src) - (uop.dst + o * alu.outer.dst);
    if (stride == 0) {
      cycles += source_ahead == 0 ? last : 0;
    } else if (source_ahead >= 0 && source_ahead < last * stride && source_ahead % stride == 0) {
      cycles += pairs && source_ahead / stride % 2 == 0 ? 2 : 1;
    }
  }
  return cycles;
}

/// From start to retirement, for an instruction with at least one step.
constexpr uint64_t cycles_of(const Design& design, const Gemm& gemm,
                             std::span<const MicroOp> uops) {
  const Issue issue = gemm.reset ? Issue::Reset : Issue::Gemm;
  return issue_cycles(design, issue, gemm.outer, gemm.inner, uops.size()) + drain_cycles(issue);
}
constexpr uint64_t cycles_of(const Design& design, const Alu& alu, std::span<const MicroOp> uops) {
  const Issue issue = alu.use_imm ? immediate_issue(alu.op)
                                  : source_issue(alu.op, holds_source(alu.inner, uops.size()));
  return issue_cycles(design, issue, alu.outer, alu.inner, uops.size()) + drain_cycles(issue) +
         (issue == Issue::HeldSource ? reread_cycles(design, alu, uops[0]) : 0);
}

}  // namespace vtakit::timing
