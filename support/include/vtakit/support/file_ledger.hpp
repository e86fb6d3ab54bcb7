#pragma once

#include <filesystem>
#include <string>

namespace vtakit {

/// Protects the files of one command. While a ledger exists, the functions of files.hpp throw
/// Error for an output that is an input, that lies in an input folder, or that is announced twice,
/// under whatever names and in whichever order. There is at most one, for all threads.
///
/// A program without a ledger may read a file and then replace it, as with any library.
class FileLedger {
 public:
  FileLedger();
  FileLedger(const FileLedger&) = delete;
  FileLedger& operator=(const FileLedger&) = delete;
  ~FileLedger();
};

/// Enters an input that read_file() does not see: a folder, or a file that is read in pieces.
void note_input(const std::filesystem::path& path);

/// Refuses any announced output that is this file, which the command reads and may itself replace.
void spare_own_file(const std::filesystem::path& path);

/// For a destructor that fails to write, and cannot throw. The ledger keeps the message for
/// require_no_late_failure(); without a ledger, it goes to standard error.
void note_late_failure(const std::string& message) noexcept;
void require_no_late_failure();

}  // namespace vtakit
