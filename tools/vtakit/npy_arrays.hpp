#pragma once

#include <iosfwd>

#include "vtakit/ops/array.hpp"
#include "vtakit/support/npy.hpp"

namespace vtakit::cli {

/// Throws Error for a type that the operators lack, and for an empty array.
ops::View view_of(const NpyArray& array);
void write_npy(std::ostream& out, const ops::Array& array);

}  // namespace vtakit::cli
