#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Quantities as people read them.

namespace vtakit {

/// "1,234,567"
std::string with_commas(uint64_t number);
/// "1 cycle", "1,024 cycles"
std::string counted(uint64_t number, std::string_view noun);
/// Three digits and a unit, from ns to s.
std::string duration(double seconds);
/// Three digits and a decimal unit, from B to TB.
std::string byte_size(double bytes);
/// "83.0%", and "0.0%" of nothing.
std::string percentage(uint64_t part, uint64_t whole);
/// "0.0421", "4.21", "421", "4210"
std::string three_digits(double number);
/// Text from a user's file, with a question mark for each character that would steer a terminal.
std::string printable(std::string_view text);

}  // namespace vtakit
