#pragma once

#include <chrono>
#include <filesystem>

#include "cli/arguments.hpp"
#include "vtakit/ops/workload.hpp"

// What the op, gemm and tune commands share.

namespace vtakit::cli {

class Timer {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// --trials, --cache and --predictor. Long tuning then shows its progress.
void tuning_flags(Arguments& arguments, ops::Tuning& tuning);

/// Throws Error, naming the file and the place.
ops::Workload read_workload(const std::filesystem::path& path);

}  // namespace vtakit::cli
