#include "vtakit/runtime/backends.hpp"

#include <fmt/ranges.h>

#include "vtakit/sim/model.hpp"
#ifdef VTAKIT_HAS_RTL
#include "vtakit/hw/rtl.hpp"
#endif

namespace vtakit {
namespace {

std::shared_ptr<Platform> open_model(const DeviceOptions& options) {
  if (options.simulation.stall_seed || !options.simulation.wave_file.empty()) {
    throw Error("stalls and waveforms need the rtl back end");
  }
  return std::make_shared<sim::Model>(options.design, options.simulation);
}

std::shared_ptr<Platform> open_rtl([[maybe_unused]] const DeviceOptions& options) {
#ifdef VTAKIT_HAS_RTL
  return hw::make_rtl(options.design, options.simulation);
#else
  throw Error("this build has no rtl back end: install Verilator and build again (`make build`)");
#endif
}

struct Backend {
  std::string_view name;
  std::shared_ptr<Platform> (*open)(const DeviceOptions&);
};
constexpr auto kBackends = std::to_array<Backend>({{"sim", open_model}, {"rtl", open_rtl}});

}  // namespace

std::vector<std::string> backend_names() {
  std::vector<std::string> names;
  names.reserve(kBackends.size());
  for (const Backend& backend : kBackends) names.emplace_back(backend.name);
  return names;
}

Device open_device(const DeviceOptions& options) {
  for (const Backend& backend : kBackends) {
    if (backend.name != options.backend) continue;
    Device device(backend.open(options));
    device.set_cycle_budget(options.cycle_budget);
    return device;
  }
  throw Error(fmt::format("there is no back end \"{}\"; there are {}", options.backend,
                          fmt::join(backend_names(), ", ")));
}

SimulatedPlatform& simulation_of(const Device& device) {
  auto* simulation = dynamic_cast<SimulatedPlatform*>(&device.platform());
  if (simulation == nullptr) throw Error("only the sim and rtl back ends can be looked into");
  return *simulation;
}

}  // namespace vtakit
