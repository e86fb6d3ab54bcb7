#pragma once

#include "cli/arguments.hpp"
#include "vtakit/network/input_shapes.hpp"

namespace vtakit::cli {

/// --shape, for infer and compile.
void shape_flag(Arguments& arguments, network::InputShapes& shapes);

}  // namespace vtakit::cli
