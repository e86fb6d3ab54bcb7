// What `vtakit board load` writes, and what it refuses.

#include "fake_board.hpp"
#include "support/catch.hpp"

namespace vtakit::test {
namespace {

constexpr uint32_t kFpga0Clock = 0xF800'0170;

bool is_untouched(const FakeBoard& board) {
  return board.peek(kFpga0Clock) == 0 && board.get(FakeBoard::kFirmware).empty() &&
         !std::filesystem::exists(board / "lib/firmware/vtakit.bin");
}

TEST_CASE("loading a Zynq-7000 swaps the words and sets the clock") {
  const FakeBoard board;
  board.poke(kFpga0Clock, 0x0040'0520);
  const LoadedBitstream loaded = board.load({});
  CHECK(loaded.design == "top");
  CHECK(loaded.clock_mhz == 100);
  CHECK(board.peek(kFpga0Clock) == 0x0010'0A00);
  CHECK(board.get(FakeBoard::kFlags) == "0");
  CHECK(board.get("lib/firmware/" + board.get(FakeBoard::kFirmware)) ==
        "\xFF\xFF\xFF\xFF\x66\x55\x99\xAAzyxw");
  CHECK(board.load({}, 130).clock_mhz == 125);
  CHECK(board.load({}, 5).clock_mhz == 5);

  board.put(FakeBoard::kState, "write error\n");
  CHECK(mentions(error_from([&] { board.load({}); }), "write error"));
}

TEST_CASE("loading an UltraScale+ also sets the widths of its ports") {
  const FakeBoard board(true);
  board.poke(0xFD36'0014, 0x3B2);
  board.load({.part = kUltraScalePart});
  CHECK(board.peek(0xFF5E'00C0) == 0x0101'0F00);
  CHECK(board.peek(0xFD36'0014) == 0x3B0);
  CHECK(board.peek(0xFD61'5000) == 0x200);
}

TEST_CASE("a bad bitstream changes nothing") {
  const FakeBoard board;
  const std::string whole = BitFile().bytes();
  for (size_t size = 0; size < whole.size(); ++size) {
    board.put("cut.bit", whole.substr(0, size));
    CHECK(mentions(error_from([&] { load_bitstream(board / "cut.bit", {}, board.options()); }),
                   "cut.bit: this is not"));
  }
  CHECK(mentions(error_from([&] { board.load({.words = "abcd"}); }), "sync word"));
  CHECK(mentions(error_from([&] { board.load({.part = "xczu7ev"}); }), "this is a Zynq-7000"));
  CHECK(is_untouched(board));
}

TEST_CASE("upstream's bitstreams from before today's encoding are refused") {
  const FakeBoard board;
  // The dates of the ready-made Pynq files for HW_VER 0.0.0 and 0.0.1.
  for (const char* date : {"2018/05/20", "2019/07/21", "2019/07/25", "2019/07/27"}) {
    const std::string error =
        error_from([&] { board.load({.design = "vta_wrapper", .date = date}); });
    CHECK(mentions(error, "pynq/0.0.2/1x16_i8w8a32_15_15_18_17.bit"));
  }
  CHECK(is_untouched(board));
  CHECK(board.load({.design = "vta_wrapper", .date = "2020/06/30"}).clock_mhz == 100);
  CHECK(board.load({.design = "other", .date = "2018/05/20"}).design == "other");
}

TEST_CASE("upstream's designs get 100 MHz, or are not loaded") {
  const FakeBoard board;
  const BitFile upstream{.design = "vta_wrapper"};
  for (const uint32_t mhz : {50, 99, 105, 333}) {
    CHECK(mentions(error_from([&] { board.load(upstream, mhz); }), "needs a clock of 100 MHz"));
  }
  board.poke(FakeBoard::kZynq7000IoPll, 21 << 12);
  CHECK(mentions(error_from([&] { board.load(upstream); }), "95.5 MHz"));
  CHECK(is_untouched(board));
}

TEST_CASE("vtakit's designs get the clock that they were built for, or a slower one") {
  const FakeBoard board;
  const BitFile slow{.design = "vtakit_50mhz_wrapper"};
  CHECK(mentions(error_from([&] { board.load(slow, 53); }), "built for 50 MHz"));
  CHECK(is_untouched(board));
  CHECK(board.load(slow, 25).clock_mhz == 25);
  CHECK(board.load({.design = "vtakit_125mhz_wrapper"}).clock_mhz == 125);
  CHECK(board.load({.design = "vtakit_125mhz_wrapper"}, 130).clock_mhz == 125);

  board.put("slow.bit", slow.bytes());
  const Outcome outcome = run_program(
      {"vtakit", "board", "load", board / "slow.bit", "--board-root", board.options().root});
  CHECK(mentions(outcome.out, "with a clock of 50.0 MHz"));
}

}  // namespace
}  // namespace vtakit::test
