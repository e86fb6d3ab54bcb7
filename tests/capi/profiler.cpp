#include <sstream>

#include "client.hpp"
#include "support/catch.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {
namespace {

using Stats = std::map<std::string, int64_t>;

Stats stats_of(const JsonInput& object) {
  Stats stats;
  for (const std::string& key : object.keys()) stats[key] = object[key].integer(0, INT64_MAX);
  return stats;
}

Stats stats_of(const std::string& json) { return stats_of(JsonInput::parse(json)); }

Outcome tvm_host(const Words& environment, const std::filesystem::path& folder, Words steps) {
  steps.insert(steps.begin(), folder.string());
  return run_program(command_of("tvm_host", environment, steps));
}

Words lines_of(const Outcome& outcome) {
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  Words lines;
  std::istringstream out(outcome.out);
  for (std::string line; std::getline(out, line);) lines.push_back(line);
  return lines;
}

int64_t cycles_of(const Case& recorded) {
  Device device = open_device({.design = {.config = recorded.config}});
  return int64_t(replay(recorded, device).counters.cycles());
}

// The two runs of client.c. Each moves one element of four kinds, and takes one GEMM step, besides
// the reset, and three ALU steps.
struct ClientCase {
  Scratch scratch;
  std::filesystem::path folder = scratch / "case";
  Stats stats{{"inp_load_nbytes", 2 * 16}, {"wgt_load_nbytes", 2 * 256}, {"acc_load_nbytes", 0},
              {"uop_load_nbytes", 2 * 4},  {"out_store_nbytes", 2 * 16}, {"gemm_counter", 2},
              {"alu_counter", 2 * 3}};

  ClientCase() {
    REQUIRE(client({"VTAKIT_RECORD=" + folder.string()}).status == 0);
    stats["cycle_count"] = cycles_of(read_case(folder));
  }
  Stats times(int64_t factor) const {
    Stats product = stats;
    for (auto& [key, value] : product) value *= factor;
    return product;
  }
};

TEST_CASE("TVM's statistics add up until they are cleared") {
  const ClientCase recorded;
  const Words lines =
      lines_of(tvm_host({}, recorded.folder,
                        {"stats", "run", "run", "stats", "clear_stats", "stats", "run", "stats"}));
  CHECK(stats_of(lines.at(0)) == recorded.times(0));
  CHECK(stats_of(lines.at(3)) == recorded.times(2));
  CHECK(stats_of(lines.at(4)) == recorded.times(0));
  CHECK(stats_of(lines.at(6)) == recorded.times(1));
}

TEST_CASE("TVM's debug mode counts a run and stores nothing") {
  const ClientCase recorded;
  const Words lines = lines_of(
      tvm_host({}, recorded.folder, {"debug_mode=1", "run", "stats", "debug_mode=0", "run"}));
  CHECK(lines.at(0) == "wrong");
  CHECK(stats_of(lines.at(1)) == recorded.stats);
  CHECK(lines.at(2) == "right");
}

TEST_CASE("TVM's debug mode is refused where a run cannot be skipped") {
  const ClientCase recorded;
  Words variables{"VTAKIT_RECORD=" + (recorded.scratch / "other").string()};
  if (HAS_RTL) variables.emplace_back("VTAKIT_BACKEND=rtl");
  for (const std::string& variable : variables) {
    const Outcome outcome = tvm_host({variable}, recorded.folder, {"debug_mode=1"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, ContainsSubstring("VTASkipExecution: "));
    CHECK(tvm_host({variable}, recorded.folder, {"debug_mode=0"}).status == 0);
  }
}

TEST_CASE("TVM's statistics are those of upstream's simulator, with our cycles", "[cases]") {
  const auto folders = cases_in("networks");
  REQUIRE(!folders.empty());
  const Scratch scratch;
  for (const auto& folder : folders) {
    CAPTURE(folder);
    const Case recorded = read_case(folder);
    write_file(scratch / "config.json", to_json(recorded.config));
    const Words lines = lines_of(tvm_host({"VTAKIT_CONFIG=" + (scratch / "config.json").string()},
                                          folder, {"run", "stats"}));
    const JsonInput reference = JsonInput::parse(read_file(folder / "reference.json", 1 << 20));
    Stats expected = stats_of(reference["counters"]);
    expected["cycle_count"] = cycles_of(recorded);
    CHECK(lines.at(0) == "right");
    CHECK(stats_of(lines.at(1)) == expected);
  }
}

}  // namespace
}  // namespace vtakit::test
