#pragma once

#include <optional>

#include "vtakit/ops/executable.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::ops {

/// How the host cuts a wide result down, once it has seen how many bits the values use.
struct Narrowing {
  DType type;
  Rounding rounding;
};

/// What is known of a value's mantissas before a run.
struct Knowledge {
  /// They will lie within these. An input is held to that.
  std::optional<Interval> bounds;
  bool is_seen = false;  ///< Whether those are the extremes of a constant.
  double typical = 0;    ///< A guess at their magnitude, or 0 for none.
  /// The extremes of what an input of a wide type was last given.
  std::optional<Interval> written;
  /// The value whose mantissas the host moved here. What is known of that then serves.
  std::optional<ValueId> moved_from;
  /// Other constants were worked out from this one, so it cannot change.
  bool is_frozen = false;
  std::optional<Narrowing> on_read;
};

/// With the fewest integer bits that hold the values, which have `fraction` bits after the point.
FixedArray narrowed(const Array& wide, int fraction, const Narrowing& how);

}  // namespace vtakit::ops
