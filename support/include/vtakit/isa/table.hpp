#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace vtakit {

/// A matrix of whole numbers, row by row.
struct Table {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<int32_t> values;
};

/// Reads a matrix as people and spreadsheets write it; docs/tables.md has the rules. Only blank
/// rows, comments and headings of words are skipped. For anything else that is not a whole number
/// in range, in a row as long as the others, throws Error with the line.
Table parse_table(std::string_view text, int32_t lowest, int32_t highest);

}  // namespace vtakit
