#pragma once

#include <filesystem>

#include "network.hpp"

namespace lstm {

/// Reads weights.txt, biases.txt and inputs.txt. Throws vtakit::Error, naming the file and the
/// line.
Network read_network(const std::filesystem::path& folder);

}  // namespace lstm
