#include <thread>

#include "support/catch.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/runtime/backends.hpp"

using namespace vtakit;

namespace {

// Upstream's register behaviour: done keeps its 1 from the last run until compute has an
// instruction.
class SlowUpstream final : public Platform {
 public:
  static constexpr uint64_t kFirstInstruction = 5;
  static constexpr uint64_t kFinish = 10;
  uint64_t polls = 0;

  Design design() const override { return {}; }
  uint32_t read_register(uint32_t offset) override {
    if (offset == reg::kDoneValid) return std::exchange(valid_, 0);
    return offset == reg::kDone ? done_ : offset == reg::kFetchControl ? reg::kIdle : 0;
  }
  void write_register(uint32_t offset, uint32_t /*value*/) override {
    if (offset == reg::kFetchControl) polls = 0;
  }
  uint64_t advance(uint64_t /*cycles*/) override {
    ++polls;
    if (polls == kFirstInstruction || polls == kFinish)
      std::tie(done_, valid_) = std::pair(polls == kFinish, 1);
    return 1;
  }
  DmaRegion allocate(size_t /*bytes*/) override { return {page_.data(), 0, page_.size()}; }
  void release(const DmaRegion& /*region*/) noexcept override {}
  void flush(const DmaRegion& /*region*/, size_t /*offset*/, size_t /*bytes*/) override {}
  void invalidate(const DmaRegion& /*region*/, size_t /*offset*/, size_t /*bytes*/) override {}

 private:
  std::array<std::byte, kPageBytes> page_{};
  uint32_t done_ = 1;
  uint32_t valid_ = 1;
};

// out = in + 1
Program increment(const Buffer& in, const Buffer& out) {
  Builder b;
  b.load(Memory::Acc8Bit, 0, {in.address()});
  b.split();
  b.alu(AluOp::Add, Range{0}, Immediate{1});
  b.store({out.address()}, 0);
  return b.finish();
}

Program endless() {
  Builder b;
  b.reset({.uops = std::vector<MicroOp>(4000), .outer = {16383}, .inner = {16383}});
  return b.finish();
}

FaultKind fault_of(Device& device, const Program& program) {
  try {
    device.run(program);
  } catch (const Fault& fault) {
    return fault.error().kind;
  }
  return FaultKind::None;
}

}  // namespace

TEST_CASE("a stale done flag does not end a wait") {
  const auto platform = std::make_shared<SlowUpstream>();
  Device device(platform);
  CHECK(device.target() == Target::UpstreamHls);
  for (int run = 0; run < 2; ++run) {
    device.launch({0, 1});
    device.wait();
    CHECK(platform->polls == SlowUpstream::kFinish);
  }
}

TEST_CASE("each run reports its own counters") {
  Device device = open_device();
  const Buffer data = device.allocate(16);
  const LoadedProgram program = device.load(increment(data, data));
  const Counters first = device.run(program).counters;
  CHECK(device.run(program).counters == first);
  CHECK(device.counters().cycles() == 2 * first.cycles());
  CHECK(first[Counter::AccLoadBytes] == 64);
}

TEST_CASE("a device is usable after a fault or a timeout") {
  Device device = open_device();
  const Buffer data = device.allocate(16);
  const Program uses_freed_memory = increment(device.allocate(16), data);
  CHECK(fault_of(device, uses_freed_memory) == FaultKind::DramRange);
  CHECK(fault_of(device, endless()) == FaultKind::Timeout);
  device.set_cycle_budget(20);
  CHECK(fault_of(device, increment(data, data)) == FaultKind::Timeout);
  device.set_cycle_budget(1000);
  device.run(increment(data, data));
  CHECK(data.read<int8_t>()[0] == 1);
}

TEST_CASE("a program's allowance extends the default budget, and no other") {
  Device device = open_device({.simulation = {.values = Values::None}});
  Builder builder(device.config());
  const Kernel sweep{.uops = {{}}, .outer = {.count = 16'000}, .inner = {.count = 16'000}};
  for (int i = 0; i < 17; ++i) builder.reset(sweep);
  Program program = builder.finish();
  CHECK(fault_of(device, program) == FaultKind::Timeout);
  program.cycle_allowance = 100'000'000;
  CHECK(device.run(program).counters.cycles() > Device::kDefaultCycleBudget);
  device.set_cycle_budget(Device::kDefaultCycleBudget - 1);
  CHECK(fault_of(device, program) == FaultKind::Timeout);
}

TEST_CASE("a wait hook can break off a run") {
  Device device = open_device();
  device.set_wait_hook([] { throw std::logic_error("enough"); });
  CHECK_THROWS_AS(device.run(endless()), std::logic_error);
  CHECK(device.run(Builder().finish()).counters.cycles() > 0);
}

TEST_CASE("buffers check their bounds, and outlive their device") {
  const Buffer buffer = open_device().allocate(8);
  buffer.write(std::array<int32_t, 1>{7}, 4);
  CHECK(buffer.read<int32_t>() == std::vector{0, 7});
  CHECK_THROWS_AS(buffer.write(std::array<int32_t, 2>{}, 4), Error);
  CHECK_THROWS_AS(open_device().allocate(SIZE_MAX), Error);
  CHECK_THROWS_WITH(open_device().set_bases({.wgt = 16}), ContainsSubstring("wgt base"));
  CHECK_THROWS_WITH(open_device({.backend = "gpu"}), ContainsSubstring("sim, rtl"));
}

TEST_CASE("devices run side by side") {
  std::array<int8_t, 4> results{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&results, i] {
        Device device = open_device();
        const Buffer data = device.allocate(16);
        const LoadedProgram program = device.load(increment(data, data));
        for (size_t run = 0; run < 100 + i; ++run) device.run(program);
        results[i] = data.read<int8_t>()[0];
      });
    }
  }
  CHECK(results == std::array<int8_t, 4>{100, 101, 102, 103});
}
