#include "board/fake_board.hpp"
#include "client.hpp"
#include "support/catch.hpp"
#include "vtakit/runtime/case.hpp"
#include "vtakit/runtime/device_options.hpp"

namespace vtakit::test {
namespace {

Outcome corner(const Words& environment, const Words& arguments) {
  return run_program(command_of("corners", environment, arguments));
}

TEST_CASE("a C program runs through the device calls and through the registers") {
  CHECK(client({}).status == 0);
  CHECK(client({"VTAKIT_CORE=Fast"}, {"raw"}).status == 0);
  CHECK(client({}, {"huge"}).status == 0);
}

TEST_CASE("every device option is a flag and a variable, with one message") {
  DeviceOptions unused;
  for (const DeviceOption& option : option_table(unused)) {
    if (option.name == "board-root") continue;  // Any text names a folder.
    CAPTURE(option.name);
    const std::string wrong = "/no/such/value";
    const Outcome flag = run_program({"vtakit", "run", option.flag(), wrong});
    const Outcome variable = client({option.variable() + "=" + wrong});
    CHECK((flag.status == 2 && variable.status == 2));
    const std::string opening = "error: " + option.flag();
    REQUIRE(flag.err.starts_with(opening));
    CHECK(mentions(variable.err, option.variable() + flag.err.substr(opening.size())));
  }
}

TEST_CASE("variables reach the design, the model and the RTL") {
  const Scratch scratch;
  CHECK(client({"VTAKIT_MAX_CYCLES=2000"}).status == 0);
  CHECK(mentions(client({"VTAKIT_MAX_CYCLES=2000", "VTAKIT_MEMORY_LATENCY=1000"}).err,
                 "error[timeout]"));
  const std::string record = "VTAKIT_RECORD=" + (scratch / "case").string();
  CHECK(mentions(client({"VTAKIT_VALUES=none", record}).err, "VTAKIT_RECORD needs values"));
  if (HAS_RTL) {
    const std::string wave = scratch / "wave.fst";
    CHECK(client({"VTAKIT_BACKEND=rtl", "VTAKIT_STALLS=1", "VTAKIT_WAVE=" + wave}).status == 0);
    CHECK(std::filesystem::file_size(wave) > 1000);
  }
}

TEST_CASE("the header and the library follow another configuration") {
  const Scratch scratch;
  write_file(scratch / "config.json",
             to_json(Config{
                 .log_block = 3, .log_inp_bytes = 14, .log_wgt_bytes = 15, .log_acc_bytes = 16}));
  const std::string variable = "VTAKIT_CONFIG=" + (scratch / "config.json").string();
  CHECK(run_program(command_of("client_3", {variable}, {})).status == 0);

  for (const Outcome& mismatch :
       {client({variable}), run_program(command_of("client_3", {}, {}))}) {
    CHECK(mismatch.status == 2);
    CHECK(mentions(mismatch.err, "compiled with VTA_LOG_BLOCK"));
  }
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

TEST_CASE("a fault that the program never polls for still fails the process") {
  const Outcome outcome = corner({}, {"unpolled"});
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.err, "error[illegal-instruction]"));
}

TEST_CASE("a wrong pointer or size ends the process") {
  for (const std::string call : {"VTAMemGetPhyAddr", "VTAMemFree", "VTAFlushCache",
                                 "VTAInvalidateCache", "VTAMemCopyFromHost", "VTAMemCopyToHost"}) {
    CAPTURE(call);
    const Outcome outcome = corner({}, {call});
    CHECK(outcome.status == 2);
    CHECK(mentions(outcome.err, "error: " + call + ": "));
  }
  CHECK(corner({}, {"edges"}).status == 0);
}

TEST_CASE("a run takes no longer among many buffers") {
  CHECK(corner({}, {"crowd"}).status == 0);
  CHECK(corner({"VTAKIT_CACHES=non-coherent"}, {"crowd"}).status == 0);
}

TEST_CASE("without coherent caches, cached buffers need their flushes") {
  Words environment{"VTAKIT_CACHES=non-coherent"};
  if (HAS_RTL && GENERATE(false, true)) environment.emplace_back("VTAKIT_BACKEND=rtl");

  for (const char* way : {"calls", "raw"}) {
    const Outcome unflushed = client(environment, {way});
    CHECK(unflushed.status == 1);
    CHECK(mentions(unflushed.err, "error[unflushed]: instruction 1: it reads DRAM 0x"));
    const Outcome stale = client(environment, {way, "flush"});
    CHECK(stale.status == 1);
    CHECK(mentions(stale.err, "error[stale]: the host reads DRAM 0x"));
    CHECK(client(environment, {way, "flush", "invalidate"}).status == 0);
    CHECK(client(environment, {way, "uncached"}).status == 0);
  }
}

TEST_CASE("on a board, the library flushes for a program that does not") {
  FakeBoard board;
  board.add(Allocator::Xrt);
  const std::string caches = GENERATE("coherent", "non-coherent");
  const Words environment{"VTAKIT_BACKEND=board", "VTAKIT_BOARD_ROOT=" + board.options().root,
                          "VTAKIT_CACHES=" + caches, "VTAKIT_RECORD=" + (board / "case").string()};
  for (const char* way : {"calls", "raw"}) {
    CAPTURE(caches, way);
    CHECK(board.run_command(command_of("client_4", environment, {way})).status == 0);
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

TEST_CASE("an output that cannot be written fails the process") {
  const Scratch scratch;
  const std::filesystem::path folder = scratch / "folder";
  std::filesystem::create_directory(folder);
  const Outcome outcome =
      corner({"VTAKIT_LOG=" + (folder / "log").string()}, {"lose-folder", folder.string()});
  CHECK(outcome.status == 2);
  CHECK(mentions(outcome.err, folder.string()));
}

TEST_CASE("a forked child leaves the recording to its parent") {
  const Scratch scratch;
  CHECK(corner({"VTAKIT_RECORD=" + (scratch / "case").string()}, {"fork"}).status == 0);
  CHECK(read_case(scratch / "case").runs.size() == 2);
}

}  // namespace
}  // namespace vtakit::test
