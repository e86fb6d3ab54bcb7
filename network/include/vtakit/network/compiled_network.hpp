#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/ops/executable.hpp"

namespace vtakit::network {

/// An integer q means (q - zero_point) x scale.
struct Quantisation {
  double scale = 1;
  int32_t zero_point = 0;
};

/// An input or output of a network, for one sample.
struct Terminal {
  std::string name;
  /// As the model declares them, with a symbolic batch as 1.
  ops::DType type = ops::DType::Float32;
  ops::Shape shape;

  /// Its integers on the device. Axis i of those is axis axes[i] of the model's tensor.
  ops::ValueId value = 0;
  std::vector<size_t> axes;
  /// What they mean. None where the model's own integers pass as they are.
  std::optional<Quantisation> on_device;
  /// Of an input that the model itself does not quantise: a greater magnitude is refused.
  std::optional<double> limit;

  /// Of an output: the host ends with a softmax along this axis of the model's tensor.
  std::optional<size_t> softmax_axis;
  /// What the model's own values mean, where they are integers and the host computes on them.
  std::optional<Quantisation> in_model;
};

/// One or more of the model's nodes that run as one. Executable::Mark counts these.
struct Layer {
  std::string name;
  std::vector<std::string> operators;
  bool is_on_host = false;
  uint64_t macs = 0;
};

/// A network as the compiler leaves it. Running it needs neither ONNX nor the compiler.
struct CompiledNetwork {
  std::shared_ptr<const ops::Executable> executable;
  std::vector<Terminal> inputs;
  std::vector<Terminal> outputs;
  std::vector<Layer> layers;
};

/// Throws Error unless every index, extent and address is such that the network can run safely.
void validate(const CompiledNetwork& network);

/// For one sample.
size_t count_launches(const CompiledNetwork& network);
/// The memory that it takes on a device, with its programs.
uint64_t device_bytes(const CompiledNetwork& network);

}  // namespace vtakit::network
