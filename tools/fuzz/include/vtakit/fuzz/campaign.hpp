#pragma once

#include <functional>
#include <optional>

#include "vtakit/fuzz/judge.hpp"

namespace vtakit::fuzz {

enum class Mode : uint8_t { Legal, Bits };
inline constexpr std::array<std::string_view, 2> kModeNames{"legal", "bits"};

/// Whether this build has any RTL.
bool has_rtl();

struct Campaign {
  Design design;  ///< Programs run at its memory latency, or at 1 or 100.
  Mode mode = Mode::Legal;
  bool with_rtl = has_rtl();
  bool any_config = false;  ///< Draw a configuration for each seed. Not with the RTL.
  bool exact = false;       ///< As in Trial.
  uint64_t first_seed = 0;
  uint64_t last_seed = 999;
  uint32_t seconds = 0;  ///< Start no program after this time; 0 is no limit.
  uint32_t threads = 1;
  /// If set, is shown each program that passes, from any of the threads.
  std::function<void(uint64_t seed, const Case& program)> keep;
};

struct Finding {
  uint64_t seed = 0;
  Trial trial;
  Judgement judgement;
  Case program;  ///< Shrunk, as far as half a minute allows.
};

struct Tally {
  uint64_t programs = 0;
  uint64_t instructions = 0;
  uint64_t rtl_cycles = 0;     ///< Without stalls.
  uint64_t long_programs = 0;  ///< Of more than 10,000 such cycles.
  uint64_t inexact = 0;        ///< Programs with any difference in time.
  double worst_error = 0;      ///< Of the model's cycles, as a fraction of the RTL's.
  std::array<uint64_t, kFaultNames.size()> endings{};  ///< By FaultKind.
  double seconds = 0;
  bool has_failure = false;
};

struct Report {
  Tally tally;
  std::optional<Finding> finding;  ///< That of the lowest seed.
};

/// Judges one program for each seed, up to the first failure. Calls `progress` about once a second,
/// and before it shrinks a failure. Throws Error if the design is invalid or has no RTL in this
/// build.
Report run(const Campaign& campaign, const std::function<void(const Tally&)>& progress = {});

}  // namespace vtakit::fuzz
