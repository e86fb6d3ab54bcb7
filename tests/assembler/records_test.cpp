#include "same_case.hpp"
#include "support/catch.hpp"
#include "vtakit/isa/assemble.hpp"

using namespace vtakit;
using requantiser::Record;

namespace {

std::vector<Record> records_of(const std::string& rows) {
  const auto bytes = assemble(".data p\n" + rows + "\nfinish").program.runs[0].write[0].bytes();
  std::vector<Record> records(bytes.size() / sizeof(Record));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(records)).begin());
  return records;
}

RawInstruction first_instruction(const std::string& text) {
  return assemble(text).program.instructions(0).at(0);
}

}  // namespace

TEST_CASE("a row of data may be records, by their fields") {
  const Record channel =
      requantiser::Channel{.bias = -1, .multiplier = 2, .shift = 31, .zero = -4}.pack();
  CHECK(records_of("channel bias=-1 multiplier=2, shift=31 zero=-4 copies=2\nchannel") ==
        std::vector{channel, channel, requantiser::Channel{}.pack()});

  CHECK(assemble(".const channel = 1\n.data p\nchannel bias=channel\nfinish")
            .program.runs[0]
            .write[0]
            .size() == sizeof(Record));

  const requantiser::Settings settings{
      .narrow = {Rounding::Up, -1, 2},
      .addition = {
          .own = -3, .other = 4, .offset = -5, .zero = 6, .narrow = {Rounding::Down, -7, 8}}};
  CHECK(records_of("1 0 0 0 0 0 0 0\n"
                   "settings rounding=up lowest=-1 highest=2 own=-3 other=4 offset=-5 sum_zero=6 "
                   "sum_rounding=down sum_lowest=-7 sum_highest=8") ==
        std::vector<Record>{1, settings.pack()[0], settings.pack()[1]});
}

TEST_CASE("a wrong record, or a wrong instruction of the extension, is refused at its place") {
  const std::pair<std::string, std::string> refusals[] = {
      {".data p\nchannel multiplier=131072",
       "2:20: multiplier is 131072, but must be from -131072"},
      {".data p\nchannel lowest=0", "2:9: expected one of bias, multiplier, shift, zero, copies"},
      {".data p\nchannel zero=1 zero=1", "2:16: zero is already set"},
      {".data p\nchannel copies=0", "2:16: copies is 0"},
      {".data p\nsettings rounding=half", "2:19: expected one of down, nearest, up, half_even"},
      {".data p\n1\nchannel", "3:1: a record starts at a multiple of 8 bytes"},
      {"requant acc[0] dram=0 size=1", "1:9: there is no way to store acc"},
      {"store param[0] dram=0 size=1", "1:7: there is no way to store param"},
      {"requant out[0] dram=0 size=1 pad=1", "here; there are dram, size, stride, pop_prev"},
      {"requant dram=0 size=1", "1:1: this instruction needs a memory"},
      {"load_filled inp[0] dram=0 size=1", "1:1: this instruction needs fill="},
  };
  for (const auto& [text, words] : refusals) {
    CHECK_THROWS_WITH(assemble(text), ContainsSubstring(words));
  }
}

TEST_CASE("records round-trip, and are written by their fields where they have no other bits") {
  const Case program = assemble(
                           "load param[511] dram=p size=2\n"
                           "load param[544] dram=p+2 size=2\n"
                           "load param[0] dram=p+4 size=1\n"
                           ".data p\n"
                           "channel bias=9\n"
                           "1 2 3 4 5 6 7 0\n"
                           "settings lowest=3\n"
                           "0 0 0 0 0 0 0 -1")
                           .program;
  const std::string text = test::text_of(program);
  CHECK_THAT(text,
             ContainsSubstring("  channel bias=9 multiplier=4096 shift=0 zero=0\n     1    2") &&
                 ContainsSubstring("  settings rounding=half_even lowest=3 ") &&
                 ContainsSubstring("load param[544] dram=p+2 size=2"));
  CHECK(test::difference(program, assemble(text).program).empty());
}

TEST_CASE("text from before the extension gives the bits that it gave") {
  CHECK(first_instruction("unknown opcode=7 pop_prev") == RawInstruction{{7 | 8, 0}});
  CHECK(first_instruction("unknown opcode=5") == RawInstruction{{5, 0}});
  // A name counted in elements of 16 bytes, as for acc8.
  const std::string rest = " dram=x size=1 pad=1\n.data x at=0x100 count=1";
  constexpr uint64_t kSecondWord = 0x1111'0001'0001'0001;
  CHECK(first_instruction("load memory=6" + rest) ==
        RawInstruction{{6 << 7 | 16 << 26, kSecondWord}});
  CHECK(first_instruction("store memory=7" + rest) ==
        RawInstruction{{1 | 7 << 7 | 16 << 26, kSecondWord}});

  const Case named =
      assemble(".const requant = 3, channel = 4\n.data x\nrequant\nchannel 5\nfinish").program;
  CHECK(named.runs[0].write[0].bytes() == std::vector{std::byte{3}, std::byte{4}, std::byte{5}});
}
