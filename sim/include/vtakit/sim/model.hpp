#pragma once

#include "vtakit/harness/simulated_platform.hpp"
#include "vtakit/sim/accelerator.hpp"

namespace vtakit::sim {

/// The model as a Platform. Models share nothing, so each thread can have its own.
class Model final : public SimulatedPlatform {
 public:
  explicit Model(const Design& design = {}, const SimulationOptions& options = {})
      : SimulatedPlatform(design, options), accelerator_(design, dram(), options) {}

  uint32_t read_register(uint32_t offset) override { return accelerator_.read_register(offset); }
  void write_register(uint32_t offset, uint32_t value) override {
    accelerator_.write_register(offset, value);
  }
  uint64_t advance(uint64_t cycles) override { return accelerator_.advance(cycles); }
  std::vector<Diagnostic> take_diagnostics(Awaited awaited) override {
    return machine().take_diagnostics(awaited);
  }

  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    SimulatedPlatform::flush(region, offset, bytes);
    machine().host_wrote(uint64_t{region.address} + offset, bytes);
  }

  void observe(Observer observer) override { machine().observe(std::move(observer)); }
  std::vector<int32_t> peek(Memory buffer, uint32_t index) const override {
    return accelerator_.machine().peek(buffer, index);
  }

  Machine& machine() { return accelerator_.machine(); }

 private:
  Accelerator accelerator_;
};

}  // namespace vtakit::sim
