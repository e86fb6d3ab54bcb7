// The tuner's cache and predictor. tests/released has those that release 0.1.0 stored.

#include "shell.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {
namespace {

struct Tuned {
  bool cached = false;
  int64_t trials = 0;
  int64_t cycles = 0;
  std::string schedule;
};

Tuned tune_layer(const Shell& shell, const std::string& options) {
  const JsonInput report =
      JsonInput::parse(shell.succeed("vtakit tune layer.json --json " + options));
  const JsonInput layer = report["workloads"].items().at(0);
  return {.cached = layer["cached"].boolean(),
          .trials = layer["trials"].integer(0, INT32_MAX),
          .cycles = layer["cycles"].integer(0, INT32_MAX),
          .schedule = std::string(layer["schedule"].text())};
}

// For the cores of that release, which had no extension.
Tuned tune_as_released(const Shell& shell, const std::string& options) {
  return tune_layer(shell, "--target unextended " + options);
}

}  // namespace

TEST_CASE("fitting replaces a predictor, and nothing else") {
  const Shell shell;
  const std::string fit = "vtakit tune --fit --shapes 5 --schedules 2 --predictor ";
  for (const char* file : {"layer.json", "config.json", "p.vta"}) {
    shell.check_refused(fit + file, "is not a predictor");
  }
  shell.succeed("cp predictor.json old.json;" + fit + "predictor.json layer.json --trials 0");
  CHECK(shell.run("cmp predictor.json old.json").status == 1);
}

TEST_CASE("the released cache is found, and a predictor is checked even then") {
  const Shell shell;
  const auto before = shell.contents();
  const Tuned found = tune_as_released(shell, "--cache tuning-cache --predictor predictor.json");
  CHECK(found.cached);
  CHECK(found.cycles == 117'322);
  CHECK(shell.contents() == before);
  for (const std::string command : {"tune", "op"}) {
    const std::string hit = "vtakit " + command + " layer.json --cache tuning-cache --predictor ";
    shell.check_refused(hit + "missing.json", "cannot read missing.json");
    shell.check_refused(hit + "a.txt", "a.txt");
  }
}

TEST_CASE("a released schedule also serves a core that has the extension") {
  const Shell shell;
  const Tuned extended = tune_layer(shell, "--cache tuning-cache --trials 0");
  CHECK(extended.cached);
  CHECK(extended.schedule == tune_as_released(shell, "--cache tuning-cache").schedule);
}

TEST_CASE("the released predictor predicts what it did") {
  const Tuned predicted = tune_as_released(Shell(), "--trials 0 --predictor predictor.json");
  CHECK(predicted.cycles == 110'691);
}

TEST_CASE("a released entry is found when its epilogue has changed since") {
  const Shell shell;
  const Tuned released = tune_as_released(shell, "--cache tuning-cache");
  const auto with_edit = [&](const std::string& edit, const std::string& options) {
    shell.succeed("rm -rf old; mkdir old; sed '" + edit + "' tuning-cache/* > old/v1-0.json");
    return tune_as_released(shell, "--cache old " + options);
  };
  const std::string other_cost = "s/1, 1, 4, 6,/1, 1, 4, 8,/";
  const std::string other_code = "s/1, 1, 4, 6,/1, 2, 9, 8,/";
  CHECK(with_edit(other_cost, "").cached);
  const Tuned unmeasured = with_edit(other_code, "--trials 0");
  CHECK(unmeasured.cached);
  CHECK(unmeasured.trials == 0);
  CHECK(unmeasured.schedule == released.schedule);
  CHECK(!with_edit(other_code, "--trials 1").cached);
  CHECK(!with_edit("s/64, 20,/64, 21,/", "--trials 0").cached);
}

#ifdef VTAKIT_HAS_RTL
TEST_CASE("each back end has its own entries in a cache") {
  const Shell shell;
  shell.succeed(R"(echo '{"op": "dense", "m": 40, "k": 100, "n": 100}' > layer.json)");
  const std::string stalled = "--backend rtl --stalls 1";
  const Tuned on_rtl = tune_layer(shell, stalled + " --trials 1");
  const Tuned on_model = tune_layer(shell, "");
  CHECK(!on_model.cached);
  CHECK(on_model.trials == 24);
  CHECK(on_model.cycles == tune_layer(shell, "--cache fresh").cycles);
  CHECK(!tune_layer(shell, "--backend rtl --stalls 2 --trials 1").cached);
  CHECK(!tune_layer(shell, "--backend rtl --trials 1").cached);
  CHECK(tune_layer(shell, stalled + " --trials 1").cycles == on_rtl.cycles);
  CHECK(tune_layer(shell, stalled + " --trials 1").cached);
  CHECK(tune_layer(shell, "").cached);

  // A chain takes the winner of the device that it runs on, or else the model's.
  REQUIRE(on_rtl.schedule != on_model.schedule);
  const std::string op = "vtakit op layer.json --cache vtakit-tuning --trials 0 ";
  CHECK_THAT(shell.succeed(op + stalled), ContainsSubstring(on_rtl.schedule));
  CHECK_THAT(shell.succeed(op), ContainsSubstring(on_model.schedule));
  CHECK_THAT(shell.succeed(op + "--backend rtl --stalls 3"), ContainsSubstring(on_model.schedule));
}

TEST_CASE("a released entry from a device serves devices, and outlives tuning on the model") {
  const Shell shell;
  shell.succeed(R"(sed -i 's/"on_device": false/"on_device": true/' tuning-cache/*)");
  CHECK(!tune_as_released(shell, "--cache tuning-cache --trials 2").cached);
  const Tuned on_rtl = tune_as_released(shell, "--cache tuning-cache --trials 0 --backend rtl");
  CHECK(on_rtl.cached);
  CHECK(on_rtl.trials == 24);
}
#endif

}  // namespace vtakit::test
