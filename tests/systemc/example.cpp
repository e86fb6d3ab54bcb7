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

TEST_CASE("recorded cases pass on it", "[cases]") {
  for (const char* option : {"--repeat=1", "--no-dmi"}) {
    std::vector<std::string> command{"systemc-lstm", option,
                                     cases_folder() / "networks/resnet18-c02"};
    for (const auto& folder : cases_in("corners")) command.push_back(folder);
    CHECK(run_program(command).status == 0);
  }
  const Outcome race = run_program({"systemc-lstm", cases_folder() / "faults/missing-load-token"});
  CHECK(race.status == 1);
  CHECK(race.err.find("error[race]") != std::string::npos);
}

}  // namespace
}  // namespace vtakit::test
