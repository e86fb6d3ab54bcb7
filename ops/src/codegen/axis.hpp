#pragma once

#include <cstdint>
#include <map>
#include <numeric>
#include <string_view>
#include <vector>

#include "codegen/grid.hpp"

namespace vtakit::ops {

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

  /// Where one tap meets inputs: `count` outputs a period() apart, with inputs an advance() apart.
  struct Meeting {
    int64_t output;
    int64_t count;
    int64_t tap;
    int64_t input;

    /// Such meetings form a class, and share an instruction.
    bool has_outputs_of(const Meeting& other) const {
      return output == other.output && count == other.count;
    }
  };

  int64_t period() const { return input_step / std::gcd(input_step, output_step); }
  int64_t advance() const { return output_step / std::gcd(input_step, output_step); }

  /// The meetings among some outputs and taps, sorted.
  std::vector<Meeting> meetings(Span output, Span tap) const;
  /// The inputs from the first that some meetings meet to the last.
  Span reach(const std::vector<Meeting>& among) const;
  /// The most that so many outputs and taps can reach.
  int64_t widest_reach(int64_t output_count, int64_t tap_count) const;

  bool operator==(const Axis&) const = default;
};

/// In a window that has these axes.
int64_t count_taps(const std::map<size_t, Axis>& windows);

/// Axis `i` of a list that has a value for each of `axes`, or one for all. Throws Error unless the
/// value is from `least` to 32767.
int64_t per_axis(std::string_view what, const Shape& list, size_t i, size_t axes, int64_t least);

}  // namespace vtakit::ops
