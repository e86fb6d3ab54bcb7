#include "tuning/search.hpp"

#include <chrono>

#include "refuse.hpp"
#include "tuning/cache.hpp"
#include "tuning/correction.hpp"
#include "tuning/schedules.hpp"
#include "vtakit/harness/simulated_platform.hpp"
#include "vtakit/sim/estimate.hpp"

namespace vtakit::ops {
namespace {

// For people. Channels count in blocks, and rows in batches.
std::string describe(const Contraction& p) {
  std::string text = fmt::format("{} {} x {} x {}", name(p.input.type), p.rows, p.depth, p.columns);
  if (p.groups > 1) text += fmt::format(" in {} groups", p.groups);
  for (const Axis& axis : p.axes) {
    if (axis.inputs * axis.taps * axis.outputs == 1) continue;
    text += fmt::format(", {} to {} by {} taps", axis.inputs, axis.outputs, axis.taps);
  }
  return text;
}

// Everything that decides which schedule is best. Stored entries rest on this text.
std::string identify(const Contraction& p, const Hardware& hardware, const Tuning& tuning) {
  const Design& design = hardware.design;
  Shape numbers{design.bus_bits,
                (tuning.device != nullptr ? tuning.device->design() : design).memory_latency,
                p.output.planes(),
                p.epilogue.registers(),
                int64_t(p.epilogue.instructions()),
                int64_t(2 * p.epilogue.cycles(design))};
  for (const ConfigKey& key : kConfigKeys) numbers.push_back(design.config.*key.value);
  for (const Axis& axis : p.axes) {
    numbers.insert(numbers.end(),
                   {axis.output_step, axis.tap_step, axis.offset, axis.input_step, axis.phases});
  }
  std::vector<Stored> tensors{p.input, p.weights, p.output};
  tensors.insert(tensors.end(), p.words.begin(), p.words.end());
  for (const Stored& tensor : tensors) {
    numbers.insert(numbers.end(), tensor.grid.stride.begin(),
                   tensor.grid.stride.begin() + kDepth + 1);
  }
  return fmt::format("{} on {} {} {}", describe(p), name(hardware.target), name(design.core),
                     to_string(numbers));
}

// The back end and those of its options that change its timing, where the problem lacks them.
std::string backend_of(const Device* device, const Design& assumed) {
  if (device == nullptr) return std::string(kModel);
  const Design& design = device->design();
  const auto* simulation = dynamic_cast<const SimulatedPlatform*>(&device->platform());
  std::string text = simulation != nullptr ? simulation->timing_name()
                                           : fmt::format("board at {} MHz", design.clock_mhz);
  if (design.core != assumed.core || design.bus_bits != assumed.bus_bits) {
    text += fmt::format(", {} core, {}-bit bus", name(design.core), design.bus_bits);
  }
  return text;
}

// The best that the cache knows for `device`, unless measuring now, as `tuning` asks, could do
// better. A device with no winner of its own takes another's.
std::optional<Choice> recall(const Contraction& contraction, const Hardware& hardware,
                             const Tuning& tuning, const Device* device) {
  if (tuning.cache.empty()) return std::nullopt;
  const std::string problem = identify(contraction, hardware, tuning);
  const std::string measures_on = backend_of(tuning.device, hardware.design);
  const std::string runs_on = backend_of(device, hardware.design);
  std::vector<std::string> backends{runs_on};
  const bool measures_there = tuning.device != nullptr && tuning.trials != 0;
  if (runs_on != kModel && !measures_there) {
    backends.emplace_back(kUnknownDevice);
    backends.emplace_back(kModel);
  }

  for (const std::string& backend : backends) {
    const std::optional<Winner> known = find_winner(tuning.cache, {problem, backend});
    if (!known) continue;
    Choice choice{.problem = describe(contraction),
                  .schedule = known->schedule,
                  .cycles = known->cycles,
                  .trials = known->trials};
    // A stored schedule is only believed if it is one of ours.
    for_each_schedule(contraction, hardware, [&](const Schedule& schedule, const Tiling& tiling) {
      ++choice.candidates;
      if (schedule != known->schedule) return;
      choice.cached = true;
      if (known->trials == 0) {
        choice.cycles = uint64_t(Predictor(contraction, hardware.design)(schedule, tiling).cycles);
      }
    });
    const bool could_improve =
        backend == measures_on && known->trials < std::min(tuning.trials, choice.candidates);
    if (choice.cached && !could_improve) return choice;
  }
  return std::nullopt;
}

// Writing a program takes time and memory in proportion to it, so an absurd one is never begun.
void require_bearable(const Contraction& contraction, const Design& design,
                      const Schedule& schedule, const Device* device) {
  constexpr int kLogMostCycles = 38;        // 46 minutes at 100 MHz.
  constexpr int kLogMostRtlCycles = 33;     // Over an hour in Verilator.
  constexpr int kLogMostInstructions = 26;  // A quarter of the device's address space.
  const auto require = [&](double count, std::string_view unit, int log_most) {
    if (count <= std::exp2(log_most)) return;
    refuse("{} would take about {:.1e} {}, and the limit for one operator is 2^{} ({:.1e})",
           describe(contraction), count, unit, log_most, std::exp2(log_most));
  };
  const Forecast forecast = Predictor(contraction, design)(schedule, {contraction, schedule});
  require(forecast.cycles, "cycles", kLogMostCycles);
  require(forecast.instructions, "instructions", kLogMostInstructions);
  if (backend_of(device, design).starts_with("rtl")) {
    require(forecast.cycles, "cycles of the RTL", kLogMostRtlCycles);
  }
}

// The best `count` schedules as predicted, best first.
std::vector<Ranked> rank(const Contraction& contraction, const Hardware& hardware,
                         const std::optional<Correction>& correction, size_t count,
                         size_t& candidates) {
  Predictor predict(contraction, hardware.design);
  FeatureFinder features_of(contraction, hardware.design);
  std::vector<Ranked> best;  // A heap, with the worst on top.
  for_each_schedule(contraction, hardware, [&](const Schedule& schedule, const Tiling& tiling) {
    ++candidates;
    const double limit = best.size() == count ? best.front().cycles : INFINITY;
    const double cycles = correction ? correction->cycles(features_of(schedule, tiling))
                                     : predict(schedule, tiling, limit).cycles;
    if (cycles > limit) return;
    best.push_back({schedule, cycles});
    std::ranges::push_heap(best, {}, &Ranked::cycles);
    if (best.size() <= count) return;
    std::ranges::pop_heap(best, {}, &Ranked::cycles);
    best.pop_back();
  });
  std::ranges::sort_heap(best, {}, &Ranked::cycles);
  return best;
}

}  // namespace

std::string to_string(const Schedule& s) {
  const auto three = [](const auto& extents) {
    return to_string(Shape(extents.begin(), extents.end()));
  };
  return fmt::format(
      "groups {}, rows {}, columns {}, depth {}, outputs {}, taps {}; columns {}; slots: input {}, "
      "weight {}, sum {}",
      s.groups, s.rows, s.columns, s.depth, three(s.outputs), three(s.taps),
      s.columns_outside ? "outside" : "inside", s.input_slots, s.weight_slots, s.sum_slots);
}

Stopwatch::Stopwatch(Contraction contraction, const Hardware& hardware, Device* device)
    : contraction_(std::move(contraction)), hardware_(hardware), device_(device) {
  const Config& config = hardware.config();
  if (device != nullptr && device->config() != config) {
    refuse("the device to tune on has another configuration");
  }
  // Even on the cycle model the tensors must lie apart, or they would seem to depend on each other.
  int64_t imaginary_bytes = 0;
  const auto allocate = [&](int64_t bytes) -> int64_t {
    if (device != nullptr) return buffers_.emplace_back(device->allocate(size_t(bytes))).address();
    imaginary_bytes += aligned(bytes, config);
    if (imaginary_bytes > UINT32_MAX) refuse("the tensors do not fit the device's 4 GiB");
    return imaginary_bytes - aligned(bytes, config);
  };
  for (Stored* tensor : contraction_.tensors()) {
    tensor->grid.base = allocate(tensor->bytes(config)) / config.element_bytes(tensor->memory);
  }
  constexpr int64_t kMostConstants = 4;
  const size_t channels =
      contraction_.requantisation ? contraction_.requantisation->channels.size() : 0;
  const auto records = int64_t(channels + config.depth(Memory::Param));
  constants_address_ = uint32_t(allocate(kMostConstants * config.largest_element_bytes() +
                                         records * config.element_bytes(Memory::Param)));
}

uint64_t Stopwatch::cycles(const Schedule& schedule) const {
  ConstantTable constants(hardware_.config(), constants_address_);
  Emitter emitter(hardware_, constants);
  emit(emitter, contraction_, schedule);
  const Program program = emitter.finish();
  if (device_ == nullptr) return sim::estimate(hardware_.design, program).cycles();

  // Upstream's hardware has no counters, so there the host's clock serves, at its best of three.
  const LoadedProgram loaded = device_->load(program);
  std::chrono::duration<double, std::micro> best = std::chrono::hours(1);
  for (int i = 0; i < 3; ++i) {
    const auto start = std::chrono::steady_clock::now();
    if (const uint64_t counted = device_->run(loaded).counters.cycles(); counted != 0) {
      return counted;
    }
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return uint64_t(best.count() * hardware_.design.clock_mhz);
}

Choice choose(const Contraction& contraction, const Hardware& hardware, const Tuning& tuning,
              const Device* runner) {
  // First, so that a bad file is an error whatever the cache holds.
  std::optional<Correction> correction;
  if (!tuning.predictor.empty()) correction = Correction::load(tuning.predictor, hardware.design);
  const Device* device = tuning.device != nullptr ? tuning.device : runner;
  if (const auto known = recall(contraction, hardware, tuning, device)) {
    require_bearable(contraction, hardware.design, known->schedule, device);
    return *known;
  }

  Choice choice{describe(contraction)};
  const auto ranked = rank(contraction, hardware, correction, std::max<size_t>(tuning.trials, 1),
                           choice.candidates);
  choice.schedule = ranked[0].schedule;
  choice.cycles = uint64_t(ranked[0].cycles);
  require_bearable(contraction, hardware.design, choice.schedule, device);
  if (tuning.trials == 0) return choice;

  const Stopwatch stopwatch(contraction, hardware, tuning.device);
  for (const Ranked& candidate : ranked) {
    const uint64_t cycles = stopwatch.cycles(candidate.schedule);
    if (choice.trials++ == 0 || cycles < choice.cycles) {
      choice.schedule = candidate.schedule;
      choice.cycles = cycles;
    }
    if (tuning.progress) tuning.progress("measuring", choice.trials, ranked.size());
  }
  if (!tuning.cache.empty()) {
    keep_winner(
        tuning.cache,
        {identify(contraction, hardware, tuning), backend_of(tuning.device, hardware.design)},
        {choice.schedule, choice.cycles, choice.trials});
  }
  return choice;
}

}  // namespace vtakit::ops
