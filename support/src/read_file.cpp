#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <fstream>

#include "vtakit/isa/files.hpp"
#include "vtakit/support/file_ledger.hpp"

namespace vtakit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_read(const fs::path& path, int error_number) {
  throw Error(fmt::format("cannot read {}: {}", path.string(),
                          std::generic_category().message(error_number)));
}

}  // namespace

std::string read_own_file(const fs::path& path, uint64_t most_bytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse_to_read(path, errno);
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
  if (file.bad()) refuse_to_read(path, errno);
  return content;
}

std::string read_file(const fs::path& path, uint64_t most_bytes) {
  note_input(path);
  return read_own_file(path, most_bytes);
}

}  // namespace vtakit
