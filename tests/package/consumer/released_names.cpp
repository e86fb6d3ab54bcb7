// Every header and name that the manual and the examples of 0.1.0 show. It only has to compile and
// link, against the targets that the manual names.

#include <vtakit/driver/bare_metal.hpp>
#include <vtakit/driver/device.hpp>
#include <vtakit/driver/mmio.hpp>
#include <vtakit/driver/simulated_memory.hpp>
#include <vtakit/isa/assemble.hpp>
#include <vtakit/isa/builder.hpp>
#include <vtakit/isa/disassemble.hpp>
#include <vtakit/isa/error.hpp>
#include <vtakit/isa/fields.hpp>
#include <vtakit/isa/files.hpp>
#include <vtakit/isa/packing.hpp>
#include <vtakit/isa/registers.hpp>
#include <vtakit/ops/operators.hpp>
#include <vtakit/ops/workload.hpp>
#include <vtakit/runtime/assembly.hpp>
#include <vtakit/runtime/backends.hpp>
#include <vtakit/runtime/case.hpp>
#include <vtakit/runtime/critical_path.hpp>
#include <vtakit/runtime/lockstep.hpp>
#include <vtakit/runtime/profile.hpp>
#include <vtakit/runtime/replay.hpp>
#include <vtakit/runtime/units.hpp>
#include <vtakit/sim/estimate.hpp>

// NOLINTBEGIN(misc-unused-using-decls): that these compile is the test.
using vtakit::BareMetal, vtakit::Caches, vtakit::DmaRegion, vtakit::Mmio, vtakit::kZynq7000Caches,
    vtakit::kZynq7000Registers;
using vtakit::Blocked, vtakit::Buffer, vtakit::Builder, vtakit::LoadedProgram, vtakit::RunResult;
using vtakit::Error, vtakit::Fault, vtakit::SimulatedMemory, vtakit::SimulationOptions;
// NOLINTEND(misc-unused-using-decls)

void use_cases(std::ostream& out) {
  using namespace vtakit;
  const Config config = read_config("vta_config.json");
  const Case program = assemble("finish", config).program;
  write_assembly(out, read_assembly("dense.vta").program);
  write_case(read_case("old"), "new");
  write_file("line.txt", disassemble(Codec(config), assemble_instruction(Codec(config), "finish")));

  Device device = open_device({.backend = "sim", .simulation = {.target = Target::UpstreamHls}});
  replay(program, device);
  verify(program);
}

void use_profiles(std::ostream& out, vtakit::Device& device, const vtakit::Program& program) {
  using namespace vtakit;
  Recorder recorder(device);
  const std::string text = summary(device.design(), device.run(program).counters);
  const Profile profile = recorder.take();
  write_log(out, profile);
  write_trace(out, profile);
  write_report(out, profile, text);
  write_report_fragment(out, profile, bottleneck(profile, critical_path(profile)));
  with_commas(sim::estimate({.core = Core::Fast}, program).cycles());
}

void use_operators(vtakit::Device& device) {
  using namespace vtakit::ops;
  Chain chain(device);
  const Tensor x = chain.input(DType::Int8, {1, 3});
  const Tensor w = chain.constant({std::vector<int8_t>(6), {3, 2}});
  reduce(Reduction::ArgMax, matmul(x, w, {.output = {DType::Int8}, .shift = 1, .relu = true}));
  tune(Workload{.in_channels = 64, .out_channels = 64, .height = 14, .width = 14, .kernel = 3},
       {.core = vtakit::Core::Base});
}
