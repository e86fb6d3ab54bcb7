#pragma once

#include <exception>

#include "infer_samples.hpp"
#include "vtakit/runtime/backends.hpp"
#include "vtakit/runtime/profile.hpp"

namespace vtakit::cli {

struct BatchResult {
  std::vector<ops::Array> outputs;  ///< Their first axis counts the samples.
  double best_seconds = 0;          ///< Of one sample, from its arrays to its results.
  RunResult first_run;
  /// Of the first sample, with its layers. A board has no timeline, so there it is the model's.
  Profile profile;
  /// The Fault that ended the run, if one did. Then only the profile counts, as far as it goes.
  std::exception_ptr fault;
};

/// Runs the samples on `device` and on up to `jobs` - 1 more of its kind, each on a thread.
BatchResult run_batch(Device& device, const DeviceOptions& options, size_t jobs,
                      const network::CompiledNetwork& network, const SampleFiles& samples);

}  // namespace vtakit::cli
