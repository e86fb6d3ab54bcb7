#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Whole numbers as users type them in flags, variables and tables: decimal, or hexadecimal after
// 0x. Leading zeros mean nothing, so 010 is ten.

namespace vtakit {

std::optional<uint64_t> to_number(std::string_view text);

/// Throws Error, quoting the text and the range.
uint64_t parse_number(std::string_view text, uint64_t lowest, uint64_t highest);

}  // namespace vtakit
