#include "vtakit/isa/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>

#include "cell_splitter.hpp"
#include "vtakit/isa/error.hpp"
#include "vtakit/support/json.hpp"
#include "vtakit/support/numbers.hpp"

namespace vtakit {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

struct Line {
  size_t number;
  std::string_view text;
};

// A comment starts at a # that stands alone. Spreadsheets write ### and #N/A in place of values.
std::string_view without_comment(std::string_view line) {
  for (size_t at = line.find('#'); at != kNowhere; at = line.find('#', at + 1)) {
    const bool starts_word = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if (starts_word && (at + 1 == line.size() || line[at + 1] == ' ')) return line.substr(0, at);
  }
  return line;
}

// The lines that hold more than blanks, separators and a comment.
std::vector<Line> lines_of(std::string_view text) {
  if (text.find('\0') != kNowhere) throw Error("this is not UTF-8 text: save it as that");
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<Line> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view whole = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(whole.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
    const std::string_view line = without_comment(whole);
    if (line.find_first_not_of(" \t,;\"") != kNowhere) lines.push_back({number, line});
  }
  return lines;
}

// It shows what a row looks like. The first such line could be a title.
std::string_view last_row(const std::vector<Line>& lines) {
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    const size_t start = line->text.find_first_not_of(" \t,;\"+-.");
    if (start != kNowhere && std::isdigit(uint8_t(line->text[start])) != 0) return line->text;
  }
  throw Error("there is no row of numbers");
}

// A file has one separator. The semicolon goes first, so that "1,5;2,5" is two cells and refused.
char separator_of(std::string_view row) {
  row = row.substr(0, row.find_last_not_of(" \t") + 1);
  for (const char separator : {';', ',', '\t'}) {
    if (row.find(separator) != kNowhere) return separator;
  }
  return ' ';
}

// Spreadsheets fill short rows up with empty cells.
Cells without_empty_end(Cells cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// NumPy's savetxt writes 3 as 3.000000000000000000e+00.
std::optional<double> value_of(std::string_view cell) {
  const double sign = cell.starts_with('-') ? -1 : 1;
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  if (const std::optional<uint64_t> whole = to_number(cell)) return sign * double(*whole);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error != std::errc() || end != cell.end() || cell.starts_with('-')) return std::nullopt;
  return sign * value;
}

bool is_number(std::string_view cell) { return value_of(cell).has_value(); }

// What programs and people write where a value is missing, or is not a number.
bool stands_for_a_value(std::string cell) {
  const bool is_spreadsheet_error =
      cell.starts_with('#') &&
      std::ranges::none_of(cell, [](uint8_t c) { return std::islower(c); });
  constexpr std::array kPlaceholders{"na",   "n/a", "n.a.",    "<na>", "null",
                                     "none", "nil", "missing", "true", "false"};
  std::ranges::transform(cell, cell.begin(), [](uint8_t c) { return std::tolower(c); });
  return is_spreadsheet_error || std::ranges::count(kPlaceholders, cell) != 0;
}

// In a word, a letter comes before any digit.
bool is_word(const std::string& cell) {
  // In UTF-8, 0xE2 starts the dashes and the minus sign, and 0xEF the full-width digits.
  const auto is_letter = [](uint8_t c) {
    return std::isalpha(c) != 0 || (c >= 0xC3 && c != 0xE2 && c != 0xEF);
  };
  const auto is_digit = [](uint8_t c) { return std::isdigit(c) != 0; };
  return std::ranges::find_if(cell, is_letter) < std::ranges::find_if(cell, is_digit) &&
         !is_number(cell) && !stands_for_a_value(cell);
}

// Whether a line above the first row is certainly not a damaged row.
bool is_heading(const Cells& cells, size_t columns) {
  const auto words = size_t(std::ranges::count_if(cells, is_word));
  const auto numbers = size_t(std::ranges::count_if(cells, is_number));
  if (cells.size() != columns) return words != 0 && words >= numbers && !is_number(cells[0]);
  const bool is_one_word_repeated =
      columns > 1 && size_t(std::ranges::count(cells, cells[0])) == columns;
  return words == columns && !is_one_word_repeated;
}

// "1.000" is a thousand in much of the world, and so are "1,000" and "1 000" before they are split.
bool could_be_thousands(const Cells& cells, size_t column) {
  const std::string& cell = cells[column];
  const bool is_group = cell.size() == 3 && cell[0] == '0' && std::isdigit(uint8_t(cell[1])) != 0;
  return (cell.ends_with(".000") && cell != "0.000") ||
         (is_group && column > 0 && !cells[0].starts_with('0'));
}

class TableReader {
 public:
  TableReader(int32_t lowest, int32_t highest) : lowest_(lowest), highest_(highest) {}

  void add_row(size_t line, const Cells& cells) {
    for (size_t column = 0; column < cells.size(); ++column) {
      const std::optional<double> value = value_of(cells[column]);
      if (!value || *value != std::floor(*value) || *value < lowest_ || *value > highest_) {
        refuse(line, cells, column,
               fmt::format("is not a whole number from {} to {}{}", lowest_, highest_,
                           value ? "" : advice(cells, column)));
      }
      if (could_be_thousands(cells, column)) {
        refuse(line, cells, column, "could hold a thousands separator: write the number plainly");
      }
      table_.values.push_back(int32_t(*value));
    }
    if (table_.rows++ == 0) table_.columns = cells.size();
    if (cells.size() != table_.columns) {
      throw Error(fmt::format("line {}: this row has {} values, but the first has {}", line,
                              cells.size(), table_.columns));
    }
  }

  bool has_rows() const { return table_.rows != 0; }
  Table take() && { return std::move(table_); }

 private:
  std::string_view advice(const Cells& cells, size_t column) const {
    if (cells[column].starts_with('#')) return "; a comment starts with # and a blank";
    if (std::ranges::any_of(cells, is_word) && table_.rows == 0) {
      return "; if this line is a title, put # and a blank before it";
    }
    const bool is_ascii = std::ranges::all_of(cells[column], [](uint8_t c) { return c < 0x80; });
    return is_ascii ? "" : "; it has a character that is not ASCII";
  }

  [[noreturn]] static void refuse(size_t line, const Cells& cells, size_t column,
                                  std::string_view problem) {
    const std::string& cell = cells[column];
    throw Error(fmt::format("line {}, column {}: {} {}", line, column + 1,
                            cell.empty() ? "an empty cell" : json_string(cell.substr(0, 40)),
                            problem));
  }

  int32_t lowest_;
  int32_t highest_;
  Table table_;
};

}  // namespace

Table parse_table(std::string_view text, int32_t lowest, int32_t highest) {
  const std::vector<Line> lines = lines_of(text);
  const std::string_view model_row = last_row(lines);
  CellSplitter splitter(separator_of(model_row));
  const Cells model_cells = splitter.split(model_row);
  const size_t columns = without_empty_end(model_cells).size();

  TableReader reader(lowest, highest);
  for (const Line& line : lines) {
    const Cells cells = without_empty_end(splitter.split(line.text));
    if (reader.has_rows() || !is_heading(cells, columns)) {
      reader.add_row(line.number, cells);
    } else if (cells.size() > columns && cells.size() <= model_cells.size()) {
      throw Error(fmt::format("line {}: the column {} has a name, but values are missing",
                              line.number, json_string(cells.back().substr(0, 40))));
    }
  }
  if (!reader.has_rows()) throw Error("there is no row of numbers");
  return std::move(reader).take();
}

}  // namespace vtakit
