#pragma once

#include <span>

#include "vtakit/ops/layout.hpp"

// Moving values between the host's tensors and their planes in device memory.

namespace vtakit::ops {

/// Writes a new buffer's spare lanes, which pack() leaves alone.
void clear(const Layout& layout, DType type, std::span<std::byte> packed);
void pack(const Layout& layout, const Config& config, const View& from,
          std::span<std::byte> packed);
void unpack(const Layout& layout, const Config& config, std::span<const std::byte> packed,
            Array& to);

}  // namespace vtakit::ops
