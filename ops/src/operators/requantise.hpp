#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "arithmetic/lane.hpp"

// From a sum to a byte, as every layer of a quantised network ends. With the constants worked out
// on the host for each channel, this takes a fraction of the steps that exact wide arithmetic
// would.

namespace vtakit::ops {

/// floor(sum x slope + intercept), for one channel.
struct Line {
  double slope = 1;
  double intercept = 0;
};

/// Brings one int32 for each channel, or for all, into the lanes.
using ChannelReader = std::function<Lane(const std::vector<int64_t>& numbers)>;

/// Exact, and without MUL. None unless each slope is a power of two, and the sums stay in a lane.
std::optional<Lane> requantise_by_shifts(const Lane& sum, const std::vector<Line>& lines,
                                         Interval limits, Target target, const ChannelReader& read);

/// The line is followed about as closely as float32 would. None unless each slope is above 0 and
/// at most 1/2.
std::optional<Lane> requantise_by_multiplying(const Lane& sum, const std::vector<Line>& lines,
                                              Interval limits, const ChannelReader& read);

}  // namespace vtakit::ops
