#pragma once

#include <optional>
#include <string>

#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit {

/// A value on which the model and the RTL disagree.
struct Difference {
  size_t run = 0;
  /// What wrote it. Nothing if the RTL changed a place that it should have left alone.
  std::optional<uint32_t> instruction;
  std::string disassembly;
  Memory buffer = Memory::Acc;  ///< Out stands for DRAM.
  uint32_t index = 0;           ///< Of the element; in DRAM, its address.
  uint32_t lane = 0;
  int32_t model = 0;
  int32_t rtl = 0;
};
std::string to_string(const Difference& difference);

/// An instruction that takes or gives its tokens in another cycle than the model says.
struct Drift {
  Retirement model;
  Retirement rtl;
};
std::string to_string(const Drift& drift);

struct Verification {
  ReplayResult model;  ///< If the model finds a fault, the RTL does not run.
  ReplayResult rtl;    ///< Empty after a difference or a breach.
  std::optional<Difference> difference;
  std::string breach;          ///< The RTL broke a rule of AXI, or retired the wrong instruction.
  std::optional<Drift> drift;  ///< The first. Never set with stalls, and no failure.
  uint64_t instructions = 0;   ///< Found equal.

  bool ok() const { return model.ok() && rtl.ok() && !difference && breach.empty(); }
};

/// Replays a case on the model and the RTL together, and compares what each instruction wrote as
/// the RTL retires it, up to the first difference. The back end and the configuration in `options`
/// are ignored. Throws Error if this build has no such RTL.
Verification verify(const Case& recorded, DeviceOptions options = {});

}  // namespace vtakit
