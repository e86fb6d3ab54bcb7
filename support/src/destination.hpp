#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

namespace vtakit {

/// Where the name of an output leads.
struct Destination {
  /// Follows symbolic links, also to a file that does not exist yet. Throws Error.
  explicit Destination(const std::filesystem::path& named);

  bool exists() const { return std::filesystem::exists(status); }
  /// Whether it is written into as it is, and not replaced.
  bool is_stream() const { return descriptor || std::filesystem::is_other(status); }

  [[noreturn]] void refuse(std::string_view reason) const;
  [[noreturn]] void refuse(int error_number) const;

  std::filesystem::path name;  ///< As the user gave it.
  std::filesystem::path path;  ///< Absolute, and without links.
  std::filesystem::file_status status;
  std::optional<int> descriptor;  ///< Of this process, for a name such as /dev/stdout.
};

// What the writers tell the FileLedger. Each throws Error if it objects.
namespace ledger {
void announce(const Destination& output);
void begin_writing(const Destination& output);
}  // namespace ledger

}  // namespace vtakit
