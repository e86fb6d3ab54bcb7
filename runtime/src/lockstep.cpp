#include "vtakit/runtime/lockstep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "vtakit/cases/spans.hpp"
#include "vtakit/isa/disassemble.hpp"
#include "vtakit/isa/footprint.hpp"
#include "vtakit/sim/model.hpp"

namespace vtakit {
namespace {

using Timetable = std::array<std::deque<Retirement>, kModules.size()>;

// What one instruction wrote in the model.
struct Effects {
  Memory buffer = Memory::Acc;
  std::vector<uint32_t> places;  // As Difference::index.
  std::vector<int32_t> values;
};

DeviceOptions for_model(DeviceOptions options) {
  options.backend = "sim";
  options.simulation.stall_seed.reset();
  options.simulation.power_up_seed.reset();
  options.simulation.wave_file.clear();
  return options;
}

// The model runs in its own order, never in the RTL's, so that a core which starts an instruction
// too early shows a wrong value. It goes only as far ahead as it must, to bound the effects held.
// Throws Difference.
class Lockstep {
 public:
  Lockstep(const Case& recorded, const DeviceOptions& options, SimulatedPlatform& rtl)
      : recorded_(recorded),
        codec_(recorded.config),
        rtl_(rtl),
        device_(open_device(for_model(options))),
        model_(dynamic_cast<sim::Model&>(device_.platform())),
        memory_(device_) {
    for (const Memory buffer : kBuffers) {
      written_[place_of(buffer)].resize(recorded.config.depth(buffer));
    }
  }

  void launch(size_t run) {
    run_ = run;
    memory_.write(current());
    for (const Blob& blob : current().write) pages_.add_pages(blob.address(), blob.end());
    device_.set_bases(current().base);
    device_.launch(current().instructions);
    model_.machine().set_bases(current().base);
  }

  void retire(const Retirement& retired) {
    std::deque<Effects>& ahead = ahead_[size_t(retired.module)];
    while (ahead.empty()) {
      if (step()) continue;
      throw Error(fmt::format("run {}: the RTL retired instruction {}, which has no token yet",
                              retired.launch, retired.index));
    }
    const Effects& effects = ahead.front();
    std::span<const int32_t> expected = effects.values;
    for (const uint32_t place : effects.places) {
      const std::vector<int32_t> actual = element(rtl_, effects.buffer, place);
      compare(effects.buffer, place, expected.first(actual.size()), actual, &retired);
      expected = expected.subspan(actual.size());
    }
    ahead.pop_front();
  }

  void end_run() {
    while (step()) {
    }
    current().wait ? void(device_.wait()) : device_.drain();
    if (run_ + 1 == recorded_.runs.size()) look_for_stray_writes();
  }

 private:
  const Case::Run& current() const { return recorded_.runs[run_]; }

  std::vector<int32_t> element(SimulatedPlatform& platform, Memory buffer, uint32_t place) const {
    if (buffer != Memory::Out) return platform.peek(buffer, place);
    std::vector<int8_t> bytes(codec_.config().lanes());
    platform.dram().read(place, std::as_writable_bytes(std::span(bytes)));
    return {bytes.begin(), bytes.end()};
  }

  void compare(Memory buffer, uint32_t place, std::span<const int32_t> model,
               std::span<const int32_t> rtl, const Retirement* writer = nullptr) const {
    const auto [in_model, in_rtl] = std::ranges::mismatch(model, rtl);
    if (in_model == model.end()) return;
    throw Difference{writer != nullptr ? writer->launch : run_,
                     writer != nullptr ? std::optional(writer->index) : std::nullopt,
                     writer != nullptr ? disassemble(codec_, writer->bits) : "",
                     buffer,
                     place,
                     uint32_t(in_model - model.begin()),
                     *in_model,
                     *in_rtl};
  }

  bool step() {
    const std::optional<sim::Placed> ran = model_.machine().step();
    if (!ran) return false;
    Effects& effects = ahead_[size_t(module_of(ran->bits))].emplace_back(std::visit(
        [&](const auto& op) { return places_of(op); }, codec_.decode(ran->bits).operation));
    for (const uint32_t place : effects.places) {
      const std::vector<int32_t> values = element(model_, effects.buffer, place);
      effects.values.insert(effects.values.end(), values.begin(), values.end());
      if (effects.buffer != Memory::Out) written_[place_of(effects.buffer)][place] = true;
    }
    return true;
  }

  static Effects places_of(const Finish& /*finish*/) { return {}; }

  static Effects places_of(const Load& load) {
    Effects effects{buffer_of(load.memory)};
    for (uint32_t i = 0; i < load.sram_count(); ++i) effects.places.push_back(load.sram_base + i);
    return effects;
  }

  Effects places_of(const Store& store) const {
    Effects effects{Memory::Out};
    const uint32_t bytes = codec_.config().element_bytes(Memory::Out);
    const DramRows rows = dram_rows(store, bytes, current().base.out);
    for (uint64_t y = 0; y < store.y_size; ++y) {
      for (uint64_t x = 0; x < store.x_size; ++x) {
        effects.places.push_back(uint32_t(rows.address + y * rows.stride + x * bytes));
      }
    }
    return effects;
  }

  Effects places_of(const LoopNest& nest) const {
    if (nest.steps() == 0) return {};
    std::vector<MicroOp> uops;
    for (uint32_t i = nest.uop_begin; i < nest.uop_end; ++i) {
      uops.push_back(codec_.decode(uint32_t(model_.peek(Memory::Uop, i)[0])));
    }
    std::vector<Range> ranges;
    footprint(nest, uops, Operand::Dst, ranges);
    Effects effects{Memory::Acc};
    for (const Range range : ranges) {
      for (uint32_t i = range.first; i < range.end(); ++i) effects.places.push_back(i);
    }
    return effects;
  }

  void look_for_stray_writes() {
    const auto compare_at = [&](Memory buffer, uint32_t place) {
      compare(buffer, place, element(model_, buffer, place), element(rtl_, buffer, place));
    };
    for (const Memory buffer : kBuffers) {
      const std::vector<bool>& written = written_[place_of(buffer)];
      for (uint32_t i = 0; i < written.size(); ++i) {
        if (written[i]) compare_at(buffer, i);
      }
    }
    std::array<std::byte, kPageBytes> model{};
    std::array<std::byte, kPageBytes> rtl{};
    for (const auto& [end, begin] : pages_.by_end()) {
      for (uint64_t page = begin; page < end; page += kPageBytes) {
        model_.dram().read(page, model);
        rtl_.dram().read(page, rtl);
        if (model == rtl) continue;
        const auto offset = uint32_t(std::ranges::mismatch(model, rtl).in1 - model.begin());
        compare_at(Memory::Out, (uint32_t(page) + offset) & -codec_.config().lanes());
      }
    }
  }

  const Case& recorded_;
  Codec codec_;
  SimulatedPlatform& rtl_;
  Device device_;
  sim::Model& model_;
  CaseMemory memory_;
  size_t run_ = 0;
  std::array<std::deque<Effects>, kModules.size()> ahead_;  // Not yet retired by the RTL.
  std::array<std::vector<bool>, kBuffers.size()> written_;
  Spans pages_;
};

// Takes the model's retirement that goes with the RTL's.
Retirement take(Timetable& timetable, const Retirement& retired) {
  std::deque<Retirement>& queue = timetable[size_t(retired.module)];
  if (queue.empty() || queue.front().launch != retired.launch ||
      queue.front().index != retired.index || queue.front().bits != retired.bits) {
    throw Error(fmt::format("run {}: the RTL's {} module retired instruction {} out of turn",
                            retired.launch, name(retired.module), retired.index));
  }
  const Retirement expected = queue.front();
  queue.pop_front();
  return expected;
}

void require_empty(const Timetable& timetable) {
  for (const std::deque<Retirement>& left : timetable) {
    if (left.empty()) continue;
    throw Error(fmt::format("run {}: the RTL never retired instruction {}", left.front().launch,
                            left.front().index));
  }
}

}  // namespace

std::string to_string(const Difference& difference) {
  const std::string values =
      fmt::format("{}[{}] model={} rtl={}",
                  difference.buffer == Memory::Out
                      ? fmt::format("dram[{:#x}]", difference.index)
                      : fmt::format("{}[{}]", name(difference.buffer), difference.index),
                  difference.lane, difference.model, difference.rtl);
  if (!difference.instruction) return fmt::format("a stray write, seen at the end: {}", values);
  return fmt::format("run {}, instruction {}: {}\n   {}", difference.run, *difference.instruction,
                     values, difference.disassembly);
}

std::string to_string(const Drift& drift) {
  return fmt::format("run {}, instruction {} ({}): cycles {}..{} in the model, {}..{} in the RTL",
                     drift.rtl.launch, drift.rtl.index, name(drift.rtl.module), drift.model.start,
                     drift.model.end, drift.rtl.start, drift.rtl.end);
}

Verification verify(const Case& recorded, DeviceOptions options) {
  options.backend = "rtl";
  options.design.config = recorded.config;
  Device rtl = open_device(options);

  // A faulty program has no one right result, so the model first runs it alone.
  Verification result;
  Timetable timetable;
  Device model = open_device(for_model(options));
  simulation_of(model).observe(
      [&](const Retirement& retired) { timetable[size_t(retired.module)].push_back(retired); });
  result.model = replay(recorded, model);
  if (result.model.faulted_run) return result;

  Lockstep lockstep(recorded, options, simulation_of(rtl));
  simulation_of(rtl).observe([&](const Retirement& retired) {
    const Retirement expected = take(timetable, retired);
    const bool on_time = expected.start == retired.start && expected.end == retired.end;
    if (!on_time && !result.drift && !options.simulation.stall_seed) {
      result.drift = {expected, retired};
    }
    lockstep.retire(retired);
    ++result.instructions;
  });
  try {
    result.rtl = replay(
        recorded, rtl,
        {.after_launch = [&](size_t run) { lockstep.launch(run); },
         .after_run = [&](size_t, const Case::Run&, const CaseMemory&) { lockstep.end_run(); }});
    if (result.rtl.ok()) require_empty(timetable);
  } catch (const Difference& difference) {
    result.difference = difference;
  } catch (const Error& error) {
    result.breach = error.what();
  }
  return result;
}

}  // namespace vtakit
