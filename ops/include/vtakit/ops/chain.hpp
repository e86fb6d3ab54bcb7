#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vtakit/driver/device.hpp"
#include "vtakit/ops/array.hpp"
#include "vtakit/ops/tuner.hpp"

namespace vtakit::ops {

class Graph;
struct Executable;

/// Enough for every float32.
inline constexpr int kMaxIwl = 128;

/// A handle on values in device memory: an input of a Chain, or the result of an operator.
///
/// A result that feeds another operator can be read only while you hold its Tensor. Let go of it,
/// and the chain may fuse it away or reuse its memory.
class Tensor {
 public:
  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  size_t rank() const { return shape_.size(); }

  /// The integer word length of a fixed-point tensor, in which an int16 m means m x 2^(iwl - 15).
  /// Plain integers have none.
  std::optional<int> iwl() const { return iwl_; }
  int fraction_bits() const { return iwl_ ? value_bits(type_) - *iwl_ : 0; }
  /// The same bits under another word length, from -kMaxIwl to kMaxIwl.
  Tensor with_iwl(std::optional<int> iwl) const;

 private:
  friend class Graph;
  struct Handle;
  Tensor() = default;

  std::shared_ptr<const Handle> handle_;
  DType type_ = DType::Int8;
  Shape shape_;
  std::optional<int> iwl_;
};

/// Values on the host, with the word length that gives them their meaning.
struct FixedArray {
  Array mantissas;
  std::optional<int> iwl;  ///< None for plain integers.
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
/// Operators only record what to do. The chain is compiled when it is first run, prepared or asked
/// about its programs, and again after it has grown.
///
/// Copies share one chain. Use it and its tensors from one thread at a time. Misuse throws Error,
/// and an operator that throws leaves its chain as it was.
class Chain {
 public:
  /// The device must outlive the use of the chain and its tensors.
  explicit Chain(Device& device, Tuning tuning = {});
  /// A chain without a device or data, which can only estimate().
  explicit Chain(const Design& design, Tuning tuning = {}, Target target = Target::Vtakit);

  /// A chain for one operator on data that is at hand, in which word lengths follow that data.
  /// Its constants are not copied, so they must outlive it. Read its result with read_fixed().
  static Chain for_one_call(Device& device, Tuning tuning = {});

  /// `bounds` promises that every value lies within them, which can make results narrower and more
  /// precise. write() holds the values to that.
  Tensor input(DType type, const Shape& shape, std::optional<Interval> bounds = {});
  /// An input that is written at once. Where a result's format depends on its values, their least
  /// and greatest become its bounds.
  Tensor constant(const View& values);

  /// The operators that follow make up this layer of a network, for Executable::Mark.
  void begin_layer(size_t layer);

  /// Sets an input until it is written again. Once the chain is prepared, this packs straight from
  /// `values` into device memory; before that it keeps a copy.
  void write(const Tensor& input, const View& values);
  /// Compiles the chain and places it on the device, which the first run would do otherwise.
  void prepare();
  RunResult run();
  /// Of a fixed-point tensor, these are the mantissas.
  Array read(const Tensor& tensor) const;
  FixedArray read_fixed(const Tensor& tensor) const;

  /// The counters of a run, from the cycle model.
  Counters estimate();
  /// One for each launch. There is more than one only where the host has to rearrange a result.
  std::vector<Program> programs();
  /// The schedule of each product and convolution, in order.
  const std::vector<Choice>& choices() const;
  /// The packed copies of a tensor: one for each layout that its operators need.
  std::vector<const Buffer*> buffers(const Tensor& tensor) const;
  /// All of the chain's memory but its programs.
  std::vector<const Buffer*> buffers() const;
  /// The compiled graph as text, with a line for each node.
  std::string listing() const;
  /// The compiled chain, which needs neither the compiler nor this object, and a tensor's place in
  /// it.
  std::shared_ptr<const Executable> executable();
  size_t id_of(const Tensor& tensor) const;

 private:
  struct State;
  explicit Chain(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace vtakit::ops
