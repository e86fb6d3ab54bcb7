#pragma once

#include "operators/format.hpp"

// What is worked out a bit at a time, as on paper. Each gives mantissas of `format`.

namespace vtakit::ops {

/// Exactly rounded. Division by zero gives 0.
Wide divide(const Real& a, const Real& b, const NumberFormat& format);
/// Exactly rounded. A negative number gives 0.
Wide square_root(const Real& x, const NumberFormat& format);

}  // namespace vtakit::ops
