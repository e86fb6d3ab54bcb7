#pragma once

#include <filesystem>

#include "lstm/reference.hpp"

namespace lstm {

/// Reads weights.txt, biases.txt and inputs.txt. Throws vtakit::Error, naming the file and the
/// line.
Data read_data(const std::filesystem::path& folder);

}  // namespace lstm
