#pragma once

#include <vector>

#include "vtakit/ops/chain.hpp"

namespace vtakit::ops {

/// A layer of a float network: x . weights + bias.
struct DenseLayer {
  View weights;  ///< [inputs, outputs]
  View bias;     ///< [outputs]
  bool relu = true;
};

/// A float MLP, quantised to int8 or int16 with one symmetric scale for each tensor, that runs in
/// one launch.
class Mlp {
 public:
  /// `samples` [any number, inputs] calibrate the scales. Each launch takes `batch` rows.
  Mlp(Device& device, const std::vector<DenseLayer>& layers, const View& samples, DType type,
      int64_t batch, const Tuning& tuning = {});

  /// The last layer's float32 output, for x [batch, inputs].
  Array operator()(const View& x);

  Chain& chain() { return chain_; }
  /// Of the latest call.
  const RunResult& result() const { return result_; }

 private:
  Chain chain_;
  std::vector<Tensor> activations_;  // The input first.
  std::vector<double> scales_;       // Of each activation.
  RunResult result_;
};

}  // namespace vtakit::ops
