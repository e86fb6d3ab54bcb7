#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "vtakit/isa/design.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/case.hpp"

namespace vtakit::fuzz {

/// How one program is run.
struct Trial {
  Design design;
  bool with_rtl = true;
  uint64_t seed = 0;  ///< Of the RTL's stalls, and of its registers and memories at power-up.
  /// Demand equal cycles and counters. Otherwise cycles may be off by 1%, and up to 10,000 cycles
  /// by 3% or 30.
  bool exact = false;
  /// Opens the core that runs a faulty program. A test can put a broken one in its place.
  Device (*open_rtl)(const DeviceOptions&) = open_device;
};

/// The comparison that failed.
enum class Stage : uint8_t { None, Checker, Simd, Rtl, StalledRtl, Timing, Ending };
inline constexpr std::array<std::string_view, 7> kStageNames{
    "none", "checker", "simd", "rtl", "stalled-rtl", "timing", "ending"};
constexpr std::string_view name(Stage stage) { return kStageNames.at(size_t(stage)); }

struct Judgement {
  Stage failed = Stage::None;
  std::string message;
  FaultKind fault = FaultKind::None;  ///< As the model sees it.
  uint64_t model_cycles = 0;
  uint64_t rtl_cycles = 0;  ///< Without stalls.
  bool is_exact = true;     ///< In every counter, and in every instruction's first and last cycle.
};

/// Runs a program that should have no fault on the scalar reference, on every SIMD kernel, and in
/// lockstep on the RTL without and with stalls. Makes the case expect the reference's results.
Judgement judge(Case& program, const Trial& trial);

/// For any bits at all: every back end must end in a result, a named fault or a timeout, and be fit
/// for another program afterwards. Where the model names a fault that the core detects, the RTL may
/// not hang. A program that turns out to have no fault is judged as above.
Judgement judge_any(Case& program, const Trial& trial);

}  // namespace vtakit::fuzz
