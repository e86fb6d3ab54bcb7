#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "vtakit/isa/error.hpp"

namespace vtakit {

/// The whole of a file. Throws Error, naming it, if it is unreadable or larger than `most_bytes`.
std::string read_file(const std::filesystem::path& path, uint64_t most_bytes);

/// Replaces a file with whatever `write` puts in the stream, whole or not at all. Throws Error.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
void write_file(const std::filesystem::path& path, std::string_view content);

// Each throws Error now for an output that could not be written after the work is done.
void require_folder_of(const std::filesystem::path& path);
void require_unused_folder(const std::filesystem::path& folder);

/// A name beside `path` that no other thread or process will pick.
std::filesystem::path scratch_beside(const std::filesystem::path& path);

/// Returns parse(text of the file), and puts the file's name before the message of any Error.
template <class Parse>
auto parse_file(const std::filesystem::path& path, uint64_t most_bytes, Parse parse) {
  const std::string text = read_file(path, most_bytes);
  try {
    return parse(std::string_view(text));
  } catch (const Error& error) {
    throw Error(path.string() + ": " + error.what());
  }
}

}  // namespace vtakit
