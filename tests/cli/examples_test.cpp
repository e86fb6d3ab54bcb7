#include <fmt/ranges.h>

#include "support/catch.hpp"
#include "support/support.hpp"
#include "vtakit/cases/config_file.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/table.hpp"
#include "vtakit/support/json.hpp"

using namespace vtakit;

namespace {

std::vector<int32_t> lstm_outputs(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"lstm", "--json", "--trips", "2"});
  const test::Outcome outcome = test::run_program(flags);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  std::vector<int32_t> values;
  for (const JsonInput& step : JsonInput::parse(outcome.out)["h"].items()) {
    for (const JsonInput& cell : step.items()) {
      for (const JsonInput& unit : cell.items()) values.push_back(int32_t(unit.integer(-128, 127)));
    }
  }
  return values;
}

}  // namespace

TEST_CASE("the LSTM gives the published outputs in any configuration") {
  const test::Scratch scratch;
  const Table expected = parse_table(
      read_file(test::source_folder() / "examples/lstm/data/expected.txt", 9999), -128, 127);
  for (const Config& config :
       {Config{},
        Config{.log_batch = 2,
        .log_block = 3,
        .log_inp_bytes = 16,
        .log_wgt_bytes = 16,
        .log_acc_bytes = 18},
        Config{.log_block = 5, .log_inp_bytes = 16, .log_wgt_bytes = 20, .log_acc_bytes = 18}}) {
    write_file(scratch / "config.json", to_json(config));
    CHECK(lstm_outputs({"--steps", "4", "--config", scratch / "config.json"}) == expected.values);
  }
}

TEST_CASE("the LSTM equals the host on any weights") {
  const test::Scratch scratch;
  std::mt19937 random(4);
  const auto write_rows = [&]<class T>(const char* name, size_t rows, T) {
    std::string text;
    while (rows-- != 0)
      text += fmt::format("{}\r\n", fmt::join(test::random_values<T>(16, random), ","));
    write_file(scratch / name, text);
  };
  write_rows("weights.txt", 384, int8_t{});
  write_rows("biases.txt", 12, int32_t{});
  write_rows("inputs.txt", 7, int8_t{});
  CHECK(lstm_outputs({"--data", scratch.path(), "--steps", "300"}).size() == 300 * 3 * 16);

  write_rows("biases.txt", 11, int32_t{});
  CHECK_THAT(test::run_program({"lstm", "--data", scratch.path()}).err,
             ContainsSubstring("biases.txt: there are 11 rows"));
}

TEST_CASE("the GEMM example equals the host on odd shapes") {
  for (const auto& [m, k, n] :
       {std::tuple{"1", "1", "1"}, {"67", "301", "45"}, {"300", "1100", "290"}}) {
    const test::Outcome outcome =
        test::run_program({"gemm", "-m", m, "-k", k, "-n", n, "--caches", "non-coherent"});
    CHECK(outcome.status == 0);
    CHECK_THAT(outcome.out, ContainsSubstring("equal to the host"));
  }
}
