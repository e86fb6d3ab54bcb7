#include "vtakit/isa/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <map>
#include <optional>

#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

std::string_view trim(std::string_view field) {
  constexpr std::string_view kAround = " \t\"";
  field.remove_prefix(std::min(field.find_first_not_of(kAround), field.size()));
  return field.substr(0, field.find_last_not_of(kAround) + 1);
}

// One kind of separator a line, so that "1,5;2,5" and "1,000 2,000" are refused and not misread.
void split(std::string_view line, std::vector<std::string_view>& fields) {
  const auto has = [&](char letter) { return line.find(letter) != std::string_view::npos; };
  const std::string_view separators = has(';') ? ";" : has(',') ? "," : " \t";
  fields.clear();
  for (size_t begin = 0; begin <= line.size();) {
    const size_t end = std::min(line.find_first_of(separators, begin), line.size());
    const std::string_view field = trim(line.substr(begin, end - begin));
    if (!field.empty() || separators.size() == 1) fields.push_back(field);
    begin = end + 1;
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
}

// Where a comment starts. A spreadsheet's error value is none: skipping it would lose data.
size_t comment_in(std::string_view line) {
  const size_t hash = line.find('#');
  for (const std::string_view error :
       {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
    if (hash != std::string_view::npos && line.substr(hash).starts_with(error)) return line.size();
  }
  return hash;
}

// NumPy's savetxt writes 3 as 3.000000000000000000e+00.
std::optional<double> number(std::string_view field) {
  int32_t whole = 0;
  const auto [stop, error] = std::from_chars(field.data(), field.data() + field.size(), whole);
  if (error == std::errc() && stop == field.data() + field.size()) return whole;
  const std::string copy(field);
  char* end = nullptr;
  const double value = std::strtod(copy.c_str(), &end);
  if (copy.empty() || end != copy.c_str() + copy.size()) return std::nullopt;
  return value;
}

size_t count_numbers(const std::vector<std::string_view>& fields) {
  return size_t(
      std::ranges::count_if(fields, [](auto field) { return number(field).has_value(); }));
}

// A row with a slip in it still begins like a number, or is mostly numbers.
bool is_title(const std::vector<std::string_view>& fields) {
  constexpr std::string_view kTypesetMinus = "\xE2\x88\x92";
  return fields[0].find_first_of("0123456789+-#") != 0 && !fields[0].starts_with(kTypesetMinus) &&
         2 * count_numbers(fields) < fields.size();
}

}  // namespace

Table parse_table(std::string_view text, int32_t lowest, int32_t highest) {
  if (text.find('\0') != std::string_view::npos)
    throw Error("this is not UTF-8 text: save it as that");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Table table;
  std::vector<std::string_view> fields;
  std::map<size_t, size_t> doubtful_titles;  // Lines, by their number of fields.
  for (size_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    split(line.substr(0, comment_in(line)), fields);
    if (fields.empty()) continue;
    if (table.rows == 0 && is_title(fields)) {
      if (count_numbers(fields) != 0) doubtful_titles.emplace(fields.size(), line_number);
      continue;
    }
    if (const auto title = doubtful_titles.find(fields.size()); title != doubtful_titles.end()) {
      throw Error(fmt::format(
          "line {}: this looks like a row with values missing; if it is a title, put # before it",
          title->second));
    }

    for (const std::string_view field : fields) {
      const auto value = number(field);
      // "1.000" is a thousand in much of the world.
      const bool is_ambiguous = field.ends_with(".000");
      if (!value || *value != std::floor(*value) || *value < lowest || *value > highest ||
          is_ambiguous) {
        throw Error(fmt::format(
            "line {}, column {}: \"{}\" is not a plain whole number from {} to {}", line_number,
            field.data() - line.data() + 1, field.substr(0, 40), lowest, highest));
      }
      table.values.push_back(int32_t(*value));
    }
    if (table.rows++ == 0) table.columns = fields.size();
    if (fields.size() != table.columns) {
      throw Error(fmt::format("line {}: this row has {} values, but the first has {}", line_number,
                              fields.size(), table.columns));
    }
  }
  if (table.rows == 0) throw Error("there is no row of numbers");
  return table;
}

}  // namespace vtakit
