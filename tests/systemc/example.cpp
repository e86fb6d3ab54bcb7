#include "support/catch.hpp"
#include "support/support.hpp"

namespace vtakit::test {
namespace {

TEST_CASE("the SystemC platform gives the plain model's bytes and cycles, with and without DMI") {
  const Outcome direct = run_program({"systemc-lstm", "--steps", "4"});
  CHECK(direct.status == 0);
  CHECK(direct.out.find(", 0 memory transactions") != std::string::npos);
  const Outcome bused = run_program({"systemc-lstm", "--steps", "4", "--no-dmi", "--core", "fast"});
  CHECK(bused.status == 0);
  CHECK(bused.out.find(", 0 memory transactions") == std::string::npos);
}

void check_cases_pass(const std::vector<std::filesystem::path>& folders) {
  for (const char* option : {"--repeat=1", "--no-dmi"}) {
    std::vector<std::string> command{"systemc-lstm", option};
    command.insert(command.end(), folders.begin(), folders.end());
    CHECK(run_program(command).status == 0);
  }
}

TEST_CASE("the corner cases pass on it") { check_cases_pass(cases_in("corners")); }

TEST_CASE("a layer of TVM's passes on it", "[cases]") {
  check_cases_pass({case_path("networks/resnet18-c02")});
}

TEST_CASE("a race is reported on it") {
  const Outcome race = run_program({"systemc-lstm", case_path("faults/missing-load-token")});
  CHECK(race.status == 1);
  CHECK(race.err.find("error[race]") != std::string::npos);
}

}  // namespace
}  // namespace vtakit::test
