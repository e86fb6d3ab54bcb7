#pragma once

#include <optional>

#include "vtakit/isa/codec.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit {

/// The DRAM of an instruction that moves any.
inline std::optional<DramRows> rows_of(const RawInstruction& raw, const Config& config,
                                       const Bases& base) {
  const Transfer transfer = transfer_of(raw);
  if (!is_transfer(raw) || transfer.x_size == 0 || transfer.y_size == 0) {
    return std::nullopt;
  }
  return dram_rows(transfer, config.element_bytes(transfer.memory), base.of(transfer.memory));
}

/// The same, unless the tile overflows its buffer: that is a fault of its own, and may name
/// terabytes.
inline std::optional<DramRows> rows_within_buffer(const RawInstruction& raw, const Config& config,
                                                  const Bases& base) {
  const auto rows = rows_of(raw, config, base);
  const Transfer transfer = transfer_of(raw);
  const bool fits =
      rows && uint64_t{transfer.x_size} * transfer.y_size <= config.depth(transfer.memory);
  return fits ? rows : std::nullopt;
}

}  // namespace vtakit
