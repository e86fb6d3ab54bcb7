// The faults that only the extension's instructions can have, and their messages.

#include "support/catch.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

constexpr Tokens kGives{.push_next = true};
constexpr Tokens kTakes{.pop_prev = true};

// Runs the instructions and a FINISH, on zeroed memory. Returns the error, or nothing.
std::string error_of(const std::vector<Instruction>& instructions, Target target = Target::Vtakit) {
  Device device = open_device({.simulation = {.target = target}});
  const Buffer data = device.allocate(1 << 16);
  const Codec codec{Config{}};
  Program program = Builder().finish();
  program.instructions.clear();
  for (Instruction instruction : instructions) {
    std::visit(
        [&]<class Operation>(Operation& op) {
          if constexpr (std::derived_from<Operation, Transfer>) {
            const uint32_t offset = op.memory == Memory::Out ? 1 << 15 : 0;
            op.dram_base = (data.address() + offset) / codec.config().element_bytes(op.memory);
          }
        },
        instruction.operation);
    program.instructions.push_back(codec.encode(instruction));
  }
  program.instructions.push_back(codec.encode({Finish{}}));
  try {
    device.run(program);
  } catch (const Fault& fault) {
    return fault.what();
  }
  return {};
}

Load load(Memory memory, uint32_t first, uint32_t count) { return {{memory, first, 0, 1, count}}; }
Store store(const Requantise& how) { return {{Memory::Out, 0, 0, 1, 4}, how}; }

std::string error_of_store(const Requantise& how, uint32_t records) {
  const Load settings = load(Memory::Param, Config{}.settings_index(), kSettingsRecords);
  return error_of({{load(Memory::Acc, 0, 8)},
                   {settings},
                   {load(Memory::Param, 0, records), kGives},
                   {store(how), kTakes}});
}

}  // namespace

TEST_CASE("a STORE that requantises reads its scales, its table and its addends") {
  CHECK(error_of_store({.step = ScalesStep::EachElement, .addend = 4}, 64).empty());
  CHECK_THAT(error_of_store({.step = ScalesStep::EachElement}, 60),
             ContainsSubstring("instruction 3: it reads param[60..63], which nothing has written"));
  CHECK_THAT(error_of_store({.uses_table = true}, 16),
             ContainsSubstring("it reads param[512..543], which nothing has written"));
  CHECK_THAT(error_of_store({.addend = 6}, 16),
             ContainsSubstring("it reads acc[8..9], which nothing has written"));
  CHECK_THAT(error_of_store({.scales = 29, .step = ScalesStep::EachElement}, 544),
             ContainsSubstring("error[sram-range]: instruction 3: it reaches block 32"));
  CHECK_THAT(error_of_store({.addend = 2045}, 16), ContainsSubstring("it reaches acc[2048]"));
  CHECK_THAT(error_of_store({.step = ScalesStep(3)}, 16), ContainsSubstring("unknown scales_step"));
}

TEST_CASE("parameters cannot change under a STORE") {
  const auto reloading = [](uint32_t record) {
    return error_of({{load(Memory::Acc, 0, 4)},
                     {load(Memory::Param, 0, Config{}.depth(Memory::Param)), kGives},
                     {store({.scales = 1}), kTakes},
                     {load(Memory::Param, record, 1)}});
  };
  CHECK(reloading(15).empty());
  CHECK_THAT(reloading(16), ContainsSubstring("error[race]: instruction 3: it writes param[16]"));
  CHECK_THAT(reloading(545), ContainsSubstring("set push_prev on instruction 2"));
}

TEST_CASE("a GEMM that assigns reads no accumulator, and may name each only once") {
  const auto multiplying = [](Combine combine, uint32_t outer_step) {
    const LoopNest loops{.uop_end = 1, .outer = {2, outer_step}, .inner = {4, 1}};
    return error_of({{load(Memory::Uop, 0, 1)},
                     {load(Memory::Inp, 0, 1)},
                     {load(Memory::Diagonal, 0, 1), kGives},
                     {Gemm{loops, false, combine}, kTakes}});
  };
  CHECK(multiplying(Combine::Assign, 4).empty());
  CHECK_THAT(multiplying(Combine::Assign, 3),
             ContainsSubstring("error[race]: instruction 3: it assigns to acc[3] twice"));
  CHECK_THAT(multiplying(Combine::Max, 4), ContainsSubstring("error[uninitialised]"));
}

TEST_CASE("every target but vtakit refuses the extension") {
  const std::vector<Instruction> program{{load(Memory::Param, 0, 1)}};
  CHECK(error_of(program).empty());
  for (const Target target : {Target::Unextended, Target::UpstreamHls, Target::UpstreamChisel}) {
    CHECK_THAT(error_of(program, target), ContainsSubstring("error[portability]: instruction 0"));
  }
}

}  // namespace vtakit::test
