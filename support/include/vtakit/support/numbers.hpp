#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Whole numbers as users type them in flags, variables and tables: decimal, or hexadecimal after
// 0x. Leading zeros mean nothing, so 010 is ten.

namespace vtakit {

std::optional<uint64_t> to_number(std::string_view text);

/// Throws Error, quoting the text and the range.
uint64_t parse_number(std::string_view text, uint64_t lowest, uint64_t highest);

/// The position of a name, typed in any letter case. Throws Error, listing the names.
size_t parse_choice(const std::string& text, const std::vector<std::string>& names);

}  // namespace vtakit
