#include "vtakit/isa/files.hpp"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>

namespace vtakit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(std::string_view action, const fs::path& path, int error_number) {
  throw Error(fmt::format("cannot {} {}: {}", action, path.string(),
                          std::generic_category().message(error_number)));
}

}  // namespace

std::string read_file(const fs::path& path, uint64_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("read", path, errno);
  std::error_code not_regular;
  const uint64_t size = fs::file_size(path, not_regular);
  bool too_large = !not_regular && size > most_bytes;

  std::string content;
  std::array<char, 1 << 16> piece;
  while (!too_large && file) {
    file.read(piece.data(), piece.size());
    content.append(piece.data(), size_t(file.gcount()));
    too_large = content.size() > most_bytes;
  }
  if (too_large) {
    throw Error(fmt::format("{} is larger than the limit of {} bytes", path.string(), most_bytes));
  }
  if (file.bad()) refuse("read", path, errno);
  return content;
}

void require_folder_of(const fs::path& path) {
  const fs::path whole = fs::absolute(path).lexically_normal();
  const fs::path folder = (whole.has_filename() ? whole : whole.parent_path()).parent_path();
  if (!fs::is_directory(folder))
    throw Error(
        fmt::format("cannot write {}: there is no folder {}", path.string(), folder.string()));
}

void require_unused_folder(const fs::path& folder) {
  if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) return;
  throw Error(fmt::format("{} exists; name a new folder, or remove it", folder.string()));
}

fs::path scratch_beside(const fs::path& path) {
  std::random_device random;
  return path.parent_path() / fmt::format(".vtakit-{:08x}{:08x}", random(), random());
}

void write_file(const fs::path& path, const std::function<void(std::ostream&)>& write) {
  // Renaming would replace a device or a pipe, and a link in place of what it points to.
  std::error_code error;
  const bool exists = fs::exists(path, error);
  const bool in_place = exists && !fs::is_regular_file(path, error);
  const fs::path target = exists && !in_place ? fs::canonical(path, error) : path;
  const fs::path scratch = in_place ? path : scratch_beside(target);
  try {
    std::ofstream file(scratch, std::ios::binary);
    if (file) write(file);
    file.close();
    if (!file) refuse("write", path, errno);
    if (in_place) return;
    if (exists) fs::permissions(scratch, fs::status(target).permissions(), error);
    fs::rename(scratch, target, error);
    if (error) refuse("write", path, error.value());
  } catch (...) {
    if (!in_place) fs::remove(scratch, error);
    throw;
  }
}

void write_file(const fs::path& path, std::string_view content) {
  write_file(path, [&](std::ostream& file) { file << content; });
}

}  // namespace vtakit
