#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace vtakit {

using Cells = std::vector<std::string>;

/// Splits lines into cells with libcsv, which also takes off quotes and surrounding blanks.
class CellSplitter {
 public:
  /// With a blank as the separator, a run of blanks counts as one.
  explicit CellSplitter(char separator);
  CellSplitter(const CellSplitter&) = delete;
  CellSplitter& operator=(const CellSplitter&) = delete;
  ~CellSplitter();

  Cells split(std::string_view line);

 private:
  csv_parser parser_{};
};

}  // namespace vtakit
