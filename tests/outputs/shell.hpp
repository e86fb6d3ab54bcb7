#pragma once

#include <fmt/core.h>

#include <map>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"

namespace vtakit::test {

namespace fs = std::filesystem;

/// A user's folder, and a shell in it. The folder starts with this test's data, the files of
/// tests/released, some loose files, the program p.vta, the case c, the matrices a.txt and b.txt,
/// and tmp for temporary files.
class Shell {
 public:
  Shell() {
    succeed(R"(cp -r "$source/tests/outputs/data/." "$source/tests/inputs/data/loose-files/." .
               cp -r "$source/tests/released/." . && mkdir tmp
               cp "$source/examples/assembly/dense.vta" p.vta && vtakit asm p.vta -o c
               echo 1 2 > a.txt && printf '3\n4\n' > b.txt && echo '{}' > config.json)");
  }

  Outcome run(const std::string& script) const {
    constexpr const char* kSetUp = R"(cd "$1"; source=$2 PATH=$3/bin:$3/tests:$PATH
                                      export TMPDIR=$1/tmp; set -o pipefail; eval "$4")";
    return run_program({"/bin/bash", "-c", kSetUp, "bash", folder_.path(), source_folder(),
                        VTAKIT_BUILD_DIR, script});
  }

  /// Returns standard output.
  std::string succeed(const std::string& script) const {
    const Outcome outcome = run("set -e; " + script);
    CAPTURE(script, outcome.err);
    REQUIRE(outcome.status == 0);
    return outcome.out;
  }

  /// The command must end with status 2 and this message, and leave every file as it was.
  void check_refused(const std::string& command, const std::string& message) const {
    const auto before = contents();
    const Outcome outcome = run(command);
    CAPTURE(command);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out + outcome.err, ContainsSubstring(message));
    CHECK(contents() == before);
  }

  /// A hash of each file, and the kind of everything else, by name.
  std::map<std::string, size_t> contents() const {
    std::map<std::string, size_t> found;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path())) {
      const fs::file_type type = entry.symlink_status().type();
      found[entry.path().lexically_relative(folder_.path())] =
          type == fs::file_type::regular ? std::hash<std::string>()(read_file(entry, 1 << 30))
                                         : size_t(type);
    }
    return found;
  }

  fs::path operator/(const std::string& name) const { return folder_ / name; }

 private:
  Scratch folder_;
};

/// The command, on a disk with room for so many kibibytes in each file. Its messages pass through a
/// pipe, where the limit does not hold.
inline std::string with_full_disk(int kibibytes, const std::string& command) {
  return fmt::format("(ulimit -f {}; {}) 2>&1 | cat", kibibytes, command);
}

}  // namespace vtakit::test
