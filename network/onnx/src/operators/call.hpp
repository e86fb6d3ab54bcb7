#pragma once

#include <deque>
#include <map>
#include <string>
#include <variant>

#include "limits.hpp"
#include "values/builder.hpp"

namespace vtakit::onnx {

/// The result of a node that was refused. Reading one throws it, which passes over the reader.
struct Unknown {};

/// What a name in the model stands for.
using Value = std::variant<Unknown, Constant, Activation, Probabilities>;

/// A node, with its operands.
///
/// An operator looks at its attributes and constants before its data. A node is then refused with
/// its own reason even after an earlier one was.
class Call {
 public:
  /// An operand that is left out is null.
  Call(const Node& own_node, std::vector<Value*> operands, Builder& own_builder,
       Allowances& own_allowances)
      : node(own_node),
        builder(own_builder),
        allowances(own_allowances),
        operands_(std::move(operands)) {}

  size_t count() const { return operands_.size(); }
  bool has(size_t index) const { return index < count() && operands_[index] != nullptr; }
  Value& value(size_t index) const;
  const Shape& shape(size_t index) const;
  DType type(size_t index) const;

  bool is_constant(size_t index) const { return std::holds_alternative<Constant>(value(index)); }
  bool has_only_constants() const;
  /// Throws Error, saying that `what` must be constant, if it is not.
  const Constant& constant(size_t index, std::string_view what) const;
  /// The same for a single number, which may be infinite but no NaN.
  double number(size_t index, std::string_view what) const;
  /// A constant becomes one.
  Activation& activation(size_t index);
  /// The same, for an operator that would wrap or truncate on integers.
  Activation& floats(size_t index);

  bool wants(size_t output) const {
    return output < node.outputs.size() && !node.outputs[output].empty();
  }
  /// The next output.
  void give(Value result) { results.push_back(std::move(result)); }

  const Node& node;
  Builder& builder;
  Allowances& allowances;
  std::vector<Value> results;

 private:
  std::vector<Value*> operands_;
  std::deque<Activation> made_of_constants_;
};

/// Throws Error if an activation of this shape would be empty or too large.
void require_within_limits(const Shape& shape);

using Operator = void (*)(Call&);
using OperatorTable = std::map<std::string_view, Operator>;

// The families of operators, by their names in ONNX.
OperatorTable elementwise_operators();
OperatorTable folded_operators();
OperatorTable normalising_operators();
OperatorTable pooling_operators();
OperatorTable product_operators();
OperatorTable quantisation_operators();
OperatorTable recurrent_operators();
OperatorTable reshaping_operators();
OperatorTable selecting_operators();

}  // namespace vtakit::onnx
