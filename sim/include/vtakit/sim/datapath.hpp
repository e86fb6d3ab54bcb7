#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "vtakit/isa/instruction.hpp"

namespace vtakit::sim {

/// The DRAM rows of a transfer, in the simulator's own memory.
struct HostRows {
  std::byte* data = nullptr;
  size_t stride = 0;  ///< In bytes.
};

/// Every buffer but that of micro-ops, and what instructions do to them: values alone, without
/// time or checks. Instructions must be legal, in range and not empty.
class Datapath {
 public:
  Datapath() = default;
  Datapath(const Datapath&) = delete;
  Datapath& operator=(const Datapath&) = delete;
  virtual ~Datapath() = default;

  /// The instruction set that it computes with, such as "AVX2", or "scalar" for the reference.
  virtual std::string instruction_set() const = 0;

  virtual void load(const Load& load, HostRows from) = 0;
  virtual void store(const Store& store, HostRows to) = 0;
  /// `uops` are those from the instruction's uop_begin to its uop_end.
  virtual void gemm(const Gemm& gemm, std::span<const MicroOp> uops) = 0;
  virtual void alu(const Alu& alu, std::span<const MicroOp> uops) = 0;

  /// The values of one element, in DRAM's order. A record of parameters has two 32-bit words.
  virtual std::vector<int32_t> peek(Memory buffer, uint32_t index) const = 0;
};

/// Plain loops that read as the specification.
std::unique_ptr<Datapath> make_reference_datapath(const Config& config);

/// Kernels for the best instruction set of this processor. Blocks of 8 to 64 have them; other
/// configurations, and builds without Highway, get the reference.
std::unique_ptr<Datapath> make_simd_datapath(const Config& config);

/// The instruction sets that have kernels and run here, best first.
std::vector<std::string> simd_targets();
/// Kernels for one of simd_targets().
std::unique_ptr<Datapath> make_simd_datapath(const Config& config, const std::string& target);

/// Calls pad(index, count) and row(index, y) for the parts of a LOAD's destination, in order.
template <class Pad, class Row>
void for_each_part(const Transfer& load, Pad pad, Row row) {
  uint32_t index = load.sram_base;
  const auto skip = [&](uint32_t count) {
    if (count != 0) pad(index, count);
    index += count;
  };
  skip(load.pad.top * load.padded_width());
  for (uint32_t y = 0; y < load.y_size; ++y) {
    skip(load.pad.left);
    row(index, y);
    index += load.x_size;
    skip(load.pad.right);
  }
  skip(load.pad.bottom * load.padded_width());
}

}  // namespace vtakit::sim
