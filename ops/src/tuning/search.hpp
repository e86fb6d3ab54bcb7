#pragma once

#include <vector>

#include "codegen/contraction.hpp"
#include "tuning/predictor.hpp"

namespace vtakit::ops {

/// Picks a schedule as hard as `tuning` asks. `runner` is the device of the chain, if it has one.
/// Throws Error if even the best is absurdly long.
Choice choose(const Contraction& contraction, const Hardware& hardware, const Tuning& tuning,
              const Device* runner);

struct Ranked {
  Schedule schedule;
  double cycles;  ///< Predicted.
};

/// Times schedules of one contraction: on a device, with buffers of its own, or on the cycle model.
class Stopwatch {
 public:
  Stopwatch(Contraction contraction, const Hardware& hardware, Device* device);

  uint64_t cycles(const Schedule& schedule) const;

 private:
  Contraction contraction_;
  Hardware hardware_;
  Device* device_;
  std::vector<Buffer> buffers_;
  uint32_t constants_address_ = 0;
};

}  // namespace vtakit::ops
