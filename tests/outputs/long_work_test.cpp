// Long work shows its progress, and absurd work is refused.

#include "shell.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {

TEST_CASE("absurd work is refused at once, with its limit") {
  const Shell shell;
  for (const std::string command : {"tune", "tune --trials 0", "op"}) {
    shell.check_refused("timeout 60 vtakit " + command + " big_kernel.json",
                        "cycles, and the limit for one operator is 2^38");
  }
  shell.check_refused("timeout 60 vtakit tune --fit --shapes 100000 --schedules 10000",
                      "from 1 to 1000000");
  shell.check_refused("timeout 60 gemm 40000 40000 40000", "2^40");
  shell.check_refused("timeout 60 lstm --steps 1000000 --trips 1000000", "1,000,000,000");
}

#ifdef VTAKIT_HAS_RTL
TEST_CASE("the RTL is not left to run for hours") {
  const Shell shell;
  shell.succeed(R"(echo '{"op": "conv2d", "height": 500, "width": 500, "kernel": 31,
                          "in_channels": 128, "out_channels": 128}' > wide.json
                   printf '%s\n' 'load uop[0] dram=kernel size=8000' \
                       'reset uop[0..7999] iter=(16000,16000)' finish \
                       '.data kernel int32 count=8000' > endless.vta)");
  for (const std::string command : {"tune", "op"}) {
    shell.check_refused("timeout 60 vtakit " + command + " wide.json --backend rtl",
                        "cycles of the RTL, and the limit for one operator is 2^33");
  }
  for (const std::string command : {"run --backend rtl", "bench --backend rtl", "verify"}) {
    const Outcome outcome = shell.run("timeout 60 vtakit " + command + " endless.vta");
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.err, ContainsSubstring("not done within the budget of"));
  }
}
#endif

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
