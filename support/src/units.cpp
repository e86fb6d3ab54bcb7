#include "vtakit/runtime/units.hpp"

#include <fmt/format.h>

#include <cmath>
#include <initializer_list>

namespace vtakit {
namespace {

// Each unit is a thousand of the one before, and the first has no fractions.
std::string scaled(double value, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  if (unit == units.begin()) return fmt::format("{:.0f} {}", value, *unit);
  return fmt::format("{} {}", three_digits(value), *unit);
}

}  // namespace

std::string with_commas(uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::string duration(double seconds) { return scaled(seconds * 1e9, {"ns", "us", "ms", "s"}); }

std::string byte_size(double bytes) { return scaled(bytes, {"B", "kB", "MB", "GB", "TB"}); }

std::string percentage(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * double(part) / double(whole));
}

std::string three_digits(double number) {
  const int decimals = number > 0 ? 2 - int(std::floor(std::log10(number / 0.9995))) : 0;
  return fmt::format("{:.{}f}", number, std::max(decimals, 0));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = uint8_t(letter);
    // U+0080 to U+009F are controls too.
    const bool ends_control = shown.ends_with('\xC2') && byte >= 0x80 && byte < 0xA0;
    if (ends_control) shown.pop_back();
    shown += byte < ' ' || byte == 0x7F || ends_control ? '?' : letter;
  }
  return shown;
}

}  // namespace vtakit
