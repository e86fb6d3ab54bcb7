#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "vtakit/isa/portability.hpp"

namespace vtakit {
namespace {

constexpr std::string_view kOnlyTokens = "to move tokens alone, load micro-ops with x_size 0";

bool source_is_destination(const Alu& alu, std::span<const MicroOp> uops) {
  const auto in_step = [](const Loop& loop) { return loop.count == 1 || loop.src == loop.dst; };
  return in_step(alu.outer) && in_step(alu.inner) &&
         std::ranges::all_of(uops, [](const MicroOp& uop) { return uop.src == uop.dst; });
}

std::string describe(const PipelineHazard& hazard) {
  return fmt::format("reads acc[{}] in step {} before the result of step {} has reached it",
                     hazard.accumulator, hazard.step, hazard.step - hazard.distance);
}

// What an instruction of the extension does, and how to do without it.
std::pair<std::string_view, std::string_view> describe_extension(const RawInstruction& raw) {
  switch (format_of(raw)) {
    case Format::Requantise:
      return {"requantise in a STORE", "requantise with ALU instructions, and use a plain STORE"};
    case Format::GemmWith:
      return {"assign or take a maximum in a GEMM",
              "reset first and use a plain GEMM; take a maximum with the ALU"};
    case Format::FilledLoad: return {"pad with a fill", "pad with zeros, or pad the data in DRAM"};
    default:
      if (transfer_of(raw).memory == Memory::Param) {
        return {"load PARAM",
                "requantise with ALU instructions, which take their constants from ACC"};
      }
      return {"load diagonal weights", "load whole weight elements"};
  }
}

}  // namespace

PortabilityChecker::PortabilityChecker(const Config& config, Target target, Peek peek)
    : codec_(config),
      target_(target),
      hardware_(capabilities_of(target)),
      peek_(std::move(peek)),
      stale_(config, false) {}

PortabilityChecker::Finding PortabilityChecker::flaw(std::string_view behaviour,
                                                     std::string_view help) const {
  return {FaultKind::Portability,
          fmt::format("{} {}\n   help: {}", name(target_), behaviour, help)};
}

PortabilityChecker::Result PortabilityChecker::check(const RawInstruction& raw,
                                                     std::span<const MicroOp> uop_buffer) {
  if (!hardware_.has_extension && needs_extension(raw)) {
    const auto [ability, help] = describe_extension(raw);
    return flaw(fmt::format("lacks the extension, and so cannot {}", ability), help);
  }
  const auto operation = codec_.decode(raw).operation;
  switch (opcode_of(raw)) {
    case Opcode::Load:
    case Opcode::FilledLoad: return check(std::get<Load>(operation));
    case Opcode::Store: return check(std::get<Store>(operation));
    case Opcode::Gemm:
    case Opcode::GemmWith: return check_loops(std::get<Gemm>(operation), uop_buffer);
    case Opcode::Alu: return check_loops(std::get<Alu>(operation), uop_buffer);
    default: return std::nullopt;
  }
}

PortabilityChecker::Result PortabilityChecker::check(const Load& load) {
  stale_.update(load);
  if (load.x_size == 0) {
    if (hardware_.decodes_sparsely && load.memory > Memory::Acc) {
      return flaw("does not decode a load of this memory, and loses its tokens", kOnlyTokens);
    }
    const bool is_framed = load.memory == Memory::Inp || load.memory == Memory::Acc;
    const bool has_area =
        load.padded_width() != 0 && load.pad.top + load.y_size + load.pad.bottom != 0;
    if (!hardware_.ignores_bare_padding && is_framed && has_area) {
      return flaw("writes the padding of a load whose x_size is 0", "clear the padding fields");
    }
    return std::nullopt;
  }
  if (!hardware_.skips_empty_work && load.y_size == 0) {
    return flaw("does not stop a load whose y_size is 0", kOnlyTokens);
  }
  if (!hardware_.loads_uop_tiles && load.memory == Memory::Uop &&
      (load.y_size != 1 || load.pad.any())) {
    return flaw("loads one unpadded row of micro-ops, whatever y_size and the padding say",
                "use one load for each row");
  }
  if (load.sram_count() == 0) return std::nullopt;
  if (!hardware_.loads_8_bit_accumulators && load.memory == Memory::Acc8Bit) {
    return flaw("cannot load 8-bit accumulators",
                "load them as inputs, and multiply by an identity matrix");
  }
  if (!hardware_.pads_weights && load.memory == Memory::Wgt && load.pad.any()) {
    return flaw("ignores the padding of weights", "load the zeros from DRAM");
  }
  if (!hardware_.pads_accumulators && load.memory == Memory::Acc && load.pad.any()) {
    return flaw("ignores the padding of accumulators, in its ready-made bitstream",
                "reset the padding, and load each row to its place");
  }
  if (load.memory == Memory::Uop && load.sram_base + load.sram_count() > hardware_.most_uops) {
    return flaw(fmt::format("holds {} micro-ops, and this load reaches uop[{}]",
                            hardware_.most_uops, load.sram_base + load.sram_count() - 1),
                "reuse the lower part of the buffer");
  }
  return std::nullopt;
}

PortabilityChecker::Result PortabilityChecker::check(const Store& store) const {
  if (!hardware_.skips_empty_work && store.x_size != 0 && store.y_size == 0) {
    return flaw("does not stop a store whose y_size is 0", "to move tokens alone, use x_size 0");
  }
  if (hardware_.stores_accumulators || store.sram_count() == 0) return std::nullopt;
  const auto stale = stale_.within({store.sram_base, uint32_t(store.sram_count())});
  if (!stale) return std::nullopt;
  return flaw(
      fmt::format("stores old values from acc[{}..{}]: a load or a reset does not reach the "
                  "buffer that it stores from",
                  stale->first, stale->end() - 1),
      "add the immediate 0 to them first");
}

template <class Operation>
PortabilityChecker::Result PortabilityChecker::check_loops(const Operation& op,
                                                           std::span<const MicroOp> uop_buffer) {
  if (op.steps() == 0) {
    if (hardware_.skips_empty_work) return std::nullopt;
    return flaw("runs an empty loop for its largest count", kOnlyTokens);
  }
  const auto uops = uop_buffer.subspan(op.uop_begin, op.uop_end - op.uop_begin);
  // Micro-ops that the program stored itself are unknown without values, and may point anywhere.
  for (const Use& use : uses(op)) {
    if (highest_index(op, uops, use.operand) >= codec_.config().depth(use.buffer)) return {};
  }
  stale_.update(op, uops);
  return check(op, uops);
}

PortabilityChecker::Result PortabilityChecker::check(const Gemm& gemm,
                                                     std::span<const MicroOp> uops) const {
  const auto hazard = find_hazard(hardware_, gemm, uops);
  if (!hazard) return std::nullopt;
  return flaw(describe(*hazard), fmt::format("put {} other destinations between the two steps, or "
                                             "give them an instruction each",
                                             hardware_.gemm_latency));
}

PortabilityChecker::Result PortabilityChecker::check(const Alu& alu,
                                                     std::span<const MicroOp> uops) const {
  if (!hardware_.multiplies && alu.op == AluOp::Mul) {
    return flaw("has no MUL", "shift and add, as a Builder with this target does");
  }
  if (!hardware_.immediate_updates_dst && alu.use_imm && !source_is_destination(alu, uops)) {
    return flaw("combines an immediate with acc[src], not with acc[dst]",
                "make src and its factors equal to dst and its factors");
  }
  if (const auto hazard = find_hazard(hardware_, alu, uops)) {
    return flaw(describe(*hazard),
                "put another step between the two, or give them an instruction each");
  }
  return alu.op == AluOp::Shr ? check_shift(alu, uops) : std::nullopt;
}

PortabilityChecker::Result PortabilityChecker::check_shift(const Alu& alu,
                                                           std::span<const MicroOp> uops) const {
  const auto limits = alu.use_imm ? hardware_.shifts_by_immediate : hardware_.shifts_by_lane;
  const auto limited = [&](const std::string& rest) {
    return flaw(
        fmt::format("shifts by {} from {} to {} only, and {}", alu.use_imm ? "immediates" : "lanes",
                    limits.lowest, limits.highest, rest),
        "shift in several parts");
  };
  if (alu.use_imm) {
    if (limits.contains(alu.imm)) return std::nullopt;
    return limited(fmt::format("this is {}", alu.imm));
  }
  if (hardware_.shift_sign_from_immediate && alu.imm < 0) {
    return flaw("shifts left if the immediate is negative, even where it is not in use",
                "clear the immediate");
  }
  if (limits.contains(INT32_MIN)) return std::nullopt;
  if (!peek_ || sources_meet_destinations(alu, uops)) {
    return Finding{FaultKind::Unchecked, limited("these amounts are not known in advance").message};
  }
  std::vector<Range> sources;
  footprint(alu, uops, Operand::Src, sources);
  for (const Range range : sources) {
    for (uint32_t index = range.first; index < range.end(); ++index) {
      for (const int32_t amount : peek_(index)) {
        if (!limits.contains(amount))
          return limited(fmt::format("acc[{}] holds {}", index, amount));
      }
    }
  }
  return std::nullopt;
}

}  // namespace vtakit
