// What the board code reads and writes, where plain files can stand for the devices.

#include "support/catch.hpp"
#include "upstream_board.hpp"
#include "vtakit/driver/arena.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

TEST_CASE("each missing part of a board is explained") {
  FakeBoard board;
  CHECK(mentions(board.refusal(), "there is no VTA at 0x43c00000"));
  board.put("dev/mem", "");  // Reading past the end of a mapped file raises SIGBUS too.
  CHECK(mentions(board.refusal(), "bus error"));
  std::filesystem::remove(board / "dev/mem");
  CHECK(mentions(board.refusal(), "cannot open"));
  board.put(FakeBoard::kState, "unknown\n");
  CHECK(mentions(board.refusal(), "vtakit board load"));
  board.put("sys/firmware/devicetree/base/compatible", "xlnx,zynq-7000-like");
  CHECK(mentions(board.refusal(), "not a Zynq"));
  CHECK(mentions(error_from([&] { board.load({}); }), "not a Zynq"));

  const Scratch empty;
  const Outcome info = run_program({"vtakit", "board", "info", "--board-root", empty.path()});
  CHECK(info.status == 2);
  CHECK(mentions(info.out, "not a Zynq"));
}

TEST_CASE("a board has one user at a time") {
  const UpstreamBoard board;
  {
    const Device first = board.open();
    CHECK(first.target() == Target::UpstreamHls);
    CHECK(mentions(board.refusal(), "in use"));
    CHECK(mentions(error_from([&] { board.load({}); }), "in use"));
  }
  CHECK(board.refusal() == "no error");
  board.poke(kZynq7000Registers, reg::kStart);
  CHECK(mentions(board.refusal(), "stuck"));
}

TEST_CASE("u-dma-buf is told which bytes to synchronise") {
  const UpstreamBoard board;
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
  const UpstreamBoard board;
  board.put("sys/class/u-dma-buf/udmabuf0/phys_addr", "0x140000000\n");
  CHECK(mentions(error_from([&] { board.open().allocate(1); }), "below 0x40000000"));
  std::filesystem::remove_all(board / "sys/class/u-dma-buf");
  CHECK(mentions(board.refusal(), "insmod u-dma-buf.ko"));
}

TEST_CASE("upstream's core never starts a program that it would get wrong") {
  const UpstreamBoard board;
  Device device = board.open();
  const auto fault_of = [&](auto write) {
    Builder builder;
    write(builder);
    return error_from([&] { device.run(builder.finish()); });
  };
  const auto square = [](Builder& builder) {
    builder.reset(Range{0});
    builder.alu(AluOp::Mul, Range{0}, Range{0});
  };
  CHECK(mentions(fault_of(square), "error[portability]: instruction 2"));
  CHECK(mentions(fault_of([](Builder& b) { b.raw({Load{}, {.pop_next = true}}); }), "deadlock"));
  CHECK(mentions(fault_of([](Builder& b) { b.gemm({.uops = {MicroOp{}}}); }), "uninitialised"));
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

TEST_CASE("a core with the 0.0.1 encoding is refused, by a probe that moves nothing") {
  const UpstreamBoard old({.memory_type_bits = 2});
  CHECK(mentions(error_from([&] { old.open(); }), "HW_VER 0.0.1"));
  CHECK_FALSE(old.has_moved_anything());
  const auto core = old.serve();
  const Outcome info = run_program({"vtakit", "board", "info", "--board-root", old.options().root});
  CHECK(info.status == 2);
  CHECK(mentions(info.out, "HW_VER 0.0.1"));

  const UpstreamBoard current;
  CHECK(error_from([&] { current.open(); }) == "no error");
  CHECK(error_from([&] { current.open(); }) == "no error");
  CHECK_FALSE(current.has_moved_anything());
}

TEST_CASE("a core that runs nothing is refused") {
  const UpstreamBoard board;
  CHECK(mentions(error_from([&] { open_device({.backend = "board", .board = board.options()}); }),
                 "does not finish an empty program"));
}

TEST_CASE("on UltraScale+, no register is read unless a VTA is known to be loaded") {
  const UpstreamBoard board({.ultrascale = true});
  const auto is_kept_away = [&] {
    const Outcome info =
        run_program({"vtakit", "board", "info", "--board-root", board.options().root});
    return mentions(board.refusal(), "freeze") && mentions(info.out, "freeze");
  };

  SECTION("not after a boot, when it does not even open /dev/mem") {
    std::filesystem::remove(board / "dev/mem");
    CHECK(is_kept_away());
  }
  SECTION("but on the user's word") {
    BoardOptions vouched = board.options();
    vouched.address = kUltraScaleRegisters;
    CHECK(error_from([&] { open_board({}, vouched); }) == "no error");
  }
  SECTION("and after loading one, until something takes its place") {
    board.load({.design = "vtakit_100mhz_wrapper", .part = kUltraScalePart});
    CHECK(board.refusal() == "no error");
    SECTION("another design") { board.load({.design = "base_wrapper", .part = kUltraScalePart}); }
    SECTION("another loader") {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));  // File times are coarse.
      std::ofstream(board / FakeBoard::kFirmware) << "base.bin";
    }
    SECTION("an overlay") { board.put("sys/kernel/config/device-tree/overlays/full/path", ""); }
    CHECK(is_kept_away());
  }
}

TEST_CASE("a wait on a board that hangs ends with its budget") {
  const UpstreamBoard board;
  Device device = board.open();
  device.set_cycle_budget(1'000'000);
  CHECK(mentions(error_from([&] { device.run(Builder().finish()); }), "error[timeout]"));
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
