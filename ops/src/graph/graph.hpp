#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arithmetic/range.hpp"
#include "graph/node.hpp"

namespace vtakit::ops {

/// What a chain computes: values, and the nodes that make them, each after those that it needs.
/// Operators only add to it. compile() in graph/passes.hpp then works on a snapshot.
class Graph : public std::enable_shared_from_this<Graph> {
 public:
  /// Undoes what was done to a tensor's graph during its life, if an exception ends that.
  class Attempt {
   public:
    explicit Attempt(const Tensor& tensor);
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();

   private:
    Graph& graph_;
    size_t values_;
    size_t nodes_;
    size_t revisions_;
    int exceptions_;
  };

  explicit Graph(const Hardware& hardware, bool is_for_one_call = false);

  static Graph& of(const Tensor& tensor);
  /// The same values under another shape.
  static Tensor reshaped(Tensor tensor, Shape shape);

  const Hardware& hardware() const { return hardware_; }
  const Config& config() const { return hardware_.config(); }
  bool is_for_one_call() const { return is_for_one_call_; }

  /// Throws Error if the tensor is another graph's.
  ValueId id_of(const Tensor& tensor) const;
  const Value& value_of(const Tensor& tensor) const { return values[id_of(tensor)]; }
  Tensor tensor_of(ValueId id);
  /// Whether somebody could still read a value, or a run needs it.
  bool is_held(ValueId id) const {
    return values[id].source == Source::User || !handles_[id].expired();
  }
  /// A copy in which a result is kept only if somebody still has its Tensor, or nothing uses it.
  std::shared_ptr<Graph> snapshot() const;

  // ---- Adding ----

  Tensor input(DType type, const Shape& shape, std::optional<Interval> bounds = {});
  Tensor constant(Array array);
  /// A constant that stays in the caller's memory.
  Tensor borrow(const View& view);
  /// A value for a node of the device to write.
  Tensor result(DType type, const Shape& shape);
  void add(Node node);
  /// A tensor of the same format that the host makes of another.
  Tensor rearranged(const Tensor& from, const Shape& shape, Rearrangement how);
  /// The same values under a type that holds them, as the host converts them.
  Tensor converted_on_host(const Tensor& from, DType type);
  /// Has each run check a tensor's values.
  void check_after_run(const Tensor& tensor, DomainCheck check);
  /// Frees the latest constants that nobody can use any more, such as those of a refused call.
  /// No operator may be under way.
  void forget_unused_constants();
  /// The nodes that follow belong to this layer.
  void begin_layer(size_t layer) { layer_ = layer; }

  // ---- What is known of the values (graph/knowledge.cpp) ----

  /// The mantissas that a tensor can hold, and the real values.
  Interval bounds(const Tensor& tensor) const;
  Range range(const Tensor& tensor) const;
  /// Says what a new result will hold. A typical value of 0 stands for no guess.
  void describe(const Tensor& result, const Range& range, std::optional<Narrowing> on_read = {});
  /// Bounds a constant by its values, and holds any later ones to that.
  void bound_by_values(const Tensor& tensor);
  /// Bounds an input that has no bounds yet, unless the values that it holds lie outside.
  void assume(const Tensor& tensor, Interval likely);
  /// A tensor's values, if a constant decides them. Whoever builds on them must freeze() it.
  std::optional<Array> constant_values(const Tensor& tensor) const;
  void freeze(const Tensor& tensor) { revise(origin_of(tensor)).is_frozen = true; }
  /// Notes the values that an input is given. Throws Error if they break what was relied on.
  void accept(const Tensor& input, const View& given);

  std::vector<Value> values;
  std::vector<Node> nodes;
  int64_t scratch_bytes = 0;  ///< From plan_scratch.

 private:
  Tensor add_value(Source source, DType type, const Shape& shape);
  Tensor add_host_value(const Tensor& from, DType type, const Shape& shape, Rearrangement how);
  ValueId origin_of(const Tensor& tensor) const;
  Knowledge& revise(ValueId id);
  Array evaluate(ValueId id) const;

  Hardware hardware_;
  bool is_for_one_call_;
  std::optional<size_t> layer_;
  std::vector<std::weak_ptr<const Tensor::Handle>> handles_;  // Of each value.

  int attempts_ = 0;                                    // That are under way.
  std::vector<std::pair<ValueId, Knowledge>> revised_;  // During them, as it was before.
};

/// One line for each input and node, with as much as the passes have filled in.
std::string to_string(const Graph& graph);

}  // namespace vtakit::ops
