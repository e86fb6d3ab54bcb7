#pragma once

#include <map>
#include <span>
#include <vector>

#include "codegen/grid.hpp"
#include "vtakit/isa/requantiser.hpp"

namespace vtakit::ops {

/// For each lane of a result, the lane of an input that GEMM is to copy there, or kNoLane.
using Selector = std::vector<int16_t>;
inline constexpr int16_t kNoLane = -1;

Selector identity_selector(const Config& config);
/// Copies one lane to every lane.
Selector spreading_selector(const Config& config, int64_t lane);

/// The elements that programs need as constants, gathered in one stretch of DRAM.
class ConstantTable {
 public:
  ConstantTable(const Config& config, uint32_t address) : config_(config), address_(address) {}

  /// Where an element lies that has `value` throughout.
  Grid filled(Memory memory, int8_t value);
  /// Where the weight element lies that does the selection.
  Grid selector(const Selector& lanes);
  /// Where records of the parameter buffer lie, counted in records: at a multiple of `alignment`.
  int64_t records(std::span<const requantiser::Record> records, size_t alignment = 1);

  const std::vector<int8_t>& bytes() const { return bytes_; }

 private:
  /// Returns an address in units of `size` bytes.
  int64_t find_or_add(int64_t size, std::vector<int8_t> contents);

  Config config_;
  uint32_t address_;
  std::vector<int8_t> bytes_;
  std::map<std::pair<int64_t, std::vector<int8_t>>, int64_t> offsets_;
  std::map<Selector, Grid> selectors_;
};

}  // namespace vtakit::ops
