#include "search.hpp"

#include <chrono>

#include "cache.hpp"
#include "network.hpp"
#include "refuse.hpp"
#include "schedules.hpp"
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

// Everything that decides which schedule is best.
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

struct Ranked {
  Schedule schedule;
  double cycles;
};

// The best `count` schedules as predicted, best first.
std::vector<Ranked> rank(const Contraction& contraction, const Hardware& hardware,
                         const Tuning& tuning, size_t count, size_t& candidates) {
  std::optional<Network> network;
  if (!tuning.predictor.empty()) network = Network::load(tuning.predictor, hardware.design);
  Predictor predict(contraction, hardware.design);
  std::vector<Ranked> best;  // A heap, with the worst on top.
  for_each_schedule(contraction, hardware, [&](const Schedule& schedule, const Tiling& tiling) {
    ++candidates;
    const double limit = best.size() == count && !network ? best.front().cycles : INFINITY;
    const Forecast forecast = predict(schedule, tiling, limit);
    if (forecast.cycles > limit) return;
    best.push_back({schedule, network ? network->cycles(schedule, forecast) : forecast.cycles});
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
  if (device == nullptr) return;
  if (device->config() != hardware.config()) {
    refuse("the device to tune on has another configuration");
  }
  const auto relocate = [&](Stored& tensor) {
    const Buffer& buffer =
        buffers_.emplace_back(device->allocate(size_t(tensor.bytes(hardware.config()))));
    tensor.grid.base = buffer.address() / hardware.config().element_bytes(tensor.memory);
  };
  for (Stored* tensor : {&contraction_.input, &contraction_.weights, &contraction_.output}) {
    relocate(*tensor);
  }
  std::ranges::for_each(contraction_.constants, relocate);
  std::ranges::for_each(contraction_.words, relocate);
}

uint64_t Stopwatch::cycles(const Schedule& schedule) const {
  Emitter emitter(hardware_);
  emit(emitter, hardware_, contraction_, schedule);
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

Choice choose(const Contraction& contraction, const Hardware& hardware, const Tuning& tuning) {
  Choice choice{describe(contraction)};
  const std::string key = tuning.cache.empty() ? "" : identify(contraction, hardware, tuning);
  if (const auto known = tuning.cache.empty() ? std::nullopt : find_winner(tuning.cache, key)) {
    // A stored schedule is only believed if it is one of ours.
    for_each_schedule(contraction, hardware, [&](const Schedule& schedule, const Tiling&) {
      ++choice.candidates;
      if (schedule == known->schedule) choice.cached = true;
    });
    const bool thorough = known->trials >= std::min(tuning.trials, choice.candidates);
    const bool wants_device = tuning.device != nullptr && tuning.trials != 0;
    if (choice.cached && (known->on_device == wants_device ? thorough : known->on_device)) {
      return {choice.problem,    known->schedule, known->cycles,
              choice.candidates, known->trials,   true};
    }
    choice = {choice.problem};
  }

  const auto ranked =
      rank(contraction, hardware, tuning, std::max<size_t>(tuning.trials, 1), choice.candidates);
  choice.schedule = ranked[0].schedule;
  choice.cycles = uint64_t(ranked[0].cycles);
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
    keep_winner(tuning.cache, key,
                {choice.schedule, choice.cycles, choice.trials, tuning.device != nullptr});
  }
  return choice;
}

}  // namespace vtakit::ops
