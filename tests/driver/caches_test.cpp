#include <fmt/core.h>

#include <algorithm>

#include "support/catch.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

namespace vtakit::test {
namespace {

constexpr size_t kElement = 16;

// A device with non-coherent caches, on which instruction 0 loads elements 0 and 2 of `in`, and the
// last but one stores them to elements 0 and 2 of `out`.
struct Copier {
  Device device;
  Buffer in = device.allocate(3 * kElement);
  Buffer out = device.allocate(3 * kElement);
  LoadedProgram program;

  explicit Copier(const std::string& backend)
      : device(open_device({.backend = backend, .simulation = {.coherent = false}})) {
    Builder b;
    b.load(Memory::Acc8Bit, 0, {.address = in.address(), .width = 1, .height = 2, .stride = 2});
    b.store({.address = out.address(), .width = 1, .height = 2, .stride = 2}, 0);
    program = device.load(b.finish());
  }
  void run() { device.run(program); }
};

auto names(std::string_view kind, uint64_t address) {
  return Catch::Matchers::Predicate<std::string>(
      [=](const std::string& message) {
        return message.starts_with(fmt::format("error[{}]", kind)) &&
               message.find(fmt::format("DRAM {:#x}..", address)) != std::string::npos;
      },
      fmt::format("is {} at {:#x}", kind, address));
}

std::vector<std::string> simulations() {
  std::vector<std::string> backends{"sim"};
  if (HAS_RTL) backends.emplace_back("rtl");
  return backends;
}

TEST_CASE("a missing flush is a fault") {
  Copier c(GENERATE(from_range(simulations())));

  SECTION("of what the device loads, and the flush mends it") {
    c.in.view<int8_t>()[2 * kElement + 3] = 41;
    CHECK_THROWS_WITH(c.run(), names("unflushed", c.in.address() + 2 * kElement + 3));
    c.in.flush();
    c.run();
    CHECK(c.out.read<int8_t>()[2 * kElement + 3] == 41);
  }
  SECTION("of the part that a flush left out") {
    std::ranges::fill(c.in.view<int8_t>(), 7);
    c.in.flush(0, kElement - 1);
    CHECK_THROWS_WITH(c.run(), names("unflushed", c.in.address() + kElement - 1));
  }
  SECTION("of what the device stores to, since the cache may be written over the result") {
    c.out.view<int8_t>()[1] = 9;
    CHECK_THROWS_WITH(c.run(), names("unflushed", c.out.address() + 1));
  }
  SECTION("of the instructions") {
    c.program.instructions.view()[sizeof(RawInstruction) + 8] ^= std::byte{1};
    CHECK_THROWS_WITH(c.run(), ContainsSubstring("error[unflushed]: instruction 1: it lies at"));
  }
  SECTION("of changes that an invalidation then threw away") {
    c.in.view<int8_t>()[5] = 41;
    CHECK_THROWS_WITH(c.in.read<int8_t>(), names("stale", c.in.address() + 5));
    CHECK_THROWS_WITH(c.run(), names("unflushed", c.in.address() + 5));
  }
}

TEST_CASE("without coherence, the host sees results only once it has invalidated them") {
  Copier c(GENERATE(from_range(simulations())));
  c.in.write(std::vector<int8_t>{41});
  c.run();
  CHECK(c.out.view<int8_t>()[0] == 0);
  CHECK(c.out.read<int8_t>()[0] == 41);
}

TEST_CASE("what cannot spoil a result needs no flush") {
  Copier c(GENERATE(from_range(simulations())));
  c.in.write(std::vector<int8_t>{41});

  SECTION("changes between the rows of a transfer") {
    c.in.view<int8_t>()[kElement] = 1;
    c.out.view<int8_t>()[2 * kElement - 1] = 1;
  }
  SECTION("a change that was undone") {
    c.in.view<int8_t>()[0] = 1;
    c.in.view<int8_t>()[0] = 41;
  }
  SECTION("changes that were thrown away, where the device then stores") {
    c.out.view<int8_t>()[0] = 9;
    c.out.invalidate();
  }
  SECTION("results that the host never looked at") { c.run(); }

  c.run();
  c.out.invalidate(0, kElement);
  CHECK(c.out.view<int8_t>()[0] == 41);
  c.out.flush(kElement, kElement);
  CHECK(c.out.read<int8_t>()[0] == 41);
}

}  // namespace
}  // namespace vtakit::test
