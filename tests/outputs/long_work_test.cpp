// Long work shows its progress, and absurd work is refused.

#include "shell.hpp"
#include "vtakit/isa/json.hpp"

namespace vtakit::test {

TEST_CASE("absurd work is refused at once, with its limit") {
  const Shell shell;
  for (const std::string command : {"tune", "tune --trials 0", "op"}) {
    shell.check_refused("timeout 60 vtakit " + command + " big_kernel.json",
                        "cycles, and the limit for one operator is 2^38");
  }
  shell.check_refused("timeout 60 vtakit tune --fit --shapes 100000 --schedules 10000",
                      "from 1 to 1000000");
}

TEST_CASE("long work shows its progress, apart from the JSON") {
  const Shell shell;
  const Outcome outcome = shell.run("vtakit fuzz --no-rtl --seconds 5 --jobs 1 --json");
  CHECK(JsonInput::parse(outcome.out)["ok"].boolean());
  CHECK_THAT(outcome.err, ContainsSubstring(" s] "));
  CHECK_THAT(outcome.err, ContainsSubstring(" programs\n"));
}

TEST_CASE("a command that only waits shows none") {
  CHECK(Shell().run("vtakit run <(sleep 2.5; cat p.vta)").err.empty());
}

}  // namespace vtakit::test
