#pragma once

#include <optional>
#include <span>

#include "codegen/grid.hpp"
#include "vtakit/isa/config.hpp"

namespace vtakit::ops {

/// The axes of a tensor that lie across an element's rows and columns.
struct Blocking {
  std::optional<size_t> row;
  std::optional<size_t> column;
};

/// A STORE writes one byte a lane, so a wider type lies in one plane for each byte. Every byte but
/// a sign's is kept less 128, which makes each plane an int8 tensor that GEMM can read.
constexpr int32_t plane_offset(DType type, int plane) {
  return plane + 1 < size_of(type) || type == DType::UInt8 ? 128 : 0;
}

/// How a tensor lies in device memory: a row-major grid of elements over its axes, two of which
/// are cut into blocks. The host fills spare lanes with zeros, and the device with anything.
struct Layout {
  /// Inp or Wgt for planes, or Acc for int32 words, which only the host can write. An int64 takes
  /// two planes of words, the low one first.
  Memory memory = Memory::Inp;
  /// The tensor's, or any with as many values.
  Shape shape;
  Blocking blocking;
  /// Whether a blocked axis of extent 1 is repeated across its block.
  bool repeats = false;
  /// An axis that runs down the diagonal: it adds to both rows and columns, with zeros elsewhere.
  std::optional<size_t> diagonal;

  /// In elements.
  Index extents(const Config& config) const;
  /// Whether the two put every value in the same place.
  bool same_as(const Layout& other, const Config& config) const;
};

/// A tensor's elements in DRAM.
struct Stored {
  Memory memory = Memory::Inp;
  DType type = DType::Int8;
  Grid grid;  ///< Of the lowest plane. An axis of one element has stride 0, and so broadcasts.
  int64_t plane_elements = 0;

  Stored() = default;
  Stored(const Layout& layout, DType dtype, const Config& config, uint32_t address = 0);

  int planes() const { return memory == Memory::Acc ? (size_of(type) + 3) / 4 : size_of(type); }
  Grid plane(int index) const { return grid + index * plane_elements; }
  int64_t bytes(const Config& config) const {
    return planes() * plane_elements * config.element_bytes(memory);
  }
};

/// Writes a new buffer's spare lanes, which pack() leaves alone.
void clear(const Layout& layout, DType type, std::span<std::byte> packed);
void pack(const Layout& layout, const Config& config, const View& from,
          std::span<std::byte> packed);
void unpack(const Layout& layout, const Config& config, std::span<const std::byte> packed,
            Array& to);

}  // namespace vtakit::ops
