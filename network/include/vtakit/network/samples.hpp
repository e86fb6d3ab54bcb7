#pragma once

#include <vector>

#include "vtakit/network/compiled_network.hpp"

// Arrays whose first axis counts samples. For a terminal of shape [1, 3, 8, 8], an array
// [5, 3, 8, 8] holds five, and [3, 8, 8] one. Where a model fixes its first extent at 4, a sample
// is four slices.

namespace vtakit::network {

/// Throws Error unless the array has the input's type, or another float type, and whole samples.
int64_t count_samples(const Terminal& input, const ops::View& samples);
/// The same for an array for each of a network's inputs. They must hold equally many.
int64_t count_samples(const CompiledNetwork& network, const std::vector<ops::View>& inputs);

/// One of them, in the terminal's shape.
ops::View sample_of(const Terminal& terminal, const ops::View& samples, int64_t index);

/// For each of a network's outputs, an array with room for `count` samples.
std::vector<ops::Array> room_for_outputs(const CompiledNetwork& network, int64_t count);
/// Copies the outputs of one sample to their place in those.
void put_sample(std::vector<ops::Array>& all, int64_t index, const std::vector<ops::Array>& one);

}  // namespace vtakit::network
