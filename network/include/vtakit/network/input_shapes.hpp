#pragma once

#include <map>
#include <string>
#include <vector>

#include "vtakit/ops/array.hpp"

namespace vtakit::network {

/// What fixes the axes that a model leaves symbolic. Only an input's first axis needs none of this:
/// it then counts samples.
struct InputShapes {
  /// The whole shape of one sample, by the input's name. The name "" stands for the only input.
  std::map<std::string, ops::Shape> named;
  /// For the other inputs, in the model's order: the shape of an array of samples, or an empty one.
  std::vector<ops::Shape> of_arrays;
};

}  // namespace vtakit::network
