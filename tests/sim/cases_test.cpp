#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/support/json.hpp"

using namespace vtakit;

namespace {

ReplayResult replay_on_model(const std::filesystem::path& folder,
                             const SimulationOptions& options = {}) {
  const Case recorded = read_case(folder);
  Device device = open_device({.design = {recorded.config}, .simulation = options});
  return replay(recorded, device, {.compare = options.values != Values::None});
}

JsonInput reference_of(const std::filesystem::path& folder) {
  return parse_file(folder / "reference.json", 1 << 20, JsonInput::parse);
}

}  // namespace

TEST_CASE("every good case matches, without a warning") {
  for (const auto& folder : test::good_cases()) {
    INFO(folder);
    const ReplayResult result = replay_on_model(folder, {.coherent = false});
    CHECK(result.ok());
    CHECK(result.diagnostics.empty());
    CHECK(replay_on_model(folder, {.values = Values::None}).counters == result.counters);
    if (folder.parent_path().filename() != "networks") {
      CHECK(replay_on_model(folder, {.values = Values::Scalar}).ok());
      continue;
    }
    const JsonInput counters = reference_of(folder)["counters"];
    for (auto i = size_t(Counter::InpLoadBytes); i <= size_t(Counter::AluOps); ++i) {
      CHECK(int64_t(result.counters.values[i]) == counters[kCounterNames[i]].integer(0, INT64_MAX));
    }
  }
}

TEST_CASE("every faulty case gets its kind and instruction") {
  for (const auto& folder : test::cases_in("faults")) {
    for (const Values values : {Values::Simd, Values::None}) {
      INFO(folder);
      const ReplayResult result = replay_on_model(folder, {.values = values});
      REQUIRE(result.faulted_run);
      CHECK(name(result.diagnostics.back().kind) == reference_of(folder)["error"].text());
      CHECK(result.diagnostics.back().instruction ==
            reference_of(folder)["instruction"].integer(0, INT32_MAX));
    }
  }
}
