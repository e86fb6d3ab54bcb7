#include "gemm_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ostream>

#include "npy_arrays.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/table.hpp"
#include "vtakit/support/npy.hpp"

namespace vtakit::cli {
namespace {

using ops::Array;
using ops::DType;

constexpr uint64_t kLargestFile = uint64_t{1} << 30;

Table to_table(const NpyArray& array, int32_t lowest, int32_t highest) {
  if (array.shape.size() > 2 || array.size() == 0) {
    throw Error(fmt::format("the array is [{}], not a matrix", fmt::join(array.shape, ", ")));
  }
  const size_t rows = array.shape.size() == 2 ? array.shape[0] : 1;
  Table table{rows, array.size() / rows, std::vector<int32_t>(array.size())};
  for (size_t i = 0; i < table.values.size(); ++i) {
    const double value = array.value(i);
    if (value != std::floor(value) || value < lowest || value > highest) {
      throw Error(fmt::format("element [{}, {}] is {}, not a whole number from {} to {}",
                              i / table.columns, i % table.columns, value, lowest, highest));
    }
    table.values[i] = int32_t(value);
  }
  return table;
}

Array parse_matrix(std::string_view content, DType type) {
  if (content.starts_with("PK\3\4")) {
    throw Error("this is an archive, such as .npz or .xlsx; save one matrix as .npy or text");
  }
  const auto least = int32_t(lowest(type));
  const auto most = int32_t(highest(type));
  const Table table = is_npy(content) ? to_table(parse_npy(content), least, most)
                                      : parse_table(content, least, most);
  return ops::quantize({table.values, {int64_t(table.rows), int64_t(table.columns)}}, type, 1);
}

void write_text(std::ostream& out, const Array& matrix, std::string_view separator) {
  const auto columns = size_t(matrix.shape()[1]);
  ops::with_type(matrix.type(), [&]<class T>(T) {
    for (auto rest = matrix.values<T>(); !rest.empty(); rest = rest.subspan(columns)) {
      out << fmt::format("{}\n", fmt::join(rest.first(columns), separator));
    }
  });
}

}  // namespace

Array read_matrix(const std::filesystem::path& file, DType type) {
  return parse_file(file, kLargestFile, [&](std::string_view content) {
    try {
      return parse_matrix(content, type);
    } catch (const Error& error) {
      if (type != DType::Int8) throw;
      parse_matrix(content, DType::Int16);  // If this throws too, its cause is the one to mend.
      throw Error(fmt::format("{}; --dtype int16 takes this file", error.what()));
    }
  });
}

void write_matrix(const std::filesystem::path& file, const Array& matrix) {
  std::string extension = file.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  write_file(file, [&](std::ostream& out) {
    if (extension == ".npy") return write_npy(out, matrix);
    write_text(out, matrix, extension == ".csv" ? "," : extension == ".tsv" ? "\t" : " ");
  });
}

}  // namespace vtakit::cli
