// What the board code reads and writes, where plain files can stand for the devices.

#include "fake_board.hpp"
#include "support/catch.hpp"
#include "vtakit/driver/arena.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string refusal_of(const FakeBoard& board) {
  return error_of([&] { open_board({}, board.options()); });
}

// Upstream's core as far as a file can be one: idle until it is started.
class IdleUpstream : public FakeBoard {
 public:
  IdleUpstream() {
    rest();
    put("ram", "");
    std::filesystem::resize_file(*this / "ram", stand_in::kRamBytes);
    add(Allocator::UDmaBuf, *this / "ram");
  }
  void rest() const {
    for (uint32_t block = 0; block < 4; ++block)
      poke(kZynq7000Registers + block * 0x1000, reg::kIdle);
  }
  bool was_started() const { return peek(kZynq7000Registers) != reg::kIdle; }
  Device open() const { return open_device({.backend = "board", .board = options()}); }
};

std::string bit_file(const std::string& part, const std::string& words) {
  const auto field = [](char tag, const std::string& text) {
    return tag + big_endian(uint32_t(text.size()) + 1, 2) + text + '\0';
  };
  return big_endian(9, 2) + "\x0F\xF0\x0F\xF0\x0F\xF0\x0F\xF0" + '\0' + big_endian(1, 2) +
         field('a', "top;UserID=0XFFFFFFFF") + field('b', part) + field('c', "2020/01/01") +
         field('d', "12:00:00") + 'e' + big_endian(uint32_t(words.size()), 4) + words;
}

LoadedBitstream load(const FakeBoard& board, const std::string& content, uint32_t mhz = 100) {
  board.put("design.bit", content);
  board.put("lib/firmware/other", "");
  for (const std::string name : {"flags", "firmware"})
    board.put("sys/class/fpga_manager/fpga0/" + name, "");
  return load_bitstream(board / "design.bit", mhz, board.options());
}

constexpr const char* kWords = "\xFF\xFF\xFF\xFF\xAA\x99\x55\x66wxyz";

TEST_CASE("each missing part of a board is explained") {
  FakeBoard board;
  CHECK(mentions(refusal_of(board), "there is no VTA at 0x43c00000"));
  board.put("dev/mem", "");  // Reading past the end of a mapped file raises SIGBUS too.
  CHECK(mentions(refusal_of(board), "bus error"));
  std::filesystem::remove(board / "dev/mem");
  CHECK(mentions(refusal_of(board), "cannot open"));
  board.put(FakeBoard::kState, "unknown\n");
  CHECK(mentions(refusal_of(board), "vtakit board load"));
  board.put("sys/firmware/devicetree/base/compatible", "xlnx,zynq-7000-like");
  CHECK(mentions(refusal_of(board), "not a Zynq"));
  CHECK(mentions(error_of([&] { load(board, bit_file("7z020", kWords)); }), "not a Zynq"));

  const Scratch empty;
  const Outcome info = run_program({"vtakit", "board", "info", "--board-root", empty.path()});
  CHECK(info.status == 2);
  CHECK(mentions(info.out, "not a Zynq"));
}

TEST_CASE("a board has one user at a time") {
  const IdleUpstream board;
  {
    const Device first = board.open();
    CHECK(first.target() == Target::UpstreamHls);
    CHECK(mentions(refusal_of(board), "in use"));
    CHECK(mentions(error_of([&] { load(board, bit_file("7z020", kWords)); }), "in use"));
  }
  CHECK(refusal_of(board) == "no error");
  board.poke(kZynq7000Registers, reg::kStart);
  CHECK(mentions(refusal_of(board), "stuck"));
}

TEST_CASE("u-dma-buf is told which bytes to synchronise") {
  const IdleUpstream board;
  const std::string attribute = "sys/class/u-dma-buf/udmabuf0/sync_";
  const auto request = [&] {
    return board.get(attribute + "offset") + " " + board.get(attribute + "size") + " " +
           board.get(attribute + "direction");
  };
  Device device = board.open();
  const Buffer first = device.allocate(1);
  const Buffer second = device.allocate(100);
  CHECK(second.address() == stand_in::kRamAddress + 4096);
  CHECK(request() == "4096 4096 1");
  CHECK(board.get(attribute + "for_device") == "1");
  second.invalidate(4, 9);
  CHECK(request() == "4100 9 2");
  CHECK(board.get(attribute + "for_cpu") == "1");
}

TEST_CASE("memory that the FPGA cannot reach is refused") {
  const IdleUpstream board;
  board.put("sys/class/u-dma-buf/udmabuf0/phys_addr", "0x140000000\n");
  CHECK(mentions(error_of([&] { board.open().allocate(1); }), "below 0x40000000"));
  std::filesystem::remove_all(board / "sys/class/u-dma-buf");
  CHECK(mentions(refusal_of(board), "insmod u-dma-buf.ko"));
}

TEST_CASE("upstream's core never starts a program that it would get wrong") {
  const IdleUpstream board;
  Device device = board.open();
  const auto fault_of = [&](auto write) {
    Builder builder;
    write(builder);
    return error_of([&] { device.run(builder.finish()); });
  };
  const auto square = [](Builder& builder) {
    builder.reset(Range{0});
    builder.alu(AluOp::Mul, Range{0}, Range{0});
  };
  CHECK(mentions(fault_of(square), "error[portability]: instruction 2"));
  CHECK(mentions(fault_of([](Builder& b) { b.raw({Load{}, {.pop_next = true}}); }), "deadlock"));
  CHECK(mentions(fault_of([](Builder& b) { b.gemm({{{}}}); }), "uninitialised"));
  CHECK(mentions(fault_of([](Builder& b) { b.load(Memory::Inp, 0, {0}); }), "dram-range"));
  CHECK_FALSE(board.was_started());

  // A part that leaves a token behind does start. After that, a refusal cannot be undone.
  const Buffer part = device.upload(std::array{Codec({}).encode({Load{}, {.push_next = true}})});
  device.launch({part.address(), 1});
  CHECK(board.was_started());
  board.rest();
  CHECK(mentions(fault_of(square), "portability"));
  CHECK(mentions(fault_of([](Builder&) {}), "load the bitstream again"));
}

TEST_CASE("a wait on a board that hangs ends with its budget") {
  const IdleUpstream board;
  Device device = board.open();
  device.set_cycle_budget(1'000'000);
  CHECK(mentions(error_of([&] { device.run(Builder().finish()); }), "error[timeout]"));
}

TEST_CASE("loading a Zynq-7000 swaps the words and sets the clock") {
  const FakeBoard board;
  board.poke(0xF800'0108, 20 << 12);
  board.poke(0xF800'0170, 0x0040'0520);
  const LoadedBitstream loaded = load(board, bit_file("7z020clg400", kWords));
  CHECK(loaded.design == "top");
  CHECK(loaded.clock_mhz == 100);
  CHECK(board.peek(0xF800'0170) == 0x0010'0A00);
  CHECK(board.get("sys/class/fpga_manager/fpga0/flags") == "0");
  CHECK(board.get("lib/firmware/" + board.get("sys/class/fpga_manager/fpga0/firmware")) ==
        "\xFF\xFF\xFF\xFF\x66\x55\x99\xAAzyxw");
  CHECK(load(board, bit_file("7z020", kWords), 130).clock_mhz == 125);
  CHECK(load(board, bit_file("7z020", kWords), 5).clock_mhz == 5);

  board.put(FakeBoard::kState, "write error\n");
  CHECK(mentions(error_of([&] { load(board, bit_file("7z020", kWords)); }), "write error"));
}

TEST_CASE("loading an UltraScale+ also sets the widths of its ports") {
  const FakeBoard board(true);
  board.poke(0xFF5E'0020, 1 << 16 | 90 << 8);
  board.poke(0xFD36'0014, 0x3B2);
  load(board, bit_file("xczu3eg-sbva484-1-e", kWords));
  CHECK(board.peek(0xFF5E'00C0) == 0x0101'0F00);
  CHECK(board.peek(0xFD36'0014) == 0x3B0);
  CHECK(board.peek(0xFD61'5000) == 0x200);
}

TEST_CASE("a bad bitstream changes nothing") {
  const FakeBoard board;
  const std::string whole = bit_file("7z020", kWords);
  for (size_t size = 0; size < whole.size(); ++size) {
    CHECK(
        mentions(error_of([&] { load(board, whole.substr(0, size)); }), "design.bit: this is not"));
  }
  CHECK(mentions(error_of([&] { load(board, bit_file("7z020", "abcd")); }), "sync word"));
  CHECK(
      mentions(error_of([&] { load(board, bit_file("xczu7ev", kWords)); }), "this is a Zynq-7000"));
  CHECK(board.peek(0xF800'0170) == 0);
  CHECK_FALSE(std::filesystem::exists(board / "lib/firmware/vtakit.bin"));
}

TEST_CASE("an arena hands out whole pages, and reuses gaps") {
  std::vector<std::byte> memory(5 * kPageBytes);
  Arena arena({memory.data(), 0x1010, memory.size()});
  const DmaRegion first = arena.allocate(1);
  CHECK(first.address == 0x2000);
  CHECK(first.data == &memory[0xFF0]);
  CHECK(arena.allocate(kPageBytes + 1).address == 0x3000);
  arena.release(first);
  CHECK_THROWS_AS(arena.allocate(kPageBytes + 1), Error);
  CHECK(arena.allocate(kPageBytes).address == 0x2000);
  CHECK(arena.allocate(0).address == 0x5000);
  CHECK_THROWS_AS(arena.allocate(0), Error);
}

}  // namespace
}  // namespace vtakit::test
