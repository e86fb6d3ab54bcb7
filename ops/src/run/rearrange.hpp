#pragma once

#include "vtakit/ops/executable.hpp"

// Making and carrying out a Rearrangement.

namespace vtakit::ops {

/// Every value where it is, to be changed by the functions below.
Rearrangement as_it_is(const Shape& shape);
/// Every value in a frame.
Rearrangement in_frame(const Shape& shape, const Shape& pad, const Shape& pad_end, int64_t fill);
/// The view under another shape. It must still be row-major.
Rearrangement regrouped(Rearrangement how, const Shape& extents);
/// Axis i of the new view is axes[i] of the old.
Rearrangement permuted(Rearrangement how, const std::vector<size_t>& axes);

/// The two halves of carrying it out.
Array framed(Array values, const Rearrangement& how);
View picked(const Array& framed_values, const Rearrangement& how);

}  // namespace vtakit::ops
