#pragma once

#include <cstdint>

#include "cached_ram.hpp"

namespace stand_in {

inline constexpr uint32_t kRamAddress = 0x1800'0000;
inline constexpr uint32_t kRamBytes = 64 << 20;

/// Environment variables: the file that stands for /dev/mem or a UIO node, the registers' offset in
/// it, and one of kPortNames.
inline constexpr const char* kRegisterFile = "STAND_IN_REGISTER_FILE";
inline constexpr const char* kRegisterOffset = "STAND_IN_REGISTER_OFFSET";
inline constexpr const char* kPort = "STAND_IN_PORT";

// The preloaded library has these.

/// The memory that vtakit-cosim shares, behind a cache.
CachedRam& ram();
/// A file that holds the host's side of it.
int host_side_file();
/// The C library's mmap, which the preloaded one hides.
void* real_mmap(void* hint, size_t bytes, int protection, int flags, int file, int64_t offset);

}  // namespace stand_in
