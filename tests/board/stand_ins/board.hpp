#pragma once

#include <cstdint>

namespace stand_in {

inline constexpr uint32_t kRamAddress = 0x1800'0000;
inline constexpr uint32_t kRamBytes = 64 << 20;

/// Environment variables: the file that stands for /dev/mem or a UIO node, and the registers'
/// offset in it.
inline constexpr const char* kRegisterFile = "STAND_IN_REGISTER_FILE";
inline constexpr const char* kRegisterOffset = "STAND_IN_REGISTER_OFFSET";

}  // namespace stand_in
