#include "vtakit/runtime/backends.hpp"

#include <fmt/ranges.h>

#include "guarded_board.hpp"
#include "vtakit/sim/model.hpp"
#ifdef VTAKIT_HAS_RTL
#include "vtakit/hw/rtl.hpp"
#endif

namespace vtakit {
namespace {

void refuse_rtl_options(const DeviceOptions& options) {
  const SimulationOptions& simulation = options.simulation;
  if (simulation.stall_seed || simulation.power_up_seed || !simulation.wave_file.empty()) {
    throw Error("stalls, a random power-up and waveforms need the rtl back end");
  }
}

void report_progress(Device& device, const std::function<void(uint64_t)>& progress) {
  auto* simulation = dynamic_cast<SimulatedPlatform*>(&device.platform());
  if (simulation == nullptr) return;
  device.set_wait_hook([simulation, progress] {
    constexpr uint32_t kLowWord = reg::counter(Counter::Cycles);
    const uint64_t high = simulation->read_register(kLowWord + 4);
    progress(high << 32 | simulation->read_register(kLowWord));
  });
}

std::shared_ptr<Platform> open_model(const DeviceOptions& options) {
  refuse_rtl_options(options);
  return std::make_shared<sim::Model>(options.design, options.simulation);
}

std::shared_ptr<Platform> open_rtl([[maybe_unused]] const DeviceOptions& options) {
#ifdef VTAKIT_HAS_RTL
  return hw::make_rtl(options.design, options.simulation);
#else
  throw Error("this build has no rtl back end: install Verilator and build again (`make build`)");
#endif
}

std::shared_ptr<Platform> open_linux_board(const DeviceOptions& options) {
  refuse_rtl_options(options);
  auto board = open_board(options.design, options.board);
  const bool is_ours = reg::is_vtakit(board->read_register(reg::kIdentity));
  if (is_ours || !options.check_launches) return board;
  return guard(std::move(board), options.simulation.allowed);
}

struct Backend {
  std::string_view name;
  std::shared_ptr<Platform> (*open)(const DeviceOptions&);
};
constexpr auto kBackends =
    std::to_array<Backend>({{"sim", open_model}, {"rtl", open_rtl}, {"board", open_linux_board}});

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
    if (options.progress) report_progress(device, options.progress);
    return device;
  }
  throw Error(fmt::format("there is no back end \"{}\"; there are {}", options.backend,
                          fmt::join(backend_names(), ", ")));
}

}  // namespace vtakit
