#pragma once

#include <filesystem>

#include "vtakit/ops/array.hpp"

namespace vtakit::cli {

/// A matrix of `type` from text or, whatever the file's name, NumPy's format. A vector becomes one
/// row. Throws Error, naming the file and the place.
ops::Array read_matrix(const std::filesystem::path& file, ops::DType type);
/// In NumPy's format if the name ends in .npy, with commas if in .csv, and otherwise with spaces.
void write_matrix(const std::filesystem::path& file, const ops::Array& matrix);

}  // namespace vtakit::cli
