#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "vtakit/ops/chain.hpp"

namespace vtakit::ops {

/// One int8 layer in TVM's layouts, whose output is clip((sum >> shift) + bias).
struct Workload {
  enum class Op : uint8_t { Dense, Conv2d, Conv2dTranspose };
  static constexpr std::array<std::string_view, 3> kOpNames{"dense", "conv2d", "conv2d_transpose"};

  Op op = Op::Conv2d;
  int64_t batch = 1;         ///< A dense layer's m.
  int64_t in_channels = 1;   ///< Its k.
  int64_t out_channels = 1;  ///< Its n.
  int64_t height = 1;
  int64_t width = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t pad = 0;
  int64_t groups = 1;
  int32_t shift = 0;
  bool bias = false;
  std::pair<int32_t, int32_t> clip{-128, 127};
};

/// Reads a JSON object with those keys, or one that holds it under "workload". Throws Error.
Workload parse_workload(std::string_view json);

/// Such as "conv2d 1x64x56x56 to 64, kernel 3, stride 1, pad 1".
std::string to_string(const Workload& workload);
/// Dense layers and convolutions of up to about 10^8 multiply-accumulates.
std::vector<Workload> random_workloads(size_t count, uint64_t seed);

/// A workload's tensors in a chain.
struct Layer {
  Tensor data;
  Tensor weights;
  std::optional<Tensor> bias;
  Tensor output;
  uint64_t macs = 0;  ///< Multiply-accumulates, with padding and without inserted zeros.
};
Layer add_layer(Chain& chain, const Workload& workload);

struct Timing {
  Choice choice;
  Counters counters;  ///< From the cycle model.
  uint64_t macs = 0;
};
/// Tunes and times a workload, with no device or data. Calls may run in parallel. Throws Error if
/// the design is invalid or its buffers are too small.
Timing tune(const Workload& workload, const Design& design,
            const Tuning& tuning = {.trials = Tuning::kUsualTrials},
            Target target = Target::Vtakit);

}  // namespace vtakit::ops
