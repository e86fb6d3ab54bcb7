// Whole programs on the board back end, with the model behind the mapped registers.

#include "fake_board.hpp"
#include "support/catch.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::test {
namespace {

std::string h_of(const Outcome& lstm) {
  INFO(lstm.err);
  REQUIRE(lstm.status == 0);
  const size_t begin = lstm.out.find("[[[");
  return lstm.out.substr(begin, lstm.out.find("]]]") - begin);
}

void check_lstm_everywhere(bool armhf) {
  const std::string expected = h_of(run_program({"lstm", "--steps", "4", "--json"}));
  for (const Allocator allocator : {Allocator::Xrt, Allocator::UDmaBuf, Allocator::Cma}) {
    for (const Target hardware : {Target::Vtakit, Target::UpstreamHls}) {
      CAPTURE(allocator, hardware);
      FakeBoard board(allocator == Allocator::Xrt);
      if (allocator == Allocator::Xrt)
        board.load({.design = "vta_wrapper", .part = kUltraScalePart});
      board.add(allocator);
      if (allocator == Allocator::UDmaBuf) board.use_uio();
      CHECK(h_of(board.run({"lstm", "--backend", "board", "--steps", "4", "--trips", "2", "--json"},
                           hardware, armhf)) == expected);
    }
  }
}

TEST_CASE("the LSTM runs on both kinds of core, with each allocator") {
  check_lstm_everywhere(false);
}

TEST_CASE("so does the armhf build under QEMU", "[.][armhf]") { check_lstm_everywhere(true); }

TEST_CASE("board info and board test tell the cores apart") {
  FakeBoard board;
  board.add(Allocator::Cma);
  CHECK(mentions(board.run({"vtakit", "board", "info"}).out, "vtakit base, 1x16, 64-bit"));
  CHECK(mentions(board.run({"vtakit", "board", "info"}, Target::UpstreamHls).out, "upstream's"));
  CHECK(mentions(board.run({"vtakit", "board", "info"}, Target::Unextended).out,
                 "64-bit bus, without the extension"));
  for (const Target hardware : {Target::Vtakit, Target::Unextended, Target::UpstreamHls}) {
    const Outcome outcome = board.run({"vtakit", "board", "test"}, hardware);
    CHECK(outcome.status == 0);
    CHECK(mentions(outcome.out, fmt::format("built for {}", name(hardware))));
    CHECK(mentions(outcome.out, "lstm       ok"));
  }
}

TEST_CASE("board test fails where the FPGA and the host do not share their memory") {
  FakeBoard board;
  board.put("elsewhere", "");
  std::filesystem::resize_file(board / "elsewhere", stand_in::kRamBytes);
  board.add(Allocator::UDmaBuf, board / "elsewhere");
  const Outcome outcome = board.run({"vtakit", "board", "test"});
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome.out, "dma        FAILED"));
}

TEST_CASE("a static object can hold a buffer of XRT's until the process ends") {
  FakeBoard board;
  board.add(Allocator::Xrt);
  const Outcome outcome =
      board.run_command({VTAKIT_BUILD_DIR "/tests/static_buffer", board.options().root});
  CHECK(outcome.err.empty());
  CHECK(outcome.status == 0);
}

TEST_CASE("the registers can be elsewhere") {
  FakeBoard board;
  board.add(Allocator::Xrt);
  board.move_registers(0x8300'0000);
  CHECK(mentions(board.run({"vtakit", "board", "info"}).out, "there is no VTA at 0x43c00000"));
  CHECK(board.run({"vtakit", "board", "test", "--board-address", "0x83000000"}).status == 0);
}

Outcome run_case_on_board(const std::string& name, Target hardware) {
  FakeBoard board;
  board.add(Allocator::Xrt);
  return board.run({"vtakit", "run", case_path(name), "--backend", "board", "--json"}, hardware);
}

TEST_CASE("TVM's recordings run on a board", "[cases]") {
  for (const Target hardware : {Target::Vtakit, Target::UpstreamHls}) {
    CHECK(run_case_on_board("networks/resnet18-c05", hardware).status == 0);
    CHECK(run_case_on_board("base-registers/gemm-256-two-threads", hardware).status == 0);
  }
}

TEST_CASE("a case runs on a board, unless upstream's core would fail") {
  CHECK(run_case_on_board("corners/alu-multiply", Target::Vtakit).status == 0);
  const Outcome refused = run_case_on_board("corners/alu-multiply", Target::UpstreamHls);
  CHECK(mentions(refused.out, "has no MUL"));
  CHECK(mentions(refused.out, "counters"));  // The driver's answer, and not the emulated FPGA's.
}

TEST_CASE("a core without the extension still has its counters") {
  const Outcome unextended = run_case_on_board("corners/alu-multiply", Target::Unextended);
  CHECK(unextended.status == 0);
  const auto cycles_of = [](const Outcome& run) {
    return JsonInput::parse(run.out)["cycles"].integer(0, INT64_MAX);
  };
  CHECK(cycles_of(unextended) > 0);
  CHECK(cycles_of(unextended) ==
        cycles_of(run_case_on_board("corners/alu-multiply", Target::Vtakit)));
}

TEST_CASE("the LSTM needs no coherent caches, and no MUL") {
  const std::string expected = h_of(run_program({"lstm", "--steps", "4", "--json"}));
  for (const std::string_view target : kTargetNames) {
    CHECK(h_of(run_program({"lstm", "--steps", "4", "--json", "--caches", "non-coherent",
                            "--target", std::string(target)})) == expected);
  }
}

}  // namespace
}  // namespace vtakit::test
