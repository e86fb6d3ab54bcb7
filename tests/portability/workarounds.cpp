#include <random>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit {
namespace {

constexpr uint32_t kElements = 48;  // Of each buffer, that the random programs use.
constexpr Range kScratch{64, 12};

Kernel random_kernel(std::mt19937& random) {
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  const auto loop = [&] {
    return Loop{.count = 1 + below(5), .dst = below(4), .src = below(4), .wgt = below(4)};
  };
  Kernel kernel{.uops = std::vector<MicroOp>(1 + below(4)), .outer = loop(), .inner = loop()};
  const uint32_t apart = 18 * below(2);
  for (MicroOp& uop : kernel.uops) uop = {below(5), apart + below(5), below(5)};
  return kernel;
}

void append_random_operation(Builder& builder, std::mt19937& random, uint32_t data) {
  const auto below = [&](uint32_t limit) { return uint32_t(random() % limit); };
  const auto unshifted = std::array{AluOp::Min, AluOp::Max, AluOp::Add, AluOp::Add}[below(4)];
  const Padding pad{below(2), below(2), below(2), below(2)};
  Kernel kernel = random_kernel(random);
  switch (below(9)) {
    case 0: return builder.gemm(kernel);
    case 1: return builder.reset(Range{below(kElements), 1});
    case 2: return builder.alu(unshifted, kernel);
    case 3: return builder.alu(AluOp::Add, kernel, Immediate{int16_t(random())});
    case 4: return builder.alu(AluOp::Shr, Range{below(40), 3}, Immediate{int32_t(below(81)) - 40});
    case 5: return builder.alu(AluOp::Mul, kernel, Immediate{int16_t(random()) >> below(16)});
    case 6: kernel.outer = {}; return builder.alu(AluOp::Mul, kernel);
    default:
      builder.load(std::array{Memory::Wgt, Memory::Inp, Memory::Acc}[below(3)], below(8),
                   {data, 1 + below(3), below(3), 4}, pad);
  }
}

// Every byte of every accumulator after a random program, on a model that checks for the target.
std::vector<int8_t> random_program_result(uint32_t seed, Target target) {
  Device device = open_device({.simulation = {.target = target}});
  const Config& config = device.config();
  std::mt19937 random(seed);
  const Buffer data = device.upload(test::random_values<int8_t>(size_t{kElements} * 256, random));
  const Buffer zeros = device.allocate(config.largest_element_bytes());
  const uint32_t plane = kElements * config.lanes();
  const Buffer out = device.allocate(size_t{4} * plane);

  Builder builder(config, target);
  builder.reserve_scratch(kScratch);
  builder.reserve_zeros(zeros.address());
  for (const Memory memory : {Memory::Inp, Memory::Wgt, Memory::Acc}) {
    builder.load(memory, 0, {data.address(), kElements});
  }
  for (int i = 0; i < 6; ++i) append_random_operation(builder, random, data.address());
  for (uint32_t byte = 0; byte < 4; ++byte) {
    builder.store({out.address() + byte * plane, kElements}, 0);
    builder.alu(AluOp::Shr, Range{0, kElements}, Immediate{8});
  }
  device.run(builder.finish());
  return out.read<int8_t>();
}

TEST_CASE("random programs give the same values on every target") {
  for (uint32_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    const auto expected = random_program_result(seed, Target::Vtakit);
    REQUIRE(random_program_result(seed, Target::UpstreamHls) == expected);
    REQUIRE(random_program_result(seed, Target::UpstreamChisel) == expected);
  }
}

TEST_CASE("for the ready-made bitstream, a reset pads accumulators") {
  const auto loads_for = [](const Padding& pad) {
    Builder builder({}, Target::UpstreamHls);
    builder.load(Memory::Acc, 0, {.width = 4, .height = 3}, pad);
    int loads = 0;
    for (const RawInstruction& raw : builder.finish().linked(0)) {
      if (opcode_of(raw) != Opcode::Load || transfer_of(raw).memory != Memory::Acc) continue;
      CHECK_FALSE(transfer_of(raw).pad.any());
      ++loads;
    }
    return loads;
  };
  CHECK(loads_for({.top = 1, .bottom = 2}) == 1);
  CHECK(loads_for({.left = 1}) == 3);
}

TEST_CASE("a reduction whose order is free keeps its loops") {
  Builder builder({}, Target::UpstreamHls);
  builder.gemm({.uops = {MicroOp{}},
                .outer = {.count = 100, .dst = 1},
                .inner = {.count = 50, .src = 1, .wgt = 1}});
  CHECK(builder.size() == 2);
  builder.alu(AluOp::Max, {{{0, 200}, {0, 201}, {0, 202}}, {}, {100, 1, 3}});
  CHECK(builder.size() == 5);
}

TEST_CASE("kernels stay inside the Chisel core's micro-op buffer") {
  Device device = open_device({.simulation = {.target = Target::UpstreamChisel}});
  Builder builder(device.config(), Target::UpstreamChisel);
  builder.reset(Range{0, 2});
  Kernel kernel;
  for (uint32_t i = 0; i < 5000; ++i) kernel.uops.push_back({i % 2});
  builder.alu(AluOp::Add, kernel, Immediate{1});
  device.run(builder.finish());
  CHECK(simulation_of(device).peek(Memory::Acc, 1)[0] == 2500);
}

TEST_CASE("what cannot be worked around is refused, and leaves no instruction") {
  Builder builder({}, Target::UpstreamHls);
  const auto refusal = [&](auto call) {
    try {
      call();
    } catch (const Error& error) {
      return std::string(builder.size() == 0 ? error.what() : "half done");
    }
    return std::string("accepted");
  };
  const auto square = [&] { builder.alu(AluOp::Mul, Range{3}, Range{3}); };
  CHECK(refusal(square).find("reserve_scratch") != std::string::npos);
  builder.reserve_scratch({0, 4});
  CHECK(refusal(square).find("acc[0..3]") != std::string::npos);
  CHECK(refusal([&] { builder.load(Memory::Acc8Bit, 0, {}); }).find("8-bit") != std::string::npos);
  CHECK(refusal([&] { builder.load(Memory::Wgt, 0, {}, {1}); }).find("reserve_zeros") !=
        std::string::npos);
  CHECK(refusal([&] { builder.alu(AluOp::Mul, Range{9}, Immediate{40000}); }).find("imm") !=
        std::string::npos);
}

}  // namespace
}  // namespace vtakit
