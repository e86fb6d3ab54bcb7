#include <map>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/fuzz/campaign.hpp"
#include "vtakit/fuzz/generate.hpp"
#include "vtakit/fuzz/shrink.hpp"
#include "vtakit/isa/codec.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit::test {
namespace {

using Features = std::map<std::string, int>;

void note_instruction(const Codec& codec, const RawInstruction& raw, Features& seen) {
  const Instruction instruction = codec.decode(raw);
  if (codec.encode(instruction) != raw) ++seen["junk bits"];
  if (const auto* load = std::get_if<Load>(&instruction.operation); load && load->x_size != 0) {
    if (load->pad.any()) ++seen["padded " + std::string(name(load->memory))];
    if (load->pad.any() && load->fill) ++seen["filled"];
    if (load->y_size > 1 && load->x_stride < load->x_size) ++seen["overlapping rows"];
    if (load->memory == Memory::Uop && load->x_size * load->y_size > 512) ++seen["513 micro-ops"];
  }
  if (const auto* store = std::get_if<Store>(&instruction.operation); store && store->requantise) {
    const Requantise& how = *store->requantise;
    ++seen["scales by " + std::string(kScalesStepNames.at(size_t(how.step)))];
    if (how.addend && how.uses_table) ++seen["addend and table"];
    if (how.scales == kChannelBlocks - 1) ++seen["last scales"];
  }
  if (const auto* gemm = std::get_if<Gemm>(&instruction.operation); gemm && gemm->steps() > 8) {
    if (gemm->combine == Combine::Assign) ++seen["assigning gemm"];
    if (gemm->combine == Combine::Max) ++seen["maximum in a gemm"];
  }
  if (const auto* alu = std::get_if<Alu>(&instruction.operation)) {
    ++seen[alu->steps() == 0 ? "empty loop"
                             : std::string(name(alu->op)) + (alu->use_imm ? "i" : "")];
  }
}

void note_program(const Case& program, Features& seen) {
  const Codec codec(program.config);
  int tokens = 0;  // From load to compute, in program order.
  for (size_t run = 0; run < program.runs.size(); ++run) {
    for (const RawInstruction& raw : program.instructions(run)) {
      note_instruction(codec, raw, seen);
      if (module_of(raw) == Module::Load && tokens_of(raw).push_next) ++tokens;
      if (module_of(raw) == Module::Compute && tokens_of(raw).pop_prev) --tokens;
      if (tokens < 0) ++seen["backward token"];
      if (tokens > int(kTokenQueueDepth)) ++seen["full token queue"];
    }
    if (program.runs[run].wait && tokens > 0) ++seen["spare token"];
    if (tokens < 0) ++seen["token from a later launch"];
  }
  Device device = open_device({.simulation = {.values = Values::None}});
  for (const Diagnostic& warning : replay(program, device).diagnostics) {
    if (warning.kind == FaultKind::Unchecked) ++seen["stored micro-ops"];
  }
}

size_t length_of(const Case& program) {
  size_t count = 0;
  for (const Case::Run& run : program.runs) count += run.instructions.count;
  return count;
}

// A core that reports no fault, but says that it is running until it is reset.
class HangingCore final : public Platform {
 public:
  static Device open(const DeviceOptions& options) {
    Device device(std::make_shared<HangingCore>(options.design));
    device.set_cycle_budget(options.cycle_budget);
    return device;
  }
  explicit HangingCore(const Design& design) : model_(design, {}) {}

  uint32_t read_register(uint32_t offset) override {
    const uint32_t value = model_.read_register(offset);
    const bool has_fault = (value >> reg::kStatusFaultShift & reg::kStatusFaultMask) != 0;
    return offset == reg::kStatus && has_fault ? reg::kStatusRunning : value;
  }
  uint64_t advance(uint64_t cycles) override { return std::max(model_.advance(cycles), cycles); }

  Design design() const override { return model_.design(); }
  void write_register(uint32_t offset, uint32_t value) override {
    model_.write_register(offset, value);
  }
  DmaRegion allocate(size_t bytes) override { return model_.allocate(bytes); }
  std::optional<DmaRegion> allocate_at(uint32_t address, size_t bytes) override {
    return model_.allocate_at(address, bytes);
  }
  void release(const DmaRegion& region) noexcept override { model_.release(region); }
  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    model_.flush(region, offset, bytes);
  }
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) override {
    model_.invalidate(region, offset, bytes);
  }

 private:
  sim::Model model_;
};

Case with_illegal_instruction(Case program) {
  std::vector<RawInstruction> code = program.instructions(0);
  kFixedSlot<Field::Opcode>.set(*code.emplace(code.begin()), 6);
  fuzz::replace_instructions(program.runs[0], code);
  return program;
}

}  // namespace

TEST_CASE("the generator reaches the corners of the instruction set") {
  Features seen;
  for (uint64_t seed = 0; seed < 5000; ++seed) note_program(fuzz::generate(seed), seen);
  for (const char* feature : {"junk bits",
                              "padded uop",
                              "padded wgt",
                              "padded inp",
                              "padded acc",
                              "padded acc8",
                              "padded param",
                              "padded diag",
                              "filled",
                              "scales by never",
                              "scales by row",
                              "scales by element",
                              "addend and table",
                              "last scales",
                              "assigning gemm",
                              "maximum in a gemm",
                              "overlapping rows",
                              "513 micro-ops",
                              "empty loop",
                              "min",
                              "max",
                              "add",
                              "shr",
                              "mul",
                              "mini",
                              "maxi",
                              "addi",
                              "shri",
                              "muli",
                              "backward token",
                              "full token queue",
                              "spare token",
                              "token from a later launch",
                              "stored micro-ops"}) {
    CAPTURE(feature);
    CHECK(seen[feature] > 0);
  }
}

TEST_CASE("a campaign counts the same whatever the number of threads") {
  fuzz::Campaign campaign{.with_rtl = false, .any_config = true, .last_seed = 199};
  const fuzz::Report alone = fuzz::run(campaign);
  campaign.threads = 3;
  const fuzz::Report together = fuzz::run(campaign);
  CHECK(!alone.finding);
  CHECK(together.tally.programs == 200);
  CHECK(together.tally.instructions == alone.tally.instructions);
}

TEST_CASE("a faulty program fails where a legal one is expected, and passes as arbitrary bits") {
  Case program = with_illegal_instruction(fuzz::generate(1));
  const fuzz::Trial trial{.with_rtl = fuzz::has_rtl()};
  CHECK(fuzz::judge(program, trial).failed == fuzz::Stage::Checker);
  const fuzz::Judgement lenient = fuzz::judge_any(program, trial);
  CHECK(lenient.failed == fuzz::Stage::None);
  CHECK(lenient.fault == FaultKind::IllegalInstruction);
}

TEST_CASE("a core that hangs where it should name a fault fails") {
  Case program = with_illegal_instruction(fuzz::generate(1));
  const fuzz::Judgement judgement = fuzz::judge_any(program, {.open_rtl = HangingCore::open});
  CHECK(judgement.failed == fuzz::Stage::Ending);
  CHECK_THAT(judgement.message, ContainsSubstring("the RTL ends in run 0: error[timeout]"));
}

TEST_CASE("shrinking leaves little but what the failure needs") {
  const auto multiplies = [](const Case& program) {
    Device device = open_device();
    const ReplayResult result = replay(program, device);
    return result.ok() && result.counters[Counter::GemmOps] != 0;
  };
  size_t before = 0;
  size_t after = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const Case program = fuzz::generate(seed);
    if (!multiplies(program)) continue;
    const Case small = fuzz::shrink(program, multiplies);
    CHECK(multiplies(small));
    CHECK(length_of(small) <= 16);
    before += length_of(program);
    after += length_of(small);
  }
  CHECK(3 * after < before);
}

TEST_CASE("vtakit fuzz keeps cases that replay") {
  const Scratch scratch;
  const Outcome outcome = run_program(
      {"vtakit", "fuzz", "--seeds", "7..9", "--keep", "--save", scratch / "kept", "--json"});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, ContainsSubstring("\"programs\": 3,"));
  CHECK(!read_case(scratch / "kept/fuzz-base-8").runs.back().expect.empty());
  CHECK(run_program({"vtakit", "run", scratch / "kept/fuzz-base-8"}).status == 0);
}

TEST_CASE("vtakit fuzz refuses bad usage") {
  for (const char* seeds : {"9..7", "..", "x", "1..2..3"}) {
    const Outcome outcome = run_program({"vtakit", "fuzz", "--seeds", seeds});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("--seeds"));
  }
  CHECK(run_program({"vtakit", "fuzz", "--bus-width", "48"}).status == 2);
}

}  // namespace vtakit::test
