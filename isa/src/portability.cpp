#include "vtakit/isa/portability.hpp"

#include <algorithm>
#include <array>

namespace vtakit {
namespace {

constexpr uint32_t kLongestLatency = 2;

std::optional<PipelineHazard> first_hazard(const LoopNest& nest, std::span<const MicroOp> uops,
                                           uint32_t latency, bool reads_source) {
  std::array<uint32_t, kLongestLatency> recent{};
  uint64_t step = 0;
  for (uint32_t o = 0; o < nest.outer.count; ++o) {
    for (uint32_t i = 0; i < nest.inner.count; ++i) {
      for (const MicroOp& uop : uops) {
        const uint32_t dst = uop.dst + o * nest.outer.dst + i * nest.inner.dst;
        const uint32_t src = uop.src + o * nest.outer.src + i * nest.inner.src;
        for (uint32_t back = 0; back < latency && back < step; ++back) {
          if (recent[back] == dst || (reads_source && recent[back] == src)) {
            return PipelineHazard{step, back + 1, recent[back]};
          }
        }
        recent = {dst, recent[0]};
        ++step;
      }
    }
  }
  return std::nullopt;
}

// A loop that moves every index alike shows all its hazards in a few iterations. The outer factors
// make up for the inner iterations that are left out; they may wrap, since only equality matters.
LoopNest shortened(LoopNest nest, bool reads_source) {
  constexpr uint32_t kEnough = kLongestLatency + 1;
  const auto is_uniform = [&](const Loop& loop) { return !reads_source || loop.src == loop.dst; };
  if (is_uniform(nest.outer)) nest.outer.count = std::min(nest.outer.count, kEnough);
  if (is_uniform(nest.inner) && nest.inner.count > kEnough) {
    const uint32_t left_out = (nest.inner.count - kEnough) * nest.inner.dst;
    nest.outer.dst -= left_out;
    nest.outer.src -= left_out;
    nest.inner.count = kEnough;
  }
  return nest;
}

std::optional<PipelineHazard> hazard_in(const LoopNest& nest, std::span<const MicroOp> uops,
                                        uint32_t latency, bool reads_source) {
  if (latency == 0 || !first_hazard(shortened(nest, reads_source), uops, latency, reads_source)) {
    return std::nullopt;
  }
  return first_hazard(nest, uops, latency, reads_source);
}

}  // namespace

std::optional<PipelineHazard> find_hazard(const Capabilities& hardware, const Gemm& gemm,
                                          std::span<const MicroOp> uops) {
  return hazard_in(gemm, uops, gemm.reset ? 0 : hardware.gemm_latency, false);
}

std::optional<PipelineHazard> find_hazard(const Capabilities& hardware, const Alu& alu,
                                          std::span<const MicroOp> uops) {
  return hazard_in(alu, uops, hardware.alu_latency, !alu.use_imm);
}

bool sources_meet_destinations(const LoopNest& nest, std::span<const MicroOp> uops) {
  std::vector<Range> sources;
  std::vector<Range> destinations;
  footprint(nest, uops, Operand::Src, sources);
  footprint(nest, uops, Operand::Dst, destinations);
  return std::ranges::any_of(sources, [&](Range source) {
    const auto next = std::ranges::upper_bound(destinations, source.first, {}, &Range::end);
    return next != destinations.end() && next->first < source.end();
  });
}

void StaleOutputs::update(const Load& load) {
  if (buffer_of(load.memory) != Memory::Acc || load.sram_count() == 0) return;
  std::fill_n(stale_.begin() + load.sram_base, load.sram_count(), true);
}

void StaleOutputs::mark(const LoopNest& nest, std::span<const MicroOp> uops, bool stale) {
  footprint(nest, uops, Operand::Dst, ranges_);
  for (const Range range : ranges_) std::fill_n(stale_.begin() + range.first, range.count, stale);
}

std::optional<Range> StaleOutputs::within(Range range) const {
  uint32_t first = range.first;
  uint32_t end = range.end();
  while (first != end && !stale_[first]) ++first;
  while (first != end && !stale_[end - 1]) --end;
  return first == end ? std::nullopt : std::optional(Range{first, end - first});
}

}  // namespace vtakit
