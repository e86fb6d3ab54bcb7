#include "vtakit/isa/program.hpp"

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit {

std::vector<std::pair<uint32_t, uint32_t>> Program::parts() const {
  std::vector<std::pair<uint32_t, uint32_t>> all;
  for (size_t i = 0; i <= splits.size(); ++i) {
    const uint32_t begin = i == 0 ? 0 : splits[i - 1];
    const uint32_t end = i == splits.size() ? uint32_t(instructions.size()) : splits[i];
    if (end < begin) throw Error("the program's splits are out of order");
    all.emplace_back(begin, end);
  }
  return all;
}

std::vector<RawInstruction> Program::linked(uint32_t uop_address) const {
  const FieldSlots slots(config);
  std::vector<RawInstruction> result = instructions;
  for (RawInstruction& raw : result) {
    const Transfer transfer = transfer_of(raw);
    if (opcode_of(raw) == Opcode::Load && transfer.memory == Memory::Uop && transfer.x_size != 0) {
      slots.set(raw, Format::Transfer, Field::DramBase,
                int64_t{transfer.dram_base} + uop_address / config.element_bytes(Memory::Uop));
    }
  }
  return result;
}

}  // namespace vtakit
