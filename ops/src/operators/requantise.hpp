#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "arithmetic/lane.hpp"

// From a sum to a byte, as every layer of a quantised network ends. With the constants worked out
// on the host for each channel, this takes a fraction of the steps that exact wide arithmetic
// would.

namespace vtakit::ops {

/// floor(sum x slope + intercept) + zero_point, for one channel. To round to the nearest, the
/// intercept includes a half.
struct Line {
  double slope = 1;
  double intercept = 0;
  int32_t zero_point = 0;  ///< Only where halves go to even. Otherwise it is in the intercept.
};

/// Brings one int32 for each channel, or for all, into the lanes.
using ChannelReader = std::function<Lane(const std::vector<int64_t>& numbers)>;

/// Exact, and without MUL. None unless each slope is a power of two, and the sums stay in a lane.
/// With `halves_to_even`, the intercepts less their half must be multiples of the slopes.
std::optional<Lane> requantise_by_shifts(const Lane& sum, const std::vector<Line>& lines,
                                         Interval limits, bool halves_to_even, Target target,
                                         const ChannelReader& read);

/// The line is followed about as closely as float32 would. None unless each slope is above 0 and
/// at most 1/2.
std::optional<Lane> requantise_by_multiplying(const Lane& sum, const std::vector<Line>& lines,
                                              Interval limits, const ChannelReader& read);

}  // namespace vtakit::ops
