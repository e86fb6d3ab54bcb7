#include "cli/device_flags.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/output_flags.hpp"
#include "cli/progress.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::cli {

void config_flag(Arguments& arguments, Config& config, HardwareVersion* version) {
  arguments.option("--config", "FILE", "A vta_config.json. A case brings its own",
                   [&config, version](const std::string& path) {
                     const ConfigFile file = read_config_file(path);
                     config = file.config;
                     if (version != nullptr) *version = file.version;
                   });
}

void design_flags(Arguments& arguments, Design& design, HardwareVersion* version) {
  arguments.heading("Design");
  arguments.choice("--core", design.core, kCoreNames, "The core");
  config_flag(arguments, design.config, version);
  arguments.number("--bus-width", design.bus_bits, "Bits of each memory port, 64 or 128");
  arguments.number("--memory-latency", design.memory_latency, "Cycles to a burst's first beat");
  arguments.number("--clock", design.clock_mhz, "MHz, for times and rates");
}

void checker_flags(Arguments& arguments, SimulationOptions& options) {
  arguments.heading("Checks");
  arguments.option(
      "--allow", "KIND", "Make a warning of race or uninitialised",
      [&options](const std::string& kinds) { allow_faults(kinds, options); }, true);
  arguments.choice("--target", options.target, kTargetNames, "The hardware to be right on");
}

void board_flags(Arguments& arguments, BoardOptions& options) {
  arguments.heading("Board");
  arguments.option("--board-address", "ADDRESS", "Of the registers [0x43C00000 or 0xA0000000]",
                   [&options](const std::string& typed) {
                     options.address = uint32_t(Arguments::parse_number(typed, 0, UINT32_MAX));
                   });
  arguments.choice("--board-memory", options.allocator, kAllocatorNames,
                   "The source of DMA memory");
  arguments.text("--board-root", "DIR", options.root, "The folder that holds dev, sys and lib [/]");
}

void rtl_flags(Arguments& arguments, SimulationOptions& options) {
  const auto seed = [&](const char* name, std::optional<uint64_t>& value, const char* help) {
    arguments.option(name, "SEED", help, [&value](const std::string& typed) {
      value = Arguments::parse_number(typed, 0, UINT64_MAX);
    });
  };
  seed("--stalls", options.stall_seed, "Stall the RTL's AXI channels at random");
  seed("--power-up", options.power_up_seed, "Start the RTL's registers and memories at random");
  output_file_flag(arguments, "--wave", "FILE.fst", options.wave_file, "Write the RTL's waveform");
}

void device_flags(Arguments& arguments, DeviceOptions& options, HardwareVersion* version) {
  options.progress = show_cycle;
  arguments.heading("Device");
  const std::vector<std::string> backends = backend_names();
  const auto preset = size_t(std::ranges::find(backends, options.backend) - backends.begin());
  arguments.choose("--backend", backends, preset, "Where to run",
                   [&options](size_t i) { options.backend = backend_names()[i]; });
  arguments.number("--max-cycles", options.cycle_budget, "The budget of one wait", 1);
  arguments.choose("--caches", {"coherent", "non-coherent"}, 0, "The simulated host's caches",
                   [&options](size_t i) { options.simulation.coherent = i == 0; });
  arguments.choose("--values", {"simd", "scalar", "none"}, 0,
                   "How the model computes (none: timing only)",
                   [&options](size_t i) { options.simulation.values = Values(i); });
  rtl_flags(arguments, options.simulation);
  design_flags(arguments, options.design, version);
  checker_flags(arguments, options.simulation);
  board_flags(arguments, options.board);
  arguments.choose("--board-check", {"on", "off"}, 0, "Check each launch on upstream's bitstream",
                   [&options](size_t i) { options.check_launches = i == 0; });
}

}  // namespace vtakit::cli
