#include "vtakit/fuzz/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/fuzz/generate.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/runtime/lockstep.hpp"
#include "vtakit/sim/datapath.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit::fuzz {
namespace {

constexpr uint64_t kLegalBudget = 1 << 24;
constexpr uint64_t kNoiseBudget = 20'000;
constexpr uint64_t kLongestWait = 1 << 23;

// Gives every instruction of a run to the kernels of each instruction set, which the model alone
// would not: it picks the best. Throws Error where they differ from the model's scalar values.
class Kernels {
 public:
  explicit Kernels(sim::Model& model) : model_(model), codec_(model.design().config) {
    for (const std::string& target : sim::simd_targets()) {
      datapaths_.emplace_back(target, sim::make_simd_datapath(codec_.config(), target));
    }
  }

  void follow(const Bases& bases) {
    bases_ = bases;
    model_.machine().set_bases(bases);
    while (const auto ran = model_.machine().step()) {
      ran_ = *ran;
      std::visit([&](const auto& op) { repeat(op); }, codec_.decode(ran->bits).operation);
    }
  }

 private:
  void repeat(const Finish& /*finish*/) {}

  void repeat(const Load& load) {
    if (load.sram_count() == 0 || load.memory == Memory::Uop) return;
    const DramRows rows =
        dram_rows(load, codec_.config().element_bytes(load.memory), bases_.of(load.memory));
    std::vector<std::byte> bytes(rows.count * rows.row_bytes);
    for (size_t y = 0; y < rows.count; ++y) {
      model_.dram().read(rows.address + y * rows.stride,
                         {&bytes[y * rows.row_bytes], size_t(rows.row_bytes)});
    }
    for (auto& [target, kernels] : datapaths_) {
      kernels->load(load, {bytes.data(), size_t(rows.row_bytes)});
    }
    compare(buffer_of(load.memory), {load.sram_base, uint32_t(load.sram_count())});
  }

  void repeat(const Store& store) {
    if (store.sram_count() == 0) return;
    const DramRows rows = dram_rows(store, codec_.config().lanes(), bases_.out);
    const auto row_bytes = size_t(rows.row_bytes);
    std::vector<std::byte> bytes(rows.count * row_bytes);
    std::vector<std::byte> expected;
    for (auto& [target, kernels] : datapaths_) {
      kernels->store(store, {bytes.data(), row_bytes});
      for (size_t y = 0; y < rows.count; ++y) {
        // The next row may have overwritten the end of this one.
        expected.resize(y + 1 == rows.count ? row_bytes : std::min<size_t>(row_bytes, rows.stride));
        model_.dram().read(rows.address + y * rows.stride, expected);
        if (!std::equal(expected.begin(), expected.end(), &bytes[y * row_bytes])) {
          fail(fmt::format("{} stores other bytes in row {}", target, y));
        }
      }
    }
  }

  template <std::derived_from<LoopNest> Operation>
  void repeat(const Operation& op) {
    if (op.steps() == 0) return;
    std::vector<MicroOp> uops;
    for (uint32_t i = op.uop_begin; i < op.uop_end; ++i) {
      uops.push_back(codec_.decode(uint32_t(model_.peek(Memory::Uop, i)[0])));
    }
    for (auto& [target, kernels] : datapaths_) {
      if constexpr (std::same_as<Operation, Gemm>) {
        kernels->gemm(op, uops);
      } else {
        kernels->alu(op, uops);
      }
    }
    std::vector<Range> ranges;
    footprint(op, uops, Operand::Dst, ranges);
    for (const Range range : ranges) compare(Memory::Acc, range);
  }

  void compare(Memory buffer, Range range) const {
    for (uint32_t index = range.first; index < range.end(); ++index) {
      const std::vector<int32_t> scalar = model_.peek(buffer, index);
      for (const auto& [target, kernels] : datapaths_) {
        const std::vector<int32_t> simd = kernels->peek(buffer, index);
        if (simd == scalar) continue;
        const auto [in_scalar, in_simd] = std::ranges::mismatch(scalar, simd);
        fail(fmt::format("{}[{}][{}] scalar={} {}={}", name(buffer), index,
                         in_scalar - scalar.begin(), *in_scalar, target, *in_simd));
      }
    }
  }

  [[noreturn]] void fail(const std::string& what) const {
    throw Error(fmt::format("run {}, instruction {}: {}\n   {}", ran_.launch, ran_.index, what,
                            disassemble(codec_, ran_.bits)));
  }

  sim::Model& model_;
  Codec codec_;
  std::vector<std::pair<std::string, std::unique_ptr<sim::Datapath>>> datapaths_;
  Bases bases_;
  sim::Placed ran_;
};

std::string describe(const ReplayResult& result) {
  if (result.faulted_run) {
    return fmt::format("run {}: {}", *result.faulted_run, to_string(result.diagnostics.back()));
  }
  return result.mismatch ? to_string(*result.mismatch) : "a result";
}

std::string differences(const Counters& some, std::string_view whose, const Counters& others,
                        std::string_view whose_else) {
  std::string lines;
  for (size_t i = 0; i < kCounterNames.size(); ++i) {
    if (some.values[i] == others.values[i]) continue;
    lines += fmt::format("\n   {} {}={} {}={}", kCounterNames[i], whose, some.values[i], whose_else,
                         others.values[i]);
  }
  return lines;
}

FaultKind fault_of(const ReplayResult& result) {
  return result.faulted_run ? result.diagnostics.back().kind : FaultKind::None;
}

ReplayResult run_fresh(const Case& program, const DeviceOptions& options) {
  Device device = open_device(options);
  return replay(program, device);
}

// Runs the scalar reference with the kernels beside it, and has the case expect all its memory.
Counters record(Case& program, const Design& design) {
  Device device = open_device({.design = design, .simulation = {.values = Values::Scalar}});
  Kernels kernels(dynamic_cast<sim::Model&>(device.platform()));
  std::map<uint32_t, Blob> written;
  std::vector<Blob> results;
  simulation_of(device).observe([](const Retirement&) {});  // Or it would skip turns of a loop.
  const ReplayResult result =
      replay(program, device,
             {.after_launch = [&](size_t run) { kernels.follow(program.runs[run].base); },
              .after_run =
                  [&](size_t index, const Case::Run& run, const CaseMemory& memory) {
                    for (const Blob& blob : run.write) written.emplace(blob.address(), blob);
                    if (index + 1 != program.runs.size()) return;
                    for (const auto& [address, blob] : written) {
                      results.emplace_back(address, memory.read(address, size_t(blob.size())),
                                           fmt::format("expected-{:08x}.bin", address));
                    }
                  }});
  program.runs.back().expect = std::move(results);
  return result.counters;
}

void require_agreement(const Verification& result) {
  if (result.difference) throw Error(to_string(*result.difference));
  if (!result.breach.empty()) throw Error(result.breach);
  if (!result.rtl.ok()) throw Error("the RTL ends in " + describe(result.rtl));
  for (auto i = size_t(Counter::InpLoadBytes); i <= size_t(Counter::AluOps); ++i) {
    const uint64_t model = result.model.counters.values[i];
    const uint64_t rtl = result.rtl.counters.values[i];
    if (model != rtl) throw Error(fmt::format("{} model={} rtl={}", kCounterNames[i], model, rtl));
  }
}

void require_timing(const Verification& result, const Trial& trial, Judgement& judgement) {
  const Counters& model = result.model.counters;
  const Counters& rtl = result.rtl.counters;
  judgement.rtl_cycles = rtl.cycles();
  judgement.is_exact = model == rtl && !result.drift;
  const uint64_t allowed =
      rtl.cycles() > 10'000 ? rtl.cycles() / 100 : std::max<uint64_t>(rtl.cycles() * 3 / 100, 30);
  const auto [fewer, more] = std::minmax({model.cycles(), rtl.cycles()});
  if (judgement.is_exact || (!trial.exact && more - fewer <= allowed)) return;

  throw Error((result.drift ? to_string(*result.drift) : "the counters differ") +
              differences(model, "model", rtl, "rtl"));
}

// Leaves in judgement.failed the stage that throws.
void compare_back_ends(Case& program, const Trial& trial, Judgement& judgement) {
  judgement.failed = Stage::Checker;
  for (Case::Run& run : program.runs) run.expect.clear();
  DeviceOptions options{.design = trial.design, .cycle_budget = kLegalBudget};
  const ReplayResult checked = run_fresh(program, options);
  judgement.fault = fault_of(checked);
  judgement.model_cycles = checked.counters.cycles();
  if (!checked.ok()) throw Error(describe(checked));

  judgement.failed = Stage::Simd;
  const Counters observed = record(program, trial.design);
  if (observed != checked.counters) {
    judgement.failed = Stage::Timing;
    throw Error("an observer changes the model's counters" +
                differences(checked.counters, "alone", observed, "observed"));
  }
  if (!trial.with_rtl) {
    const ReplayResult simd = run_fresh(program, options);
    if (!simd.ok()) throw Error(describe(simd));
    return;
  }

  judgement.failed = Stage::Rtl;
  options.cycle_budget = 10 * judgement.model_cycles + kNoiseBudget;  // A hang ends soon.
  options.simulation.power_up_seed = trial.seed;
  const Verification steady = verify(program, options);
  if (!steady.model.ok()) {
    judgement.failed = Stage::Simd;
    throw Error(describe(steady.model));
  }
  require_agreement(steady);

  judgement.failed = Stage::StalledRtl;
  options.simulation.stall_seed = trial.seed;
  require_agreement(verify(program, options));

  judgement.failed = Stage::Timing;
  require_timing(steady, trial, judgement);
}

void require_recovery(Device& device, const Trial& trial) {
  Case next = generate(trial.seed, {.config = trial.design.config});
  record(next, trial.design);
  device.reset();  // A result may leave spare tokens.
  device.set_cycle_budget(kLegalBudget);
  const ReplayResult result = replay(next, device);
  if (!result.ok()) throw Error("the next program on that device ends in " + describe(result));
}

// Whether the RTL's ending fits the model's fault. It need not be the same: the RTL stops at a bad
// instruction, where the model moves its tokens and goes on to look for a fault at a lower index.
bool can_follow(const ReplayResult& model, const ReplayResult& rtl) {
  using enum FaultKind;
  if (fault_of(rtl) == Timeout) return false;
  if (!rtl.faulted_run || rtl.faulted_run != model.faulted_run) return false;
  if (*rtl.faulted_run != 0) return true;  // The indices may be of different launches.

  const Diagnostic& lowest = model.diagnostics.back();
  const Diagnostic& met = rtl.diagnostics.back();
  if (met.instruction == lowest.instruction) {
    return met.kind == lowest.kind || (met.kind == DramRange && lowest.kind == SramRange);
  }
  return met.instruction > lowest.instruction && met.kind != Deadlock && met.kind != NoFinish;
}

// The cycles of an instruction that overlaps with nothing, and whose every element is a burst.
uint64_t slowest_cycles(const RawInstruction& raw, const Codec& codec, const Design& design) {
  switch (opcode_of(raw)) {
    case Opcode::Gemm:
    case Opcode::GemmWith: return std::get<Gemm>(codec.decode(raw).operation).steps();
    case Opcode::Alu: return std::get<Alu>(codec.decode(raw).operation).steps();
    case Opcode::Load:
    case Opcode::FilledLoad:
    case Opcode::Store: {
      const Transfer transfer = transfer_of(raw);
      const uint64_t elements =  // A transfer stops at the end of its buffer.
          std::min<uint64_t>(transfer.sram_count(), design.config.depth(transfer.memory));
      return elements *
             (design.memory_latency + 1 + design.config.element_bytes(transfer.memory) / 8);
    }
    default: return 0;
  }
}

// More cycles than the RTL can need for a program, even with stalls.
uint64_t longest_time(const Case& program, const Design& design) {
  constexpr uint64_t kOverhead = 10;
  constexpr uint64_t kSlowdown = 10;
  const Codec codec(design.config);
  uint64_t total = 0;
  for (size_t run = 0; run < program.runs.size(); ++run) {
    for (const RawInstruction& raw : program.instructions(run)) {
      total += design.memory_latency + kOverhead + slowest_cycles(raw, codec, design);
    }
  }
  return kNoiseBudget + kSlowdown * total;
}

void compare_endings(Case& program, const Trial& trial, Judgement& judgement) {
  judgement.failed = Stage::Ending;
  for (Case::Run& run : program.runs) run.expect.clear();
  DeviceOptions options{.design = trial.design, .cycle_budget = kNoiseBudget};
  Device model = open_device(options);
  const ReplayResult strict = replay(program, model);
  judgement.fault = fault_of(strict);
  if (strict.ok()) return compare_back_ends(program, trial, judgement);
  require_recovery(model, trial);

  options.simulation = {.values = Values::Scalar,
                        .allowed = {FaultKind::Race, FaultKind::Uninitialised}};
  const ReplayResult lenient = run_fresh(program, options);
  if (!trial.with_rtl) return;

  options.backend = "rtl";
  options.simulation = {.stall_seed = trial.seed, .power_up_seed = trial.seed};
  // Hardware cannot see a race or an uninitialised read, and after one it may do anything.
  bool must_follow =
      !lenient.ok() && lenient.diagnostics.size() == 1 && fault_of(lenient) != FaultKind::Timeout;
  // The model names a fault without waiting for it. The RTL gets all the time that it could need,
  // so that a timeout is a hang, unless noise has made a loop too long to wait for.
  const uint64_t time = longest_time(program, trial.design);
  if (must_follow && time <= kLongestWait) options.cycle_budget = time;
  Device rtl = trial.open_rtl(options);
  const ReplayResult ended = replay(program, rtl);
  if (fault_of(ended) == FaultKind::Timeout && time > kLongestWait) must_follow = false;
  if (must_follow && !can_follow(lenient, ended)) {
    throw Error(
        fmt::format("the RTL ends in {}\nand the model in {}", describe(ended), describe(lenient)));
  }
  require_recovery(rtl, trial);
}

Judgement attempt(void (*compare)(Case&, const Trial&, Judgement&), Case& program,
                  const Trial& trial) {
  Judgement judgement;
  try {
    compare(program, trial, judgement);
    judgement.failed = Stage::None;
  } catch (const std::exception& error) {
    judgement.message = error.what();
  }
  return judgement;
}

}  // namespace

Judgement judge(Case& program, const Trial& trial) {
  return attempt(compare_back_ends, program, trial);
}

Judgement judge_any(Case& program, const Trial& trial) {
  return attempt(compare_endings, program, trial);
}

}  // namespace vtakit::fuzz
