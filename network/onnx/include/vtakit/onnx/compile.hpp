#pragma once

#include <filesystem>

#include "vtakit/isa/design.hpp"
#include "vtakit/network/compiled_network.hpp"
#include "vtakit/network/input_shapes.hpp"
#include "vtakit/ops/tuner.hpp"

namespace vtakit::onnx {

/// Compiles a quantised ONNX model for one sample. docs/onnx.md says what it reads.
///
/// Throws Error, naming the file, if that is damaged or past a limit. If some nodes cannot run, the
/// Error lists each with its reason, and comes before any scheduling.
network::CompiledNetwork compile(const std::filesystem::path& file, const Design& design,
                                 Target target = Target::Vtakit, const ops::Tuning& tuning = {},
                                 const network::InputShapes& shapes = {});

}  // namespace vtakit::onnx
