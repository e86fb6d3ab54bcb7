#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/driver/platform.hpp"
#include "vtakit/driver/simulated_memory.hpp"
#include "vtakit/isa/fields.hpp"
#include "vtakit/isa/instruction.hpp"

namespace vtakit {

/// How the model computes values.
enum class Values : uint8_t {
  Simd,
  Scalar,  ///< The plain reference.
  None,    ///< Cycles and checks alone; stores leave DRAM as it is.
};
inline constexpr std::array<std::string_view, 3> kValuesNames{"simd", "scalar", "none"};

struct SimulationOptions {
  /// When false, the device sees only what was flushed and the host only what was invalidated,
  /// and a program that depends on more has a fault.
  bool coherent = true;

  // The model.
  Values values = Values::Simd;
  bool check_hazards = true;       ///< Look for races and uninitialised reads.
  std::vector<FaultKind> allowed;  ///< Race or Uninitialised, to make them warnings.
  Target target = Target::Vtakit;  ///< Also refuse what this hardware would get wrong.

  // The RTL.
  std::optional<uint64_t> stall_seed;     ///< Stall every AXI channel at random.
  std::string wave_file;                  ///< Write an FST waveform, when the device ends.
  std::optional<uint64_t> power_up_seed;  ///< Start every register and memory at random values.

  /// For the model's Values::Simd: one of sim::simd_targets(), in place of the best.
  std::string instruction_set;
};

/// An instruction that has run. Times are readings of the cycle counter.
struct Retirement {
  uint32_t launch = 0;  ///< Counted from 0 since the last reset.
  uint32_t index = 0;   ///< Within the launch.
  Module module = Module::Load;
  RawInstruction bits;
  uint64_t start = 0;  ///< It took its tokens.
  uint64_t end = 0;    ///< It gave its tokens.
};

/// What the model and the RTL have in common: simulated memory, and a view inside.
class SimulatedPlatform : public Platform {
 public:
  using Observer = std::function<void(const Retirement&)>;

  /// Calls `observer` for each instruction of later launches, in order within each module.
  virtual void observe(Observer observer) = 0;
  /// The values of one element of an on-chip buffer, in DRAM's order. A micro-op is one value.
  virtual std::vector<int32_t> peek(Memory buffer, uint32_t index) const = 0;
  /// Ends the waveform and writes it now, so that a failure can throw Error.
  virtual void close_wave() {}
  /// The back end, and those of its options that change its timing.
  virtual std::string timing_name() const { return "sim"; }
  /// Memory as the device sees it.
  Dram& dram() { return memory_; }

  Design design() const final { return design_; }
  Target target() const final { return target_; }
  DmaRegion allocate(size_t bytes) final { return memory_.allocate(bytes); }
  std::optional<DmaRegion> allocate_at(uint32_t address, size_t bytes) final {
    return memory_.allocate_at(address, bytes);
  }
  void release(const DmaRegion& region) noexcept final { memory_.release(region); }
  void flush(const DmaRegion& region, size_t offset, size_t bytes) override {
    memory_.flush(region, offset, bytes);
  }
  void invalidate(const DmaRegion& region, size_t offset, size_t bytes) final {
    memory_.invalidate(region, offset, bytes);
  }
  std::optional<Diagnostic> check_flushed() final;
  std::optional<Diagnostic> check_readable(uint32_t address, size_t bytes) final;

 protected:
  SimulatedPlatform(const Design& design, const SimulationOptions& options)
      : design_(design), target_(options.target), memory_(options.coherent) {
    design.validate();
  }

 private:
  Design design_;
  Target target_;
  SimulatedMemory memory_;
};

class Device;

/// The view inside a device on the model or the RTL. Throws Error on a board.
SimulatedPlatform& simulation_of(const Device& device);

}  // namespace vtakit
