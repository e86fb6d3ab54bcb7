#include "vtakit/hw/rtl.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <exception>
#include <utility>

#include "reference_memory.hpp"
#include "variant.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/registers.hpp"

namespace vtakit::hw {
namespace {

class RtlPlatform final : public SimulatedPlatform {
 public:
  RtlPlatform(const Variant& variant, const Design& design, const SimulationOptions& options)
      : SimulatedPlatform(design, options),
        circuit_(variant.make(options)),
        bus_(dram(), design, options.stall_seed),
        stall_seed_(options.stall_seed) {
    constexpr int kResetCycles = 8;
    for (int cycle = 0; cycle < kResetCycles; ++cycle) {
      pins_.in_reset = cycle < kResetCycles - 1;
      circuit_->clock(pins_);
    }
  }

  // The core and its memory keep going during a register access, as they would on a board. The
  // cycle counter counts only while the core runs, so the host's pace does not show in it.
  uint32_t read_register(uint32_t offset) override {
    pins_.control.address = offset % reg::kWindowBytes;
    pins_.control.read = true;
    tick();  // The port is idle between accesses, so it takes the address at once.
    pins_.control.read = false;
    await(pins_.control.rvalid);
    const uint32_t value = pins_.control.rdata;
    tick();
    rethrow();
    return value;
  }

  void write_register(uint32_t offset, uint32_t value) override {
    pins_.control.address = offset % reg::kWindowBytes;
    pins_.control.wdata = value;
    pins_.control.write = true;
    await(pins_.control.awready);
    tick();
    pins_.control.write = false;
    if (offset == reg::kFetchControl && (value & reg::kStart) != 0) ++launches_;
    if (offset == reg::kReset && (value & 1) != 0) resetting_ = true;
    await(pins_.control.bvalid);
    tick();
    rethrow();
  }

  uint64_t advance(uint64_t cycles) override {
    uint64_t spent = 0;
    for (; spent < cycles && pins_.trace.running; ++spent) {
      tick();
      rethrow();
    }
    return spent;
  }

  void observe(Observer observer) override { observer_ = std::move(observer); }

  void close_wave() override { circuit_->close_wave(); }

  std::string timing_name() const override {
    return stall_seed_ ? fmt::format("rtl with stalls {}", *stall_seed_) : "rtl";
  }

  std::vector<int32_t> peek(Memory buffer, uint32_t index) const override {
    const Config config = design().config;
    if (index >= config.depth(buffer)) {
      throw Error(fmt::format("the {} buffer has no element {}", name(buffer), index));
    }
    const uint32_t ways = design().issue_width();
    switch (buffer_of(buffer)) {
      case Memory::Uop: return values<int32_t>("i_compute.i_uop_buffer", index);
      case Memory::Inp: return values<int8_t>("i_load.gen_inp[0].i_inp_buffer", index);
      case Memory::Param: return record(index);
      case Memory::Wgt: {
        std::vector<int32_t> element;
        for (uint32_t slice = 0; slice < ways; ++slice) {
          const auto part =
              values<int8_t>(fmt::format("i_load.gen_port[{}].i_wgt_buffer", slice), index);
          element.insert(element.end(), part.begin(), part.end());
        }
        return element;
      }
      default:
        return values<int32_t>(
            fmt::format("i_compute.i_datapath.gen_bank[{}].i_bank.i_acc_buffer", index % ways),
            index / ways);
    }
  }

 private:
  // The requantiser spreads the parameter buffer over its lanes.
  std::vector<int32_t> record(uint32_t index) const {
    const Config config = design().config;
    const std::string unit = "i_store.i_requantiser.";
    if (index >= config.settings_index()) {
      return values<int32_t>(unit + "i_settings", index - config.settings_index());
    }
    if (index >= config.table_index()) {
      return values<int32_t>(unit + "gen_lane[0].i_table.i_table", index - config.table_index());
    }
    const uint32_t banks = std::min(config.block(), design().bus_bits / 8);
    return values<int32_t>(fmt::format("{}gen_bank[{}].i_channels", unit, index % banks),
                           index / banks);
  }

  template <class Value>
  std::vector<int32_t> values(const std::string& ram, uint32_t index) const {
    const std::span<const std::byte> bytes = circuit_->ram_word(ram, index);
    std::vector<Value> narrow(bytes.size() / sizeof(Value));
    std::memcpy(narrow.data(), bytes.data(), bytes.size());
    return {narrow.begin(), narrow.end()};
  }

  void tick() {
    follow_trace();
    bus_.serve(pins_);
    circuit_->clock(pins_);
    if (!retired_.empty()) notify();
  }

  void await(const bool& answer) {
    constexpr int kPatience = 1000;
    for (int cycle = 0; cycle <= kPatience; ++cycle) {
      if (answer) return;
      tick();
    }
    throw Error("the core does not answer a register access");
  }

  void follow_trace() {
    const Pins::Trace& trace = pins_.trace;
    if (resetting_) {
      if (trace.running) return;
      resetting_ = false;
      queued_ = {};
      launches_ = 0;
      cycle_ = 0;
    }
    if ((trace.dispatch | trace.start | trace.retire) != 0) {
      for (const Module module : kModules) follow_module(module);
    }
    cycle_ += trace.running ? 1 : 0;
  }

  void follow_module(Module module) {
    const Pins::Trace& trace = pins_.trace;
    const auto is_set = [&](uint8_t bits) { return (bits >> size_t(module) & 1) != 0; };
    std::deque<Retirement>& queue = queued_[size_t(module)];
    if (is_set(trace.dispatch)) {
      queue.push_back({.launch = launches_ - 1, .module = module, .bits = trace.instruction});
    }
    if (is_set(trace.start)) queue.front().start = cycle_;
    if (!is_set(trace.retire)) return;
    queue.front().index = trace.index[size_t(module)];
    queue.front().end = cycle_ + 1;
    if (observer_) retired_.push_back(queue.front());
    queue.pop_front();
  }

  // What the observer throws is kept until no register access is half done.
  void notify() {
    try {
      for (const Retirement& retirement : std::exchange(retired_, {})) {
        if (!thrown_) observer_(retirement);
      }
    } catch (...) {
      thrown_ = std::current_exception();
    }
  }

  void rethrow() {
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

  std::unique_ptr<Circuit> circuit_;
  ReferenceMemory bus_;
  std::optional<uint64_t> stall_seed_;
  Pins pins_;

  Observer observer_;
  std::array<std::deque<Retirement>, kModules.size()> queued_;
  std::vector<Retirement> retired_;
  std::exception_ptr thrown_;
  uint64_t cycle_ = 0;
  uint32_t launches_ = 0;
  bool resetting_ = false;
};

}  // namespace

std::unique_ptr<SimulatedPlatform> make_rtl(const Design& design,
                                            const SimulationOptions& options) {
  design.validate();
  if (!options.wave_file.empty()) require_writable(options.wave_file);
  for (const Variant& variant : variants()) {
    const Design& built = variant.design;
    if (built.config == design.config && built.core == design.core &&
        built.bus_bits == design.bus_bits) {
      return std::make_unique<RtlPlatform>(variant, design, options);
    }
  }
  throw Error(fmt::format(
      "this build has no RTL for the {0} core with a {1}-bit bus in this configuration; add it "
      "with -DVTAKIT_RTL_VARIANTS={0}:{1}{2}",
      name(design.core), design.bus_bits, design.config == Config{} ? "" : ":vta_config.json"));
}

std::vector<Design> rtl_designs() {
  std::vector<Design> designs;
  for (const Variant& variant : variants()) designs.push_back(variant.design);
  return designs;
}

}  // namespace vtakit::hw
