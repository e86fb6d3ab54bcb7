#pragma once

#include <array>
#include <string>
#include <string_view>

// The frame of a network's file: a header, a description in JSON, and the bytes that it refers to.

namespace vtakit::network {

struct Sections {
  std::string_view description;
  std::string_view bytes;
};

std::string join_sections(const Sections& sections);
/// Throws Error unless the version is known and the checksum right.
Sections split_sections(std::string_view content);

inline constexpr std::array<std::string_view, 3> kSourceNames{"user", "host", "device"};

}  // namespace vtakit::network
