#include <fmt/core.h>

#include <algorithm>

#include "vtakit/isa/timing.hpp"
#include "vtakit/runtime/critical_path.hpp"
#include "vtakit/runtime/units.hpp"

namespace vtakit {
namespace {

// Time on the critical path, and the least that its work could take at full rate.
struct Share {
  uint64_t cycles = 0;
  uint64_t least = 0;

  bool is_efficient() const { return 5 * least >= 3 * cycles; }
};

enum class Resource : uint8_t { Gemm, Alu, Memory, Fetch, Sync };

Resource resource_of(Work work) {
  switch (work) {
    case Work::Gemm: return Resource::Gemm;
    case Work::Alu:
    case Work::Reset: return Resource::Alu;
    case Work::Fetch: return Resource::Fetch;
    case Work::Sync: return Resource::Sync;
    default: return Resource::Memory;
  }
}

struct Finding {
  std::string_view brief;
  std::string_view bound;
  std::string_view activity;
  std::string_view advice;
};

Finding finding_for(Resource resource, bool is_efficient, Core core) {
  const bool is_fast = core == Core::Fast;
  switch (resource) {
    case Resource::Gemm:
      if (is_efficient) {
        return {
            "GEMM", "The GEMM unit", "GEMM instructions",
            is_fast ? "A larger array would help." : "The fast core or a larger array would help."};
      }
      return {"GEMM overhead", "GEMM overhead", "GEMM instructions",
              is_fast
                  ? "They run well below two micro-ops a cycle: make their loops longer, and let "
                    "them pair (an odd dst factor with a wgt factor of 0)."
                  : "They are too short to fill the pipeline: make their loops longer."};
    case Resource::Alu:
      return {"ALU", "The ALU", "ALU instructions and resets",
              "Fewer and longer passes over the accumulators would help, as would a STORE that "
              "requantises."};
    case Resource::Memory:
      if (is_efficient) {
        return {"memory bandwidth", "Memory bandwidth", "loads and stores",
                "Reuse tiles on chip, so that fewer bytes cross the bus, or widen it."};
      }
      return {"memory latency", "Memory latency", "loads and stores",
              "They keep the bus far from full: move more data in each instruction."};
    case Resource::Fetch:
      return {"fetch", "Instruction fetch", "waits for instructions",
              "Use fewer instructions and launches, and give each more to do."};
    default:
      return {"tokens", "Synchronisation", "instructions that only move tokens",
              "Put their tokens on the instructions that do the work."};
  }
}

std::string room_for_overlap(const Profile& profile, uint64_t total) {
  std::array<uint64_t, kModules.size()> active{};
  for (const Retirement& one : profile.retirements) {
    if (opcode_of(one.bits) != Opcode::Finish) active[size_t(one.module)] += one.end - one.start;
  }
  const uint64_t busiest = std::ranges::max(active);
  if (busiest == 0 || 5 * busiest > 4 * total) return {};
  return fmt::format(" No module works more than {} of the time, which leaves room for overlap.",
                     percentage(busiest, total));
}

// At full rate.
uint64_t least_cycles(const Design& design, const Codec& codec, const RawInstruction& raw) {
  const Effort effort = effort_of(codec, raw);
  if (effort.bytes == 0) return effort.micro_ops / design.issue_width();
  const uint64_t beats = effort.bytes * 8 / design.bus_bits;
  if (is_load(raw)) return beats / timing::ports_for(design, transfer_of(raw).memory);
  const std::optional<Requantise> how = store_of(raw).requantise;
  return beats * timing::cycles_per_store_beat(design, how && how->addend);
}

// What takes most of a path, and how many cycles that is.
std::pair<Finding, uint64_t> greatest_share(const Profile& profile,
                                            const std::vector<Stretch>& path) {
  const Design& design = profile.design;
  const Codec codec(design.config);
  std::array<Share, size_t(Resource::Sync) + 1> shares{};
  for (const Stretch& stretch : path) {
    Share& share = shares[size_t(resource_of(stretch.work))];
    share.cycles += stretch.end - stretch.begin;
    share.least += least_cycles(design, codec, profile.retirements[stretch.instruction].bits);
  }
  const auto* top = std::ranges::max_element(shares, {}, &Share::cycles);
  return {finding_for(Resource(top - shares.begin()), top->is_efficient(), design.core),
          top->cycles};
}

}  // namespace

std::string_view bound_of(const Profile& profile, const std::vector<Stretch>& path) {
  return path.empty() ? "" : greatest_share(profile, path).first.brief;
}

std::string bottleneck(const Profile& profile, const std::vector<Stretch>& path) {
  if (path.empty()) return "No instruction has retired.";
  const auto [finding, cycles] = greatest_share(profile, path);
  const uint64_t total = path.back().end - path.front().begin;
  return fmt::format("{} bounds this run: {} take {} of the critical path. {}{}", finding.bound,
                     finding.activity, percentage(cycles, total), finding.advice,
                     room_for_overlap(profile, total));
}

}  // namespace vtakit
