// The module's time, interrupt, reset and bus errors, seen from the processor.

#include <numeric>

#include "platform.hpp"
#include "vtakit/driver/mmio.hpp"
#include "vtakit/isa/builder.hpp"
#include "vtakit/isa/requantiser.hpp"
#include "vtakit/sim/estimate.hpp"

namespace {

using namespace vtakit;
using sc_core::sc_time;

void require(bool condition, const char* claim) {
  if (!condition) throw Error(std::string("not so: ") + claim);
}

// Longer than the module works ahead.
Program long_program() {
  Builder builder;
  builder.reset(
      Kernel{.uops = {MicroOp{}}, .outer = {.count = 300}, .inner = {.count = 1000, .dst = 1}});
  return builder.finish();
}

void check_time_and_interrupt(platform::System& system) {
  Device device = system.open_device();
  Platform& registers = device.platform();
  const LoadedProgram program = device.load(long_program());
  const sc_time cycle(10, sc_core::SC_NS);
  const auto cycles = double(sim::estimate({}, long_program()).cycles());

  registers.write_register(reg::kInterruptEnable, sim::Accelerator::kInterruptAtRest);
  registers.write_register(reg::kGlobalInterruptEnable, 1);
  device.launch(program.parts[0]);
  sc_core::wait(cycle * (cycles - 0.5));
  require(registers.read_register(reg::kDone) == 0 && !system.interrupt, "nothing comes early");
  sc_core::wait(cycle);
  require(registers.read_register(reg::kDone) == 1 && system.interrupt, "both come on time");
  registers.write_register(reg::kInterruptStatus, sim::Accelerator::kInterruptAtRest);
  sc_core::wait(cycle);
  require(!system.interrupt, "writing the status clears the interrupt");
  device.wait();

  device.launch(program.parts[0]);
  sc_core::wait(cycle * 1000);
  device.reset();
  const sc_time end = sc_core::sc_time_stamp() + cycle * cycles;
  require(double(device.run(program).counters.cycles()) == cycles, "a reset leaves no cycles");
  require(sc_core::sc_time_stamp() == end, "a reset leaves no time");
}

void check_freed_memory(platform::System& system) {
  Device device = system.open_device();
  Buffer out = device.allocate(1);
  Builder builder;
  builder.reset(Range{0});
  builder.store({out.address()}, 0);
  const LoadedProgram program = device.load(builder.finish());
  device.run(program);
  out = {};
  try {
    device.run(program);
  } catch (const Fault& fault) {
    return require(fault.error().kind == FaultKind::DramRange, "it is a dram-range fault");
  }
  require(false, "a store to freed memory faults");
}

// Pools two inputs and their filled frame through a diagonal of ones, and halves the result.
void check_extension(platform::System& system) {
  Device device = system.open_device();
  const Config config = device.config();
  std::vector<int8_t> bytes(size_t{3} * config.lanes(), 1);
  std::iota(bytes.begin() + config.lanes(), bytes.end(), int8_t{-20});
  std::vector records(config.depth(Memory::Param),
                      requantiser::Channel{.bias = 1, .shift = 1, .zero = 3}.pack());
  std::ranges::copy(requantiser::Settings{{Rounding::Down}}.pack(), records.end() - 2);
  const Buffer data = device.upload(bytes);
  const Buffer parameters = device.upload(records);
  const Buffer out = device.allocate(config.lanes());

  Builder builder;
  builder.load(Memory::Diagonal, 0, {data.address()});
  builder.load(Memory::Param, 0, {parameters.address(), config.depth(Memory::Param)});
  builder.load_filled(0, {data.address() + config.lanes(), 2}, {.left = 1}, 5);
  builder.gemm({.uops = {MicroOp{}}}, Combine::Assign);
  builder.gemm({.uops = {MicroOp{.src = 1}}, .inner = {.count = 2, .src = 1}}, Combine::Max);
  builder.store({out.address()}, 0, Requantise{});
  const Program program = builder.finish();
  require(device.run(program).counters == sim::estimate({}, program), "the counters are right");
  const std::vector<int8_t> results = out.read<int8_t>();
  for (size_t lane = 0; lane < config.lanes(); ++lane) {
    const int highest = std::max<int>(5, bytes[size_t{2} * config.lanes() + lane]);
    require(results[lane] == (highest + 1) / 2 + 3, "the extension gives the right bytes");
  }
}

void check_bad_accesses(platform::System& system) {
  const auto is_accepted = [&](uint32_t offset, size_t bytes) {
    uint64_t data = 0;
    sc_time delay;
    return systemc::transport(*system.processor.operator->(), tlm::TLM_READ_COMMAND,
                              kZynq7000Registers + offset, &data, bytes, delay);
  };
  require(is_accepted(0, 4), "a word can be read");
  require(!is_accepted(2, 4) && !is_accepted(0, 8) && !is_accepted(reg::kWindowBytes, 4),
          "nothing else can");
}

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  bool ended = false;
  platform::System top("top", {}, {}, [&](platform::System& system) {
    check_time_and_interrupt(system);
    check_bad_accesses(system);
    check_freed_memory(system);
    check_extension(system);
    system.memory.grants_dmi = false;
    check_extension(system);
    check_freed_memory(system);
    ended = true;
  });
  top.simulate();
  return ended ? 0 : 1;
}
