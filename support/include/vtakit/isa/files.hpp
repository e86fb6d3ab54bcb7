#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "vtakit/isa/error.hpp"

// Every file is read and written through these functions. Each throws Error, naming the file.

namespace vtakit {

/// The whole of a file of at most `most_bytes`. It counts as an input: see FileLedger.
std::string read_file(const std::filesystem::path& path, uint64_t most_bytes);
/// The same for a file that vtakit keeps for itself and may replace, such as a cache entry.
std::string read_own_file(const std::filesystem::path& path, uint64_t most_bytes);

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

/// Writes whatever `write` puts in the stream, through any symbolic links.
///
/// A file is replaced whole or not at all, and neither a failure nor a signal leaves a part of it
/// behind. A pipe, a device or an open descriptor such as /dev/stdout is written into.
void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
void write_file(const std::filesystem::path& path, std::string_view content);

/// Fills a new or empty folder, whole or not at all. `fill` writes files into the path it is given.
void write_folder(const std::filesystem::path& folder,
                  const std::function<void(const std::filesystem::path&)>& fill);

/// Refuses now, and not after the work, a file that write_file() would refuse.
void require_writable(const std::filesystem::path& path);
/// The same for each of a command's outputs, once: a FileLedger keeps them apart.
void announce_file(const std::filesystem::path& path);
void announce_folder(const std::filesystem::path& folder);

/// A name beside `path` that no other thread or process will pick.
std::filesystem::path scratch_beside(const std::filesystem::path& path);

}  // namespace vtakit
