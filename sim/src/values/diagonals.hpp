#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/datapath.hpp"

namespace vtakit::sim {

/// Remembers which weight elements were loaded as DIAG, and their diagonals. A GEMM that uses no
/// others needs BLOCK multiplications for each row, in place of BLOCK squared.
class Diagonals {
 public:
  explicit Diagonals(const Config& config)
      : block_(config.block()), depth_(config.depth(Memory::Wgt)) {}

  /// Whether DIAG was ever loaded.
  bool are_in_use() const { return !values_.empty(); }
  const int32_t* values() const { return values_.data(); }

  void load(const Transfer& load, HostRows from) {
    values_.resize(depth_ * block_);
    is_diagonal_.resize(depth_);
    std::fill_n(&is_diagonal_[load.sram_base], load.sram_count(), 1);
    for_each_part(
        load,
        [&](uint32_t index, uint32_t count) {
          std::fill_n(&values_[index * block_], count * block_, 0);
        },
        [&](uint32_t index, uint32_t y) {
          std::copy_n(reinterpret_cast<const int8_t*>(from.data + y * from.stride),
                      load.x_size * block_, &values_[index * block_]);
        });
  }
  /// For a LOAD of whole weights.
  void forget(const Transfer& load) {
    std::fill_n(&is_diagonal_[load.sram_base], load.sram_count(), 0);
  }

  /// Whether every weight element that the GEMM uses is diagonal.
  bool serve(const Gemm& gemm, std::span<const MicroOp> uops) const {
    const uint32_t outers = gemm.outer.wgt == 0 ? 1 : gemm.outer.count;
    const uint32_t inners = gemm.inner.wgt == 0 ? 1 : gemm.inner.count;
    for (uint32_t o = 0; o < outers; ++o) {
      for (uint32_t i = 0; i < inners; ++i) {
        for (const MicroOp& uop : uops) {
          if (is_diagonal_[uop.wgt + o * gemm.outer.wgt + i * gemm.inner.wgt] == 0) return false;
        }
      }
    }
    return true;
  }

 private:
  size_t block_;
  size_t depth_;
  std::vector<uint8_t> is_diagonal_;
  std::vector<int32_t> values_;
};

}  // namespace vtakit::sim
