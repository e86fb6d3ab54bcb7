#include "command.hpp"

namespace vtakit::test {

TEST_CASE("a workload may be a pipe, and name its operator in any letter case") {
  const FilledPipe workload(R"({"op": "Dense", "m": 2, "k": 3, "n": 4})");
  CHECK_THAT(check_command({"op", workload.path()}, 0).out, ContainsSubstring("dense 2x3x4"));
}

}  // namespace vtakit::test
