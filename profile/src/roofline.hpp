#pragma once

#include <string>

#include "vtakit/runtime/profile.hpp"

namespace vtakit {

/// A piece of HTML: the run against the design's limits of arithmetic and of reading.
std::string draw_roofline(const Profile& profile, uint64_t bytes_read);

}  // namespace vtakit
