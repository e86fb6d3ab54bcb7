#include "foresight.hpp"

namespace vtakit::cli {

std::optional<ReplayResult> foreseen_timeout(const Case& program, const DeviceOptions& options) {
  // Within a short budget the RTL may as well show, in a log or a waveform, how far it gets.
  constexpr uint64_t kShortBudget = 1 << 26;
  if (options.backend != "rtl" || options.cycle_budget <= kShortBudget) return std::nullopt;

  Device model = open_device({.design = options.design,
                              .simulation = {.values = Values::None, .check_hazards = false},
                              .cycle_budget = options.cycle_budget});
  ReplayResult result = replay(program, model, {.compare = false});
  const bool is_late = result.faulted_run && result.diagnostics.back().kind == FaultKind::Timeout;
  return is_late ? std::optional(std::move(result)) : std::nullopt;
}

}  // namespace vtakit::cli
