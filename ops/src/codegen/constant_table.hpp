#pragma once

#include <map>
#include <vector>

#include "codegen/grid.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::ops {

/// For each lane of a result, the lane of an input that GEMM is to copy there, or kNoLane.
using Selector = std::vector<int16_t>;
inline constexpr int16_t kNoLane = -1;

Selector identity_selector(const Config& config);
/// Copies one lane to every lane.
Selector spreading_selector(const Config& config, int64_t lane);

/// The single elements that programs need as constants, gathered in one stretch of DRAM.
class ConstantTable {
 public:
  ConstantTable(const Config& config, uint32_t address) : config_(config), address_(address) {}

  /// Where an element lies that has `value` throughout.
  Grid filled(Memory memory, int8_t value);
  /// Where the weight element lies that does the selection.
  Grid selector(const Selector& lanes);

  const std::vector<int8_t>& bytes() const { return bytes_; }

 private:
  Grid find_or_add(Memory memory, std::vector<int8_t> element);

  Config config_;
  uint32_t address_;
  std::vector<int8_t> bytes_;
  std::map<std::vector<int8_t>, int64_t> offsets_;
  std::map<Selector, Grid> selectors_;
};

}  // namespace vtakit::ops
