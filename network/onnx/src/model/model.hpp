#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/constant.hpp"
#include "vtakit/network/input_shapes.hpp"

// A model as plain data. Only read.cpp knows protobuf.

namespace vtakit::onnx {

/// A single number or text is a list of one.
struct Attribute {
  Shape integers;
  std::vector<double> reals;
  std::vector<std::string> texts;
  std::optional<Constant> tensor;
};

struct Node {
  std::string name;
  /// Such as "Conv", or outside the standard's domain "com.microsoft.QGemm".
  std::string op;
  /// An empty name stands for one that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  /// The operator as the file has it, which messages and layers show.
  std::string written_op;
  /// Of a QuantizeLinear that ends one of ONNX Runtime's own operators. That decides where halves
  /// go.
  bool rounds_after_zero_point = false;

  bool has(std::string_view attribute) const { return attributes.contains(attribute); }
  /// Each gives `otherwise` without the attribute, and throws Error if that is of another kind.
  int64_t integer(std::string_view attribute, int64_t otherwise) const;
  double real(std::string_view attribute, double otherwise) const;
  std::string text(std::string_view attribute, const std::string& otherwise) const;
  Shape integers(std::string_view attribute, const Shape& otherwise = {}) const;
};

inline constexpr int64_t kSymbolic = -1;

struct ModelInput {
  std::string name;
  DType type = DType::Float32;
  Shape shape;                     ///< With kSymbolic for some extents, until fix_input_shapes().
  bool has_symbolic_axis = false;  ///< Whether that took the first axis to count samples.
};

struct Model {
  int64_t opset = 0;
  /// Whether its metadata lets rare halves go up, where sending them to even would be slow.
  bool may_round_halves_up = false;
  std::vector<ModelInput> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Constant> constants;
  /// The constants of types that the importer lacks, each with the name of its type.
  std::map<std::string, std::string> foreign_constants;
  std::vector<Node> nodes;
};

/// The type of one of ONNX's codes, if the importer has it.
std::optional<DType> type_of_code(int64_t code);

/// External data is looked for in `folder`. Throws Error if the model is damaged.
Model parse_model(std::string_view bytes, const std::filesystem::path& folder);

/// Gives each symbolic axis an extent. Throws Error if one has none, or a shape does not fit.
void fix_input_shapes(Model& model, const network::InputShapes& shapes);

/// Drops the nodes, and blanks the outputs of nodes, that no output of the model depends on.
void drop_unused(Model& model);

/// Rewrites each operator on integers, such as QLinearConv, as what it stands for: its operands
/// dequantised, the plain operator, and its result quantised.
void expand_integer_operators(Model& model);

/// A Softmax whose result some node computes with, so that it cannot be left to the host. Where an
/// Add such as a mask's comes straight before, it has the two operands of that.
inline constexpr std::string_view kInnerSoftmax = "vtakit.InnerSoftmax";
void mark_inner_softmaxes(Model& model);

}  // namespace vtakit::onnx
