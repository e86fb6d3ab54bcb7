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

/// Reads a matrix as people and spreadsheets write it: a row a line, values apart by blanks, commas
/// or semicolons, comments from `#`. Blank rows, and titles above the first row, are skipped.
/// Throws Error with the line and column of a ragged row or of a value that is out of range.
Table parse_table(std::string_view text, int32_t lowest, int32_t highest);

}  // namespace vtakit
