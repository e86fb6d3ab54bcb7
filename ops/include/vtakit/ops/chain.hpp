#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/ops/array.hpp"
#include "vtakit/ops/tuner.hpp"

namespace vtakit::ops {

class Graph;

/// A handle on values in device memory: an input of a Chain, or the result of an operator.
class Tensor {
 public:
  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }

  /// The integer word length of a fixed-point tensor, in which an int16 m means m x 2^(iwl - 15).
  /// Plain integers have none.
  std::optional<int> iwl() const { return iwl_; }
  int fraction_bits() const { return iwl_ ? value_bits(type_) - *iwl_ : 0; }
  /// The same bits under another word length, from -32 to 64.
  Tensor with_iwl(std::optional<int> iwl) const;

 private:
  friend class Graph;
  Tensor() = default;

  std::shared_ptr<Graph> graph_;
  size_t value_ = 0;
  DType type_ = DType::Int8;
  Shape shape_;
  std::optional<int> iwl_;
};

/// Operators that run together, any number of times. Each operator joins the chain of its tensors.
///
///     Chain chain(device);
///     Tensor x = chain.input(DType::Int8, {8, 64});
///     Tensor y = matmul(x, chain.constant(weights));
///     chain.write(x, images);
///     chain.run();
///     Array result = chain.read(y);
///
/// Copies share one chain. Use it and its tensors from one thread at a time. Misuse throws Error.
class Chain {
 public:
  /// The device must outlive the use of the chain and its tensors.
  explicit Chain(Device& device, Tuning tuning = {});
  /// A chain without a device or data, which can only estimate().
  explicit Chain(const Design& design, Tuning tuning = {}, Target target = Target::Vtakit);

  Tensor input(DType type, const Shape& shape);
  /// An input that is written at once.
  Tensor constant(const View& values);

  /// Sets an input until it is written again. Once its operators have been added, this packs
  /// straight from `values` into device memory; before that it keeps a copy.
  void write(const Tensor& input, const View& values);
  /// Assembles the program and places it on the device, which the first run would do otherwise.
  void prepare();
  RunResult run();
  Array read(const Tensor& tensor) const;

  /// The counters of a run, from the cycle model.
  Counters estimate();
  /// One for each launch. There is more than one only where the host has to rearrange a result.
  std::vector<Program> programs();
  /// The schedule of each product and convolution, in order.
  const std::vector<Choice>& choices() const;
  /// The packed copies of a tensor: one for each layout that its operators need.
  std::vector<const Buffer*> buffers(const Tensor& tensor) const;
  /// Those of every tensor.
  std::vector<const Buffer*> buffers() const;

 private:
  std::shared_ptr<Graph> graph_;
};

}  // namespace vtakit::ops
