#include "vtakit/support/numbers.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <charconv>

#include "vtakit/isa/error.hpp"

namespace vtakit {

std::optional<uint64_t> to_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, is_hex ? 16 : 10);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

uint64_t parse_number(std::string_view text, uint64_t lowest, uint64_t highest) {
  const std::optional<uint64_t> value = to_number(text);
  if (value && *value >= lowest && *value <= highest) return *value;
  throw Error(fmt::format("\"{}\" is not a whole number from {} to {}", text, lowest, highest));
}

size_t parse_choice(const std::string& text, const std::vector<std::string>& names) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (strcasecmp(text.c_str(), names[i].c_str()) == 0) return i;
  }
  throw Error(fmt::format("\"{}\" is not one of {}", text, fmt::join(names, ", ")));
}

}  // namespace vtakit
