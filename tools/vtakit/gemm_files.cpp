#include "gemm_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <ostream>
#include <utility>

#include "vtakit/isa/files.hpp"
#include "vtakit/isa/table.hpp"

namespace vtakit::cli {
namespace {

using ops::Array;
using ops::DType;

constexpr uint64_t kLargestFile = uint64_t{1} << 30;
constexpr std::string_view kNpyMagic = "\x93NUMPY";

// What follows a key in the header, a Python dictionary, from `open` up to one of `close`.
std::string_view entry(std::string_view header, std::string_view key, char open,
                       std::string_view close) {
  const size_t begin = header.find(open, header.find(':', header.find(key)));
  const size_t end =
      begin == std::string_view::npos ? begin : header.find_first_of(close, begin + 1);
  if (end == std::string_view::npos) throw Error(fmt::format("the .npy header has no {}", key));
  return header.substr(begin + 1, end - begin - 1);
}

ops::Shape parse_shape(std::string_view text) {
  ops::Shape shape;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const auto [stop, error] =
        std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) throw Error(fmt::format("the .npy header has the shape ({})", text));
    at = size_t(stop - text.data());
  }
  return shape;
}

// One value of a type such as "<i4", in little-endian order.
double decode(const std::array<char, 8>& bytes, char kind, size_t size) {
  const auto bits = std::bit_cast<uint64_t>(bytes);
  if (kind == 'f') {
    return size == 4 ? std::bit_cast<float>(uint32_t(bits)) : std::bit_cast<double>(bits);
  }
  const size_t spare = 64 - 8 * size;
  return kind == 'i' ? double(int64_t(bits << spare) >> spare) : double(bits);
}

Table parse_npy(std::string_view file, int32_t lowest, int32_t highest) {
  const auto take = [&](size_t bytes) {
    if (file.size() < bytes) throw Error("the .npy file is cut short");
    return std::exchange(file, file.substr(bytes)).substr(0, bytes);
  };
  const int version = take(kNpyMagic.size() + 2)[kNpyMagic.size()];
  if (version < 1 || version > 3) {
    throw Error(fmt::format("the .npy file has version {}, not 1 to 3", version));
  }
  uint32_t length = 0;
  std::ranges::copy(take(version == 1 ? 2 : 4), reinterpret_cast<char*>(&length));
  const std::string_view header = take(length);

  const std::string_view type = entry(header, "descr", '\'', "'");
  constexpr std::array<std::string_view, 11> kTypes{"b1", "i1", "i2", "i4", "i8", "u1",
                                                    "u2", "u4", "u8", "f4", "f8"};
  if (type.empty() || std::ranges::count(kTypes, type.substr(1)) == 0) {
    throw Error(fmt::format("the array's type is \"{}\"; save it as integers", type.substr(0, 40)));
  }
  const auto size = size_t(type[2] - '0');
  const bool by_columns = entry(header, "fortran_order", ' ', ",}") == "True";
  const ops::Shape shape = parse_shape(entry(header, "shape", '(', ")"));
  if (shape.size() > 2) {
    throw Error(fmt::format("the array is {}, not a matrix", ops::to_string(shape)));
  }
  const auto count = size_t(ops::count_values(shape));
  const std::string_view data = take(count * size);

  Table table{shape.size() == 2 ? size_t(shape[0]) : 1, 0, std::vector<int32_t>(count)};
  table.columns = count / table.rows;
  for (size_t row = 0; row < table.rows; ++row) {
    for (size_t column = 0; column < table.columns; ++column) {
      std::array<char, 8> bytes{};
      std::memcpy(
          bytes.data(),
          &data[size * (by_columns ? column * table.rows + row : row * table.columns + column)],
          size);
      if (type[0] == '>') std::reverse(bytes.begin(), bytes.begin() + size);
      const double value = decode(bytes, type[1], size);
      if (value != std::floor(value) || value < lowest || value > highest) {
        throw Error(fmt::format("element [{}, {}] is {}, not a whole number from {} to {}", row,
                                column, value, lowest, highest));
      }
      table.values[row * table.columns + column] = int32_t(value);
    }
  }
  return table;
}

void write_npy(std::ostream& out, const Array& matrix) {
  constexpr size_t kHeaderBytes = 128;  // With the ten before it, a multiple of 64 as NumPy wants.
  const std::string header =
      fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}, {}), }}",
                  matrix.type() == DType::UInt8 ? 'u' : 'i', size_of(matrix.type()),
                  matrix.shape()[0], matrix.shape()[1]);
  out << kNpyMagic << '\1' << '\0' << char(kHeaderBytes - 10) << '\0'
      << fmt::format("{:<{}}\n", header, kHeaderBytes - 11);
  out.write(reinterpret_cast<const char*>(matrix.bytes().data()), std::ssize(matrix.bytes()));
}

void write_text(std::ostream& out, const Array& matrix, char separator) {
  const Array words = ops::quantize(matrix, DType::Int32, 1);
  const auto columns = size_t(matrix.shape()[1]);
  for (auto rest = words.values<int32_t>(); !rest.empty(); rest = rest.subspan(columns)) {
    out << fmt::format("{}\n", fmt::join(rest.first(columns), std::string(1, separator)));
  }
}

}  // namespace

Array read_matrix(const std::filesystem::path& file, DType type) {
  return parse_file(file, kLargestFile, [&](std::string_view text) {
    if (text.starts_with("PK\3\4")) {
      throw Error("this is an archive, such as .npz or .xlsx; save one matrix as .npy or text");
    }
    const auto parse = text.starts_with(kNpyMagic) ? parse_npy : parse_table;
    const auto parse_as = [&](DType wanted) {
      return parse(text, int32_t(lowest(wanted)), int32_t(highest(wanted)));
    };
    Table table;
    try {
      table = parse_as(type);
    } catch (const Error& error) {
      if (type != DType::Int8) throw;
      parse_as(DType::Int16);  // If this throws too, its cause is the one to mend.
      throw Error(fmt::format("{}; --dtype int16 takes this file", error.what()));
    }
    return ops::quantize({table.values, {int64_t(table.rows), int64_t(table.columns)}}, type, 1);
  });
}

void write_matrix(const std::filesystem::path& file, const Array& matrix) {
  std::string extension = file.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  write_file(file, [&](std::ostream& out) {
    extension == ".npy" ? write_npy(out, matrix)
                        : write_text(out, matrix, extension == ".csv" ? ',' : ' ');
  });
}

}  // namespace vtakit::cli
