#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace vtakit {

/// The Python dictionary near the start of a .npy file. This front keeps xtensor, which is slow to
/// compile, in one file.
struct NpyHeader {
  std::string type;  ///< Byte order, kind and size, such as "<i4".
  bool fortran_order = false;
  std::vector<size_t> shape;

  /// Throws Error.
  static NpyHeader parse(std::string_view dictionary);
  /// Writes everything that comes before the values.
  void write(std::ostream& out) const;
};

}  // namespace vtakit
