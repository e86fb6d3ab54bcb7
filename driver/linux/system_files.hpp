#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Device nodes and sysfs attributes. Whatever fails throws Error with the file's name.

namespace vtakit::board {

using Path = std::filesystem::path;

class File {
 public:
  File(const Path& path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

/// A shared mapping of any part of a file.
class Mapping {
 public:
  /// `flags` are added to O_RDWR.
  Mapping(const Path& path, int flags, uint64_t offset, size_t bytes);

  std::byte* data() const { return pages_.get() + skipped_; }

 private:
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* pages) const;
  };

  size_t skipped_;
  std::unique_ptr<std::byte, Unmap> pages_{nullptr, Unmap{}};
};

size_t page_bytes();

/// The bytes of a short file, whose size need not be known.
std::string read_attribute(const Path& path);
/// Its first line.
std::string read_line(const Path& path);
/// Decimal, or hexadecimal after 0x.
uint64_t read_number(const Path& path);
void write_attribute(const Path& path, std::string_view text);

bool is_present(const Path& path);
/// What a folder holds under names that start with `prefix`, sorted. Nothing if it is absent.
std::vector<Path> entries(const Path& folder, std::string_view prefix);

}  // namespace vtakit::board
