#include "rig.hpp"

#include <utility>

namespace vtakit::test {

Rig::Rig(std::shared_ptr<SimulatedPlatform> simulated)
    : platform(std::move(simulated)), device(platform), codec_(device.config()) {
  platform->observe([this](const Retirement& retirement) { retired.push_back(retirement); });
  device.set_cycle_budget(1'000'000);
}

Load Rig::load(uint32_t sram_base, const std::vector<MicroOp>& uops) {
  std::vector<uint32_t> words;
  words.reserve(uops.size());
  for (const MicroOp& uop : uops) words.push_back(codec_.encode(uop));
  return load(Memory::Uop, sram_base, words);
}

Store Rig::store(uint32_t sram_base, const Buffer& buffer) const {
  const auto count = uint32_t(buffer.size() / device.config().lanes());
  return {{.memory = Memory::Out,
           .sram_base = sram_base,
           .dram_base = first(buffer, Memory::Out),
           .y_size = 1,
           .x_size = count,
           .x_stride = count}};
}

void Rig::launch(const Instructions& instructions) {
  std::vector<RawInstruction> bits;
  bits.reserve(instructions.size());
  for (const Instruction& instruction : instructions) bits.push_back(codec_.encode(instruction));
  device.launch({place(bits).address(), uint32_t(bits.size())});
}

RunResult Rig::run(Instructions instructions) {
  instructions.push_back({Finish{}});
  launch(instructions);
  return device.wait();
}

Diagnostic Rig::fault_of(const Instructions& instructions) {
  try {
    run(instructions);
  } catch (const Fault& fault) {
    return fault.error();
  }
  return {};
}

Design any_core() {
  std::vector<Design> designs = hw::rtl_designs();
  std::erase_if(designs, [](const Design& design) { return design.config != Config{}; });
  const Design design = GENERATE_COPY(from_range(designs));
  UNSCOPED_INFO(name(design.core) << " core, " << design.bus_bits << "-bit bus");
  return design;
}

std::optional<uint64_t> any_stalls() {
  const uint64_t seed = GENERATE(0, 1, 2, 3);
  return seed == 0 ? std::nullopt : std::optional(seed);
}

Instruction only_tokens(Memory memory, const Tokens& tokens) {
  if (memory == Memory::Out) return {Store{{.memory = memory}}, tokens};
  return {Load{{.memory = memory}}, tokens};
}

Gemm slow_reset(uint32_t thousands) {
  return {{.uop_end = 1, .outer = {.count = thousands}, .inner = {.count = 1000}}, /*reset=*/true};
}

}  // namespace vtakit::test
