#pragma once

#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/driver/device.hpp"
#include "vtakit/hw/rtl.hpp"
#include "vtakit/isa/codec.hpp"

namespace vtakit::test {

using Instructions = std::vector<Instruction>;
using Lanes = std::vector<int32_t>;

/// A device on a simulated platform, for programs that are written out instruction by instruction.
class Rig {
 public:
  explicit Rig(std::shared_ptr<SimulatedPlatform> simulated);
  /// The RTL.
  explicit Rig(const Design& design, std::optional<uint64_t> stall_seed = std::nullopt)
      : Rig(hw::make_rtl(design, {.stall_seed = stall_seed})) {}

  /// Places values in DRAM, at the start of a page, for as long as the rig lives.
  template <class Value>
  const Buffer& place(const std::vector<Value>& values) {
    return *buffers_.emplace_back(std::make_unique<Buffer>(device.upload(values)));
  }
  /// The dram_base of a buffer's first element.
  uint32_t first(const Buffer& buffer, Memory memory) const {
    return buffer.address() / device.config().element_bytes(memory);
  }

  /// One row, which is all of `values`.
  template <class Value>
  Load load(Memory memory, uint32_t sram_base, const std::vector<Value>& values) {
    const Buffer& buffer = place(values);
    const auto count = uint32_t(buffer.size() / device.config().element_bytes(memory));
    return {{.memory = memory,
             .sram_base = sram_base,
             .dram_base = first(buffer, memory),
             .y_size = 1,
             .x_size = count,
             .x_stride = count}};
  }
  Load load(uint32_t sram_base, const std::vector<MicroOp>& uops);
  /// One row, which fills `buffer`.
  Store store(uint32_t sram_base, const Buffer& buffer) const;

  void launch(const Instructions& instructions);
  /// Launches the instructions and a FINISH, and waits.
  RunResult run(Instructions instructions);
  /// The error that running them ends in.
  Diagnostic fault_of(const Instructions& instructions);

  std::shared_ptr<SimulatedPlatform> platform;
  Device device;
  std::vector<Retirement> retired;

 private:
  Codec codec_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

/// Generates each core of this build that has the default configuration.
Design any_core();
/// Generates no stalls, then a few seeds.
std::optional<uint64_t> any_stalls();

/// Seeded values over the whole range of the type.
template <class Value>
std::vector<Value> noise(size_t count, uint32_t seed = 1) {
  std::mt19937 random(seed);
  return random_values<Value>(count, random);
}

/// The `index`th run of `size` values.
template <class Value>
Lanes element(const std::vector<Value>& values, size_t index, size_t size = 16) {
  const auto part = std::span(values).subspan(index * size, size);
  return {part.begin(), part.end()};
}

/// An instruction that only moves tokens, on the module that `memory` implies.
Instruction only_tokens(Memory memory, const Tokens& tokens);

/// A reset that takes about 1000 x `thousands` cycles on either core. It needs micro-op 0.
Gemm slow_reset(uint32_t thousands);

}  // namespace vtakit::test
