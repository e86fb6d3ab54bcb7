#include "board/fake_board.hpp"
#include "support/catch.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::test {
namespace {

using Words = std::vector<std::string>;

Words client_command(Words environment, const Words& arguments, int log_block = 4) {
  environment.insert(environment.begin(), "/usr/bin/env");
  environment.push_back(fmt::format("{}/tests/capi_client_{}", VTAKIT_BUILD_DIR, log_block));
  environment.insert(environment.end(), arguments.begin(), arguments.end());
  return environment;
}

Outcome client(const Words& environment, const Words& arguments = {}) {
  return run_program(client_command(environment, arguments));
}

TEST_CASE("a C program runs through the device calls and through the registers") {
  CHECK(client({}).status == 0);
  CHECK(client({"VTAKIT_CORE=Fast"}, {"raw"}).status == 0);
  CHECK(client({}, {"huge"}).status == 0);
}

TEST_CASE("the header and the library follow another configuration") {
  const Scratch scratch;
  write_file(scratch / "config.json", to_json(Config{0, 3, 15, 14, 15, 16}));
  const std::string variable = "VTAKIT_CONFIG=" + (scratch / "config.json").string();
  CHECK(run_program(client_command({variable}, {}, 3)).status == 0);
  CHECK(client({variable}).status != 0);
}

TEST_CASE("numbers in variables are decimal, and an older encoding is refused") {
  const Scratch scratch;
  write_file(scratch / "config.json", R"({"HW_VER": "0.0.1"})");
  const Outcome older = client({"VTAKIT_CONFIG=" + (scratch / "config.json").string()});
  CHECK((older.status == 2 && mentions(older.err, "HW_VER before 0.0.2")));
  CHECK(mentions(client({"VTAKIT_MAX_CYCLES=010"}).err, " 10 cycles"));
}

TEST_CASE("a fault fails the run, or ends a process that polls") {
  const Outcome called = client({}, {"race"});
  CHECK(called.status == 1);
  CHECK(mentions(called.out, "the run failed"));
  CHECK(mentions(called.err, "error[race]: instruction 4"));

  for (const auto& [flaw, message] : {std::pair{"race", "error[race]"},
                                      {"no-finish", "error[no-finish]"},
                                      {"no-store", "not started all four"}}) {
    const Outcome polled = client({}, {"raw", flaw});
    CHECK(polled.status == 1);
    CHECK(polled.out.empty());
    CHECK(mentions(polled.err, message));
  }
  CHECK(mentions(client({"VTAKIT_ALLOW=uninitialised, race"}, {"race"}).err, "warning[race]"));
  CHECK(mentions(client({"VTAKIT_TARGET=upstream-hls"}).err, "error[portability]: instruction 5"));
  CHECK(mentions(client({"VTAKIT_MAX_CYCLES=10"}).err, "error[timeout]"));
}

TEST_CASE("without coherent caches, cached buffers need their flushes") {
  const Words environment{"VTAKIT_CACHES=non-coherent"};
  const Outcome unflushed = client(environment);
  CHECK(unflushed.status == 1);
  CHECK(mentions(unflushed.err, "error[unflushed]: instruction 1: it reads DRAM 0x"));
  CHECK(client(environment, {"flush"}).status == 0);
  CHECK(client(environment, {"raw", "uncached"}).status == 0);
}

TEST_CASE("on a board, the library flushes for a program that does not") {
  FakeBoard board;
  board.add(Allocator::Xrt);
  const Words environment{"VTAKIT_BACKEND=board", "VTAKIT_BOARD_ROOT=" + board.options().root,
                          "VTAKIT_RECORD=" + (board / "case").string()};
  for (const char* way : {"calls", "raw"}) {
    CHECK(board.run_command(client_command(environment, {way})).status == 0);
    CHECK(run_program({"vtakit", "run", board / "case"}).status == 0);
    std::filesystem::remove_all(board / "case");
  }
}

TEST_CASE("a wrong setting is named") {
  for (const std::string name : {"BACKEND", "CORE", "CONFIG", "MAX_CYCLES", "ALLOW", "TRACE"}) {
    const Outcome outcome = client({"VTAKIT_" + name + "=no/such"});
    CHECK(outcome.status == 2);
    CHECK(mentions(outcome.err, "VTAKIT_" + name + ": "));
  }
}

TEST_CASE("a session becomes a case that replays, with its fault if it had one") {
  const Scratch scratch;
  const auto record = [&](const std::string& folder, const Words& arguments) {
    client({"VTAKIT_RECORD=" + (scratch / folder).string()}, arguments);
    return run_program({"vtakit", "run", scratch / folder});
  };
  CHECK(record("raw", {"raw"}).status == 0);
  CHECK(mentions(record("race", {"race"}).err, "error[race]: instruction 4"));
  CHECK(record("good", {}).status == 0);
  const Case recorded = read_case(scratch / "good");
  REQUIRE(recorded.runs.size() == 2);
  REQUIRE(recorded.runs[1].write.size() == 1);  // Only the weights have changed.
  CHECK(recorded.runs[1].write[0].size() == kPageBytes);
  CHECK(int(recorded.runs[1].expect.at(0).bytes()[15]) == 27);
  CHECK(mentions(client({"VTAKIT_RECORD=" + (scratch / "good").string()}).err, "exists"));
}

TEST_CASE("a session leaves a log, a trace and a report") {
  const Scratch scratch;
  const auto variable = [&](const std::string& name) {
    return "VTAKIT_" + name + "=" + (scratch / name).string();
  };
  REQUIRE(client({variable("LOG"), variable("TRACE"), variable("REPORT")}).status == 0);
  CHECK(mentions(read_file(scratch / "LOG", 1 << 20), "finish"));
  CHECK(mentions(read_file(scratch / "TRACE", 1 << 20), "traceEvents"));
  CHECK(mentions(read_file(scratch / "REPORT", 1 << 20), "libvta session"));
}

}  // namespace
}  // namespace vtakit::test
