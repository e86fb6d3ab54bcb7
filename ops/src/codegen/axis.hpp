#pragma once

#include <cstdint>
#include <numeric>
#include <string_view>
#include <vector>

#include "vtakit/ops/array.hpp"

namespace vtakit::ops {

/// Consecutive indices.
struct Span {
  int64_t first = 0;
  int64_t count = 1;
};

/// Which inputs, taps and outputs meet along one spatial axis: those with
///
///     input x input_step + phase = output x output_step + tap x tap_step + offset
///
/// once for each phase from 0 to `phases` - 1 that makes it so. This one relation covers forward,
/// transposed and backward convolution, upscaling and pooling. Padding and inserted zeros are the
/// pairs that it leaves out, so they cost nothing.
struct Axis {
  int64_t outputs = 1;
  int64_t taps = 1;
  int64_t inputs = 1;
  int64_t output_step = 1;
  int64_t tap_step = 1;
  int64_t offset = 0;
  int64_t input_step = 1;
  int64_t phases = 1;

  /// One tap's meetings: `count` outputs a period() apart, with inputs an advance() apart.
  struct Run {
    int64_t output;
    int64_t count;
    int64_t tap;
    int64_t input;

    /// Such runs form a class, and share an instruction.
    bool has_outputs_of(const Run& other) const {
      return output == other.output && count == other.count;
    }
  };

  int64_t period() const { return input_step / std::gcd(input_step, output_step); }
  int64_t advance() const { return output_step / std::gcd(input_step, output_step); }

  /// The runs among some outputs and taps, sorted.
  std::vector<Run> runs(Span output, Span tap) const;
  /// The inputs from the first that some runs meet to the last.
  Span reach(const std::vector<Run>& among) const;
  /// The most that so many outputs and taps can reach.
  int64_t widest_reach(int64_t output_count, int64_t tap_count) const;
};

/// Axis `i` of a list that has a value for each of `axes`, or one for all. Throws Error unless the
/// value is from `least` to 32767.
int64_t per_axis(std::string_view what, const Shape& list, size_t i, size_t axes, int64_t least);

}  // namespace vtakit::ops
