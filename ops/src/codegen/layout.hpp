#pragma once

#include "codegen/grid.hpp"
#include "vtakit/isa/strips.hpp"
#include "vtakit/ops/layout.hpp"

// What follows from a Layout: how many elements it has, and where they lie.

namespace vtakit::ops {

/// A STORE writes one byte a lane, so a wider type lies in one plane for each byte. Every byte but
/// a sign's is kept less 128, which makes each plane an int8 tensor that GEMM can read.
constexpr int32_t plane_offset(DType type, int plane) {
  return plane + 1 < size_of(type) || type == DType::UInt8 ? 128 : 0;
}

int64_t block_rows(const Layout& layout, const Config& config);
AxisRole role_of(const Layout& layout, size_t axis);
/// How many elements lie along each axis.
Index element_extents(const Layout& layout, const Config& config);
/// Whether two layouts put every value in the same place.
bool are_alike(const Layout& a, const Layout& b, const Config& config);

/// A size rounded up so that any element may follow, on a page of its own.
int64_t aligned(int64_t bytes, const Config& config);

/// Where a value begins in DRAM, and how far its planes lie apart, in elements.
struct Location {
  int64_t first = 0;
  int64_t plane_elements = 0;
};

/// A tensor's elements in DRAM.
struct Stored {
  Memory memory = Memory::Inp;
  DType type = DType::Int8;
  Grid grid;  ///< Of the lowest plane. An axis of one element has stride 0, and so broadcasts.
  int64_t plane_elements = 0;

  Stored() = default;
  /// At address 0.
  Stored(const Layout& layout, DType dtype, const Config& config);
  void move_to(const Location& location);

  int planes() const { return memory == Memory::Acc ? (size_of(type) + 3) / 4 : size_of(type); }
  Grid plane(int index) const { return grid + index * plane_elements; }
  int64_t bytes(const Config& config) const {
    return planes() * plane_elements * config.element_bytes(memory);
  }

  bool operator==(const Stored&) const = default;
};

}  // namespace vtakit::ops
