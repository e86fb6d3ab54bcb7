#include "data_files.hpp"

#include <fmt/core.h>

#include <limits>
#include <optional>

#include "vtakit/isa/files.hpp"
#include "vtakit/isa/table.hpp"

namespace lstm {
namespace {

template <class T>
std::vector<T> read_rows(const std::filesystem::path& file, std::optional<size_t> rows = {}) {
  constexpr uint64_t kLargestFile = 256 << 20;
  return vtakit::parse_file(file, kLargestFile, [&](std::string_view text) {
    const vtakit::Table table =
        vtakit::parse_table(text, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
    const size_t wanted_rows = rows.value_or(table.rows);
    if (table.columns != kUnits || table.rows != wanted_rows) {
      throw vtakit::Error(fmt::format("there are {} rows of {} values, and should be {} of {}",
                                      table.rows, table.columns, wanted_rows, kUnits));
    }
    return std::vector<T>(table.values.begin(), table.values.end());
  });
}

}  // namespace

Data read_data(const std::filesystem::path& folder) {
  return {.weights = read_rows<int8_t>(folder / "weights.txt", kCells * 2 * kGates * kUnits),
          .biases = read_rows<int32_t>(folder / "biases.txt", kCells * kGates),
          .inputs = read_rows<int8_t>(folder / "inputs.txt")};
}

}  // namespace lstm
