#pragma once

#include <cstdint>

// How a program that vtakit-cosim has started reaches the model: through inherited descriptors.

namespace vtakit::cosim {

inline constexpr int kRam = 7;       ///< A file with the memory that both sides share.
inline constexpr int kRequests = 8;  ///< A pipe that takes a Request for each register access.
inline constexpr int kReplies = 9;   ///< A pipe that answers each with one 32-bit word.

struct Request {
  uint32_t is_write = 0;
  uint32_t offset = 0;
  uint32_t value = 0;
};

}  // namespace vtakit::cosim
