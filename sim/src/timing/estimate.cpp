#include "vtakit/sim/estimate.hpp"

#include <algorithm>

#include "vtakit/sim/machine.hpp"

namespace vtakit::sim {
namespace {

// Micro-ops and instructions each start at address 0 of a space of their own: the machine copies
// instructions with read(), and is given micro-ops in place.
class ProgramDram final : public Dram {
 public:
  explicit ProgramDram(const Program& program) : program_(program) {}

  Window window(uint64_t /*address*/) override {
    const auto bytes = std::as_bytes(std::span(program_.uops));
    return {0, bytes.size(), const_cast<std::byte*>(bytes.data())};  // NOLINT: nothing is stored.
  }
  bool read(uint64_t address, std::span<std::byte> to) override {
    const auto bytes = std::as_bytes(std::span(program_.instructions));
    if (address + to.size() > bytes.size()) return false;
    std::ranges::copy(bytes.subspan(size_t(address), to.size()), to.begin());
    return true;
  }

 private:
  const Program& program_;
};

}  // namespace

Counters estimate(const Design& design, const Program& program) {
  if (program.config != design.config) {
    throw Error("the program was built for another configuration than the design's");
  }
  ProgramDram dram(program);
  Machine machine(design, dram, {.values = Values::None, .check_hazards = false});
  machine.ignore_tensor_addresses();
  for (const auto& [begin, end] : program.parts()) {
    if (!machine.is_fetched() || machine.fault().first != FaultKind::None) break;
    machine.launch(begin * uint32_t{sizeof(RawInstruction)}, end - begin);
    machine.run();
  }
  if (auto diagnostics = machine.take_diagnostics(); !diagnostics.empty()) {
    throw Fault(std::move(diagnostics));
  }
  return machine.counters();
}

}  // namespace vtakit::sim
