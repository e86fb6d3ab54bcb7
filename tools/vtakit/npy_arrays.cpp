#include "npy_arrays.hpp"

#include <fmt/ranges.h>

#include "vtakit/isa/error.hpp"

namespace vtakit::cli {
namespace {

NpyType npy_type(ops::DType type) {
  using Kind = NpyType::Kind;
  const Kind whole = type == ops::DType::UInt8 ? Kind::Unsigned : Kind::Signed;
  return {is_integer(type) ? whole : Kind::Float, size_t(size_of(type))};
}

}  // namespace

ops::View view_of(const NpyArray& array) {
  for (size_t type = 0; type < ops::kDTypeNames.size(); ++type) {
    if (npy_type(ops::DType(type)) != array.type) continue;
    return {array.bytes.data(), ops::DType(type), {array.shape.begin(), array.shape.end()}};
  }
  throw Error(fmt::format("the array's type is \"{}{}\", and none of {}", char(array.type.kind),
                          array.type.bytes, fmt::join(ops::kDTypeNames, ", ")));
}

void write_npy(std::ostream& out, const ops::Array& array) {
  vtakit::write_npy(out, npy_type(array.type()), {array.shape().begin(), array.shape().end()},
                    array.bytes());
}

}  // namespace vtakit::cli
