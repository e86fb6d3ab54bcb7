#include "vtakit/support/npy.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <ostream>
#include <utility>

#include "npy_header.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr uint32_t kLongestHeader = 10'000;  // As in NumPy's own reader.

// Takes the magic string, the version, the dictionary's length and the dictionary off `file`.
NpyHeader take_header(std::string_view& file) {
  const auto take = [&](size_t bytes) {
    if (file.size() < bytes) throw Error("the .npy file is cut short");
    return std::exchange(file, file.substr(bytes)).substr(0, bytes);
  };
  if (take(kMagic.size()) != kMagic) throw Error("this is not a .npy file");
  const int version = uint8_t(take(2)[0]);
  if (version < 1 || version > 3) {
    throw Error(fmt::format("the .npy file has version {}, not 1 to 3", version));
  }
  uint32_t length = 0;
  std::ranges::copy(take(version == 1 ? 2 : 4), reinterpret_cast<char*>(&length));
  if (length > kLongestHeader) {
    throw Error(
        fmt::format("the .npy header has {} bytes; the limit is {}", length, kLongestHeader));
  }
  return NpyHeader::parse(take(length));
}

NpyType type_of(const NpyHeader& header) {
  constexpr std::array kTypes{"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"};
  if (std::ranges::count(kTypes, header.type.substr(1)) == 0) {
    throw Error(fmt::format("the array's type is \"{}\"; save it as integers, float32 or float64",
                            header.type.substr(0, 40)));
  }
  return {NpyType::Kind(header.type[1]), size_t(header.type[2] - '0')};
}

void require_size(const NpyHeader& header, NpyType type, size_t bytes) {
  auto needed = double(type.bytes);  // No shape makes a double wrap round to a plausible size.
  for (const size_t extent : header.shape) needed *= double(extent);
  if (needed == double(bytes)) return;
  throw Error(fmt::format("the .npy file {}: the shape [{}] takes {:.0f} bytes, and {} follow",
                          needed > double(bytes) ? "is cut short" : "holds more than one array",
                          fmt::join(header.shape, ", "), needed, bytes));
}

// In Fortran's order the first index runs fastest: a 2 x 3 array is stored as 00 10 01 11 02 12.
size_t row_major_index(size_t fortran_index, const std::vector<size_t>& shape) {
  size_t index = 0;
  for (const size_t extent : shape) {
    index = index * extent + fortran_index % extent;
    fortran_index /= extent;
  }
  return index;
}

}  // namespace

double NpyArray::value(size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * type.bytes], type.bytes);
  if (type.kind == NpyType::Kind::Float) {
    return type.bytes == 4 ? std::bit_cast<float>(uint32_t(bits)) : std::bit_cast<double>(bits);
  }
  const size_t spare = 64 - 8 * type.bytes;
  return type.kind == NpyType::Kind::Signed ? double(int64_t(bits << spare) >> spare)
                                            : double(bits);
}

bool is_npy(std::string_view file) { return file.starts_with(kMagic); }

NpyArray parse_npy(std::string_view file) {
  const NpyHeader header = take_header(file);
  const NpyType type = type_of(header);
  require_size(header, type, file.size());

  NpyArray array{type, header.shape, std::vector<std::byte>(file.size())};
  const bool is_big_endian = header.type[0] == '>';
  for (size_t i = 0, count = array.size(); i < count; ++i) {
    const size_t place = header.fortran_order ? row_major_index(i, header.shape) : i;
    std::byte* value = &array.bytes[place * type.bytes];
    std::memcpy(value, &file[i * type.bytes], type.bytes);
    if (is_big_endian) std::reverse(value, value + type.bytes);
  }
  return array;
}

void write_npy(std::ostream& out, NpyType type, const std::vector<size_t>& shape,
               std::span<const std::byte> bytes) {
  const char byte_order = type.bytes == 1 ? '|' : '<';
  NpyHeader{.type = fmt::format("{}{}{}", byte_order, char(type.kind), type.bytes), .shape = shape}
      .write(out);
  out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

}  // namespace vtakit
