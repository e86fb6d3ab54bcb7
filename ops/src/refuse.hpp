#pragma once

#include <fmt/core.h>

#include "vtakit/isa/error.hpp"

namespace vtakit::ops {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

inline void require_within(std::string_view what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    refuse("{} is {}; it must be from {} to {}", what, value, least, most);
  }
}

}  // namespace vtakit::ops
