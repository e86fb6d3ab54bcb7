#pragma once

#include <span>
#include <vector>

#include "vtakit/network/compiled_network.hpp"
#include "vtakit/ops/executor.hpp"

namespace vtakit::network {

/// What one sample gives.
struct Inference {
  std::vector<ops::Array> outputs;  ///< Of the model's own types and shapes, in its order.
  RunResult run;
};

/// A compiled network in the memory of one device. Use it from one thread at a time.
///
///     Runner runner(device, read_network("digits.vtanet"));
///     Array scores = runner.run({{pixels, {1, 1, 8, 8}}}).outputs[0];
class Runner {
 public:
  /// The device must outlive it. Throws Error unless the network is sound, and was compiled for the
  /// device's configuration, core and target. vtakit's two targets differ only in the extension.
  Runner(Device& device, CompiledNetwork network);

  const CompiledNetwork& network() const { return network_; }

  /// Takes an array for each input, in the model's order. Their first axis counts samples, and so
  /// does that of the outputs. The counters are the sum over the samples.
  Inference run(const std::vector<ops::View>& inputs);

 private:
  Inference run_sample(const std::vector<ops::View>& inputs, int64_t sample);

  CompiledNetwork network_;
  ops::Executor executor_;
};

}  // namespace vtakit::network
