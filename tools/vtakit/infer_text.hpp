#pragma once

#include <string>
#include <vector>

#include "vtakit/network/compiled_network.hpp"
#include "vtakit/runtime/profile.hpp"
#include "vtakit/support/json.hpp"

// How `vtakit infer` and `vtakit compile` describe a network.

namespace vtakit::cli {

/// A line for each input and output.
std::string terminals_as_text(const network::CompiledNetwork& network);
std::vector<JsonObject> terminals_as_json(const std::vector<network::Terminal>& terminals);
std::vector<JsonObject> layers_as_json(const Profile& profile);

}  // namespace vtakit::cli
