// The recorded cases, on every core of this build that has their configuration.

#include <map>

#include "rig.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {
namespace {

JsonInput reference_of(const std::filesystem::path& folder) {
  const auto file = folder / "reference.json";
  return JsonInput::parse(std::filesystem::exists(file) ? read_file(file, 1 << 20) : "{}");
}

uint64_t count_of(const JsonInput& value) { return value.integer(0, INT64_MAX); }

void check_counters(const Counters& counters, const JsonInput& expected) {
  for (size_t i = 0; i < kCounterNames.size(); ++i) {
    if (const auto count = expected.find(kCounterNames[i])) {
      CHECK(counters.values[i] == count_of(*count));
    }
  }
}

std::vector<Design> designs_for(const Case& recorded) {
  std::vector<Design> designs = hw::rtl_designs();
  std::erase_if(designs, [&](const Design& design) { return design.config != recorded.config; });
  return designs;
}

ReplayResult replay_on(const Design& design, const Case& recorded, std::optional<uint64_t> stalls) {
  Device device(hw::make_rtl(design, {.stall_seed = stalls}));
  return replay(recorded, device);
}

TEST_CASE("Good cases give their bytes and upstream's counts, in no more cycles") {
  for (const std::filesystem::path& folder : good_cases()) {
    const Case recorded = read_case(folder);
    const JsonInput reference = reference_of(folder);
    std::map<Core, uint64_t> cycles;
    for (const Design& design : designs_for(recorded)) {
      INFO(folder << " on " << name(design.core) << ", " << design.bus_bits << " bits");
      const ReplayResult result = replay_on(design, recorded, std::nullopt);
      CHECK(result.ok());
      if (const auto counts = reference.find("counters")) check_counters(result.counters, *counts);
      if (design.bus_bits == 64) cycles[design.core] = result.counters.cycles();
    }
    if (recorded.config != Config{}) continue;

    INFO(folder);
    const uint64_t base = cycles[Core::Base];
    if (const auto limit = reference.find("upstream_rtl_cycles")) CHECK(base <= count_of(*limit));
    CHECK(cycles[Core::Fast] <= base + std::max<uint64_t>(base / 100, 30));
  }
}

TEST_CASE("TVM's ten ResNet-18 layers stay within their cycles", "[cases]") {
  std::map<Core, uint64_t> resnet_cycles;
  for (const std::filesystem::path& folder : cases_in("networks")) {
    if (!folder.filename().string().starts_with("resnet18-")) continue;
    const Case recorded = read_case(folder);
    for (const Core core : {Core::Base, Core::Fast}) {
      resnet_cycles[core] += replay_on({.core = core}, recorded, std::nullopt).counters.cycles();
    }
  }
  CHECK(resnet_cycles.at(Core::Base) <= 2'920'000);
  CHECK(resnet_cycles.at(Core::Fast) <= 1'750'000);
}

TEST_CASE("Good cases give their bytes under stalls") {
  uint64_t seed = 0;
  for (const std::filesystem::path& folder : good_cases()) {
    const Case recorded = read_case(folder);
    for (const Design& design : designs_for(recorded)) {
      INFO(folder << " on " << name(design.core) << ", " << design.bus_bits << " bits");
      CHECK(replay_on(design, recorded, ++seed).ok());
    }
  }
}

TEST_CASE("Faulty cases are refused, if hardware can see the fault") {
  const std::optional<uint64_t> stalls = any_stalls();
  for (const std::filesystem::path& folder : cases_in("faults")) {
    const JsonInput reference = reference_of(folder);
    const std::string kind = reference["error"].text();
    if (kind == name(FaultKind::Race) || kind == name(FaultKind::Uninitialised)) continue;

    const Case recorded = read_case(folder);
    for (const Design& design : designs_for(recorded)) {
      INFO(folder << " on " << name(design.core));
      const ReplayResult result = replay_on(design, recorded, stalls);
      REQUIRE(result.faulted_run);
      CHECK(name(result.diagnostics.back().kind) == kind);
      CHECK(result.diagnostics.back().instruction == count_of(reference["instruction"]));
    }
  }
}

}  // namespace
}  // namespace vtakit::test
