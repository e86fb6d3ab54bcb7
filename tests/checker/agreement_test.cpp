// The model's checker against the slow one.

#include <fmt/core.h>

#include <map>

#include "slow/slow_checker.hpp"
#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/fuzz/generate.hpp"
#include "vtakit/fuzz/shrink.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::test {
namespace {

struct Comparison {
  FaultKind kind = FaultKind::None;  // As the model's checker has it.
  std::string disagreement;
};

Comparison compare_checkers(const Case& program) {
  Device device = open_device({.design = {program.config},
                               .simulation = {.values = Values::None},
                               .cycle_budget = 1 << 20});
  const ReplayResult result = replay(program, device, {.compare = false});
  for (const Diagnostic& diagnostic : result.diagnostics) {
    const bool gave_up =
        diagnostic.kind == FaultKind::Timeout || diagnostic.kind == FaultKind::Unchecked;
    if (gave_up) return {diagnostic.kind};
  }
  const Diagnostic error = result.faulted_run ? result.diagnostics.back() : Diagnostic{};

  const std::vector<Verdict> slow = check_slowly(program);
  for (size_t run = 0; run < slow.size(); ++run) {
    const bool stops = run == result.faulted_run;
    const Verdict fast = stops ? Verdict{error.kind, error.instruction} : Verdict{};
    // Before the host waits, a later launch may still turn such a read into a race.
    const bool may_go_on = !program.runs[run].wait && slow[run].kind == FaultKind::Uninitialised;
    if (fast != slow[run] && (stops || !may_go_on)) {
      return {error.kind,
              fmt::format("run {}: the slow checker says {} at {}, the model's {} at {}", run,
                          name(slow[run].kind), slow[run].instruction, name(fast.kind),
                          fast.instruction)};
    }
    if (stops) break;
  }
  return {error.kind};
}

std::string shrunk_listing(const Case& program) {
  const Case small = fuzz::shrink(
      program, [](const Case& tried) { return !compare_checkers(tried).disagreement.empty(); });
  std::string text = compare_checkers(small).disagreement;
  for (size_t run = 0; run < small.runs.size(); ++run) {
    text += fmt::format("\nrun {} at {:#x}{}", run, small.runs[run].instructions.address,
                        small.runs[run].wait ? "" : ", without a wait");
    for (const RawInstruction& raw : small.instructions(run)) {
      text += "\n  " + disassemble(Codec(small.config), raw);
    }
  }
  return text;
}

// Aims a STORE at the instructions of some launch.
Case damage_store(Case program, fuzz::Random& random) {
  const size_t run = random.below(program.runs.size());
  const Launch victim = program.runs[random.below(program.runs.size())].instructions;
  const uint32_t address = victim.address + sizeof(RawInstruction) * random.below(victim.count);
  const uint32_t base = program.runs[run].base.out;
  std::vector<RawInstruction> code = program.instructions(run);
  for (RawInstruction& raw : code) {
    if (opcode_of(raw) != Opcode::Store || base > address || !random.one_in(3)) continue;
    kFixedSlot<Field::DramBase>.set(raw, (address - base) / program.config.lanes());
    break;
  }
  fuzz::replace_instructions(program.runs[run], code);
  return program;
}

using Damage = Case (*)(Case, fuzz::Random&);

// Returns how often each fault came up.
std::map<FaultKind, uint64_t> require_agreement(Damage damage, uint64_t seeds) {
  std::map<FaultKind, uint64_t> seen;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    fuzz::Random random(seed);
    const Config config = seed % 4 == 0 ? fuzz::random_config(random) : Config{};
    const Case program =
        damage(fuzz::generate(seed, {.config = config, .stores_micro_ops = false}), random);
    const Comparison comparison = compare_checkers(program);
    if (!comparison.disagreement.empty()) FAIL("seed " << seed << ", " << shrunk_listing(program));
    ++seen[comparison.kind];
  }
  return seen;
}

void print_kinds(std::string_view title, const std::map<FaultKind, uint64_t>& seen) {
  fmt::print("{}:", title);
  for (const auto& [kind, count] : seen) fmt::print(" {} {};", count, name(kind));
  fmt::print("\n");
}

}  // namespace

TEST_CASE("both checkers agree on programs with damaged tokens") {
  auto seen = require_agreement(fuzz::damage_tokens, 1500);
  for (const FaultKind kind : {FaultKind::None, FaultKind::Race, FaultKind::Deadlock}) {
    CHECK(seen[kind] > 100);
  }
}

TEST_CASE("both checkers agree on programs with damaged bits") {
  auto seen = require_agreement(fuzz::damage_bits, 1000);
  for (auto kind = size_t(FaultKind::None); kind <= size_t(FaultKind::Uninitialised); ++kind) {
    CAPTURE(kFaultNames[kind]);
    CHECK(seen[FaultKind(kind)] > 0);
  }
}

TEST_CASE("both checkers agree on programs that store over their instructions") {
  auto seen = require_agreement(damage_store, 500);
  CHECK(seen[FaultKind::Race] > 20);
}

TEST_CASE("both checkers agree in a long campaign", "[.campaign]") {
  print_kinds("tokens", require_agreement(fuzz::damage_tokens, 50'000));
  print_kinds("bits", require_agreement(fuzz::damage_bits, 30'000));
  print_kinds("stores", require_agreement(damage_store, 20'000));
}

TEST_CASE("the slow checker names the recorded faults") {
  for (const auto& folder : cases_in("faults")) {
    const Verdict verdict = check_slowly(read_case(folder)).back();
    const std::string reference = read_file(folder / "reference.json", 1 << 16);
    CHECK_THAT(reference, ContainsSubstring(fmt::format("\"error\": \"{}\"", name(verdict.kind))));
    CHECK_THAT(reference,
               ContainsSubstring(fmt::format("\"instruction\": {}\n", verdict.instruction)));
  }
}

TEST_CASE("removing any one token wait of a network is reported, or is harmless", "[cases]") {
  const std::string network =
      GENERATE("dense-1x256x128", "mobilenet-d8", "resnet18-c04", "resnet18-c07", "resnet18-c10");
  const Case original = read_case(case_path("networks") / network);
  const std::vector<RawInstruction> code = original.instructions(0);
  REQUIRE(check_slowly(original) == std::vector{Verdict{}});

  std::map<FaultKind, uint64_t> seen;
  for (size_t index = 0; index < code.size(); ++index) {
    for (const Slot wait : {kFixedSlot<Field::PopPrev>, kFixedSlot<Field::PopNext>}) {
      if (wait.get(code[index]) == 0) continue;
      std::vector<RawInstruction> mutated = code;
      wait.set(mutated[index], 0);
      Case mutant = original;
      fuzz::replace_instructions(mutant.runs[0], mutated);
      const Comparison comparison = compare_checkers(mutant);
      CAPTURE(network, index, wait.lsb, name(comparison.kind));
      REQUIRE(comparison.disagreement.empty());
      REQUIRE((comparison.kind == FaultKind::Race || comparison.kind == FaultKind::None));
      ++seen[comparison.kind];
    }
  }
  print_kinds(network, seen);
  CHECK(seen[FaultKind::Race] > 0);
}

}  // namespace vtakit::test
