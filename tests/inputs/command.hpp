#pragma once

#include <unistd.h>

#include <array>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::test {

/// A file of tests/inputs/data.
inline std::string sample(const std::string& name) {
  return source_folder() / "tests/inputs/data" / name;
}

inline std::string content_of(const std::string& file) { return read_file(file, 1 << 20); }

/// Runs `vtakit ARGUMENTS`, and checks its exit status and a part of its messages.
inline Outcome check_command(std::vector<std::string> arguments, int status,
                             const std::string& message = "") {
  arguments.insert(arguments.begin(), "vtakit");
  Outcome outcome = run_program(arguments);
  CAPTURE(arguments, outcome.err);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, ContainsSubstring(message));
  return outcome;
}

/// A pipe with a little content, named as a shell's <(...) names it. It can be read only once.
class FilledPipe {
 public:
  explicit FilledPipe(const std::string& content) {
    REQUIRE(pipe(ends_.data()) == 0);
    REQUIRE(write(ends_[1], content.data(), content.size()) == std::ssize(content));
    close(ends_[1]);
  }
  FilledPipe(const FilledPipe&) = delete;
  FilledPipe& operator=(const FilledPipe&) = delete;
  ~FilledPipe() { close(ends_[0]); }

  std::string path() const { return "/dev/fd/" + std::to_string(ends_[0]); }

 private:
  std::array<int, 2> ends_{};
};

}  // namespace vtakit::test
