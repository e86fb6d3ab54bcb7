#pragma once

#include <filesystem>
#include <optional>

#include "vtakit/network/compiled_network.hpp"
#include "vtakit/network/input_shapes.hpp"
#include "vtakit/ops/tuner.hpp"
#include "vtakit/runtime/profile.hpp"

// A user's model, which is an ONNX file or a compiled network.

namespace vtakit::models {

/// The network, if `vtakit compile` wrote this file. Its content decides, and not its name.
std::optional<network::CompiledNetwork> read_if_compiled(const std::filesystem::path& file);

/// Throws Error if the file is no ONNX model that can be compiled, or this build has no importer.
network::CompiledNetwork compile(const std::filesystem::path& file, const Design& design,
                                 Target target, const ops::Tuning& tuning = {},
                                 const network::InputShapes& shapes = {});

/// Throws Error if there are any, since a compiled network has no symbolic axes left.
void require_no_shapes(const network::InputShapes& shapes);

/// The counters of one sample, from the cycle model.
Counters estimate(const network::CompiledNetwork& network);

/// Gives the profile of one sample the layers of its network. Those that the compiler has fused
/// become one, under the name of the first.
void name_layers(Profile& profile, const network::CompiledNetwork& network);

}  // namespace vtakit::models
