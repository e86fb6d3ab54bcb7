#include <functional>
#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/assembly.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit {
namespace {

using Body = std::function<void(Builder&, uint32_t data)>;

// Whether a target refuses a program that was written with no regard for it.
bool is_refused(Target target, const Body& body) {
  Device device = open_device({.simulation = {.target = target}});
  const Buffer data = device.allocate(1 << 16);
  Builder builder(device.config());
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc}) {
    builder.load(memory, 0, {data.address(), 8});
  }
  body(builder, data.address());
  try {
    device.run(builder.finish());
  } catch (const Fault& fault) {
    REQUIRE(fault.error().kind == FaultKind::Portability);
    return true;
  }
  return false;
}

Body shift_by(int32_t amount) {
  return [=](Builder& b, uint32_t) { b.alu(AluOp::Shr, Range{0}, Immediate{amount}); };
}

Body shift_by_lane(int32_t amount) {
  return [=](Builder& b, uint32_t) {
    b.alu(AluOp::Add, Range{1}, Immediate{amount});
    b.alu(AluOp::Shr, Range{0}, Range{1});
  };
}

Body gemm_of(const Kernel& kernel) {
  return [=](Builder& b, uint32_t) { b.gemm(kernel); };
}

Body raw_load(Load load) {
  return [=](Builder& b, uint32_t data) mutable {
    load.dram_base = data / b.config().element_bytes(load.memory);
    b.raw({load});
  };
}

// Builder's programs count micro-op loads from their own micro-ops.
Body uop_load(const Load& load) {
  return [=](Builder& b, uint32_t) { b.raw({load}); };
}

TEST_CASE("each difference of upstream's cores is flagged, for that core alone") {
  struct Cores {
    bool hls = false;
    bool chisel = false;
  };
  constexpr Cores kNeither{};
  constexpr Cores kHls{.hls = true};
  constexpr Cores kChisel{.chisel = true};
  constexpr Cores kBoth{.hls = true, .chisel = true};
  struct Row {
    const char* name;
    Cores refused_by;
    Body body;
  };
  const std::vector<Row> rows{
      {"MUL", kBoth, [](Builder& b, uint32_t) { b.alu(AluOp::Mul, Range{0}, Range{1}); }},
      {"8-bit load", kBoth, [](Builder& b, uint32_t at) { b.load(Memory::Acc8Bit, 0, {at}); }},
      {"shift 15", kNeither, shift_by(15)},
      {"shift -16", kNeither, shift_by(-16)},
      {"shift 16", kHls, shift_by(16)},
      {"shift -17", kHls, shift_by(-17)},
      {"shift 32", kBoth, shift_by(32)},
      {"shift -32", kBoth, shift_by(-32)},
      {"lanes of 15", kNeither, shift_by_lane(15)},
      {"lanes of 16", kHls, shift_by_lane(16)},
      {"lanes of -1", kChisel, shift_by_lane(-1)},
      {"immediate, other source", kChisel,
       [](Builder& b, uint32_t) {
         b.alu(AluOp::Add, Kernel{.uops = {{.dst = 0, .src = 1}}}, Immediate{1});
       }},
      {"store after load", kBoth, [](Builder& b, uint32_t at) { b.store({at}, 0); }},
      {"store after reset", kBoth,
       [](Builder& b, uint32_t at) {
         b.gemm({.uops = {MicroOp{}}});
         b.reset(Range{0});
         b.store({at}, 0);
       }},
      {"store after GEMM", kNeither,
       [](Builder& b, uint32_t at) {
         b.gemm({.uops = {MicroOp{}}});
         b.store({at}, 0);
       }},
      {"padded weights", kHls,
       raw_load(
           {{.memory = Memory::Wgt, .y_size = 1, .x_size = 1, .x_stride = 1, .pad = {.top = 1}}})},
      {"padded accumulators", kHls,
       raw_load({{.memory = Memory::Acc,
                  .y_size = 1,
                  .x_size = 1,
                  .x_stride = 1,
                  .pad = {.right = 1}}})},
      {"padded inputs", kNeither,
       raw_load({{.memory = Memory::Inp,
                  .y_size = 1,
                  .x_size = 1,
                  .x_stride = 1,
                  .pad = {.right = 1}}})},
      {"bare padding", kHls, raw_load({{.memory = Memory::Inp, .y_size = 1, .pad = {.left = 1}}})},
      {"no rows", kChisel,
       raw_load({{.memory = Memory::Inp, .y_size = 0, .x_size = 1, .x_stride = 1}})},
      {"two rows of micro-ops", kHls,
       uop_load({{.memory = Memory::Uop, .y_size = 2, .x_size = 1, .x_stride = 1}})},
      {"no rows of micro-ops", kBoth,
       uop_load({{.memory = Memory::Uop, .y_size = 0, .x_size = 1, .x_stride = 1}})},
      {"micro-op 2047", kNeither,
       uop_load(
           {{.memory = Memory::Uop, .sram_base = 2047, .y_size = 1, .x_size = 1, .x_stride = 1}})},
      {"micro-op 2048", kChisel,
       uop_load(
           {{.memory = Memory::Uop, .sram_base = 2048, .y_size = 1, .x_size = 1, .x_stride = 1}})},
      {"empty loop", kChisel, [](Builder& b, uint32_t) { b.raw({Gemm{}}); }},
      {"GEMM at distance 2", kHls, gemm_of({.uops = {{.dst = 0}, {.dst = 1}, {.dst = 0}}})},
      {"GEMM at distance 3", kNeither,
       gemm_of({.uops = {{.dst = 0}, {.dst = 1}, {.dst = 2}, {.dst = 0}}})},
      {"ALU chain", kBoth,
       [](Builder& b, uint32_t) {
         b.alu(AluOp::Add, Range{1, 2}, Range{0, 2});
       }},
  };
  for (const Row& row : rows) {
    CAPTURE(row.name);
    CHECK_FALSE(is_refused(Target::Vtakit, row.body));
    CHECK_FALSE(is_refused(Target::Unextended, row.body));
    CHECK(is_refused(Target::UpstreamHls, row.body) == row.refused_by.hls);
    CHECK(is_refused(Target::UpstreamChisel, row.body) == row.refused_by.chisel);
  }
}

TEST_CASE(
    "every target but vtakit refuses each part of the extension, and says how to do without") {
  const auto [line, words] = GENERATE(Catch::Generators::table<std::string, std::string>({
      {"requant out[0] dram=x size=1", "requantise in a STORE"},
      {"load param[0] dram=x size=1", "load PARAM"},
      {"load diag[0] dram=x size=1", "load diagonal weights"},
      {"load_filled inp[0] size=0 fill=0", "pad with a fill"},
      {"gemm_max uop[0..-1]", "assign or take a maximum"},
  }));
  const Case program = assemble(line + "\nfinish\n.data x count=16").program;
  for (const Target target : {Target::Unextended, Target::UpstreamHls, Target::UpstreamChisel}) {
    Device device =
        open_device({.simulation = {.allowed = {FaultKind::Uninitialised}, .target = target}});
    const ReplayResult result = replay(program, device);
    REQUIRE_FALSE(result.ok());
    CHECK(result.diagnostics.back().kind == FaultKind::Portability);
    CHECK_THAT(result.diagnostics.back().message,
               ContainsSubstring(std::string(name(target)) +
                                 " lacks the extension, and so cannot " + words) &&
                   ContainsSubstring("help: "));
  }
}

TEST_CASE("hazards are those that a walk through every step finds") {
  std::mt19937 random(5);
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  const auto loop = [&] { return Loop{.count = 1 + below(7), .dst = below(7), .src = below(7)}; };
  const Capabilities hls = capabilities_of(Target::UpstreamHls);
  for (int trial = 0; trial < 20000; ++trial) {
    std::vector<MicroOp> uops(1 + below(3));
    for (MicroOp& uop : uops) uop = {below(12), below(12)};
    const LoopNest nest{0, uint32_t(uops.size()), loop(), loop()};
    std::vector<MicroOp> steps;
    for_each_step(nest, uops, [&](const MicroOp& step) { steps.push_back(step); });
    bool in_gemm = false;
    bool in_alu = false;
    for (size_t i = 1; i < steps.size(); ++i) {
      const uint32_t last = steps[i - 1].dst;
      in_gemm |= steps[i].dst == last || (i > 1 && steps[i].dst == steps[i - 2].dst);
      in_alu |= steps[i].dst == last || steps[i].src == last;
    }
    REQUIRE(find_hazard(hls, Gemm{nest}, uops).has_value() == in_gemm);
    REQUIRE(find_hazard(hls, Alu{nest}, uops).has_value() == in_alu);
  }
}

TEST_CASE("the layers that TVM ran on a Pynq pass for its bitstream", "[cases]") {
  for (const auto& folder : test::cases_in("networks")) {
    if (!folder.filename().string().starts_with("resnet18")) continue;
    CAPTURE(folder);
    const Case recorded = read_case(folder);
    Device device = open_device({.simulation = {.target = Target::UpstreamHls}});
    CHECK(replay(recorded, device).ok());
  }
}

}  // namespace
}  // namespace vtakit
