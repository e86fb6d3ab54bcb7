#pragma once

#include "model/model.hpp"
#include "values/activation.hpp"
#include "values/halves.hpp"
#include "vtakit/network/compiled_network.hpp"

namespace vtakit::onnx {

/// A Softmax, which the host computes after the device has finished.
struct Probabilities {
  Activation logits;
  size_t axis = 0;
  std::optional<Format> format;  ///< If the model goes on to quantise them.
};

/// Puts activations on a chain, and keeps the network's terminals and layers.
class Builder {
 public:
  Builder(ops::Chain chain, EvenHalves even_halves)
      : chain_(std::move(chain)), even_halves_(even_halves) {}
  Builder(const Builder&) = delete;  // A Selection refers to its builder.
  Builder& operator=(const Builder&) = delete;

  ops::Chain& chain() { return chain_; }

  Activation add_input(const ModelInput& input);
  /// Whether an input has one, which was taken to count samples.
  bool has_symbolic_axis() const { return has_symbolic_axis_; }
  /// Has a run refuse what would saturate in a format that the model did not ask for.
  void limit_input(FloatInput input, double limit) { network_.inputs[input.index].limit = limit; }
  void add_output(const std::string& name, Activation x);
  void add_output(const std::string& name, Probabilities probabilities);
  /// Nobody else may hold an Activation by now, or the compiler could not fuse it away.
  network::CompiledNetwork finish();

  /// Starts a layer, to which the operators that follow belong.
  size_t begin_layer(const Node& node, uint64_t macs = 0);
  /// The same, but if x is the unfinished result of a layer, the node joins that.
  size_t continue_layer(const Activation& x, const Node& node);
  void add_host_layer(const std::string& name, const std::string& op);

  /// The values of x in a format, under its device_shape.
  ops::Tensor compute(const Activation& x, const Format& format);
  /// Computes x, unless it is stored already, in a format that loses next to nothing. That takes
  /// the place of its formula, so other readers find it done.
  Quantised store(Activation& x);
  /// The same, under the model's shape.
  Quantised store_as_in_model(Activation& x);

  Activation from_constant(const Constant& constant, DType for_floats = DType::Int16);
  /// Axis i of the result is axis order[i] of x, which first gets axes of 1 in front if needed.
  Activation transposed(Activation x, const Axes& order);

 private:
  ops::Tensor quantise_input(size_t index, const Format& format);
  network::Terminal& add_terminal(const std::string& name, const Activation& x, ops::Tensor tensor);
  void enter(std::optional<size_t> layer);

  ops::Chain chain_;
  EvenHalves even_halves_;
  network::CompiledNetwork network_;
  std::optional<size_t> layer_;
  std::vector<std::optional<Quantised>>
      inputs_;  // A float input has none until its format is known.
  std::vector<ops::Tensor> outputs_;
  bool has_symbolic_axis_ = false;
};

}  // namespace vtakit::onnx
