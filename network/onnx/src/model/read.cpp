// From protobuf's classes to a Model.

#include <onnx/onnx_pb.h>

#include <nlohmann/json.hpp>
#include <set>

#include "limits.hpp"
#include "model/external_data.hpp"
#include "model/model.hpp"

namespace vtakit::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::TensorProto;

// Names reach terminals and JSON files, so they must be UTF-8 without control characters.
std::string printable(const std::string& text) {
  using Json = nlohmann::json;
  const std::string quoted = Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
  return quoted.substr(1, quoted.size() - 2);
}

template <class Texts>
std::vector<std::string> all_printable(const Texts& texts) {
  std::vector<std::string> result;
  for (const std::string& text : texts) result.push_back(printable(text));
  return result;
}

std::string name_of_code(int code) {
  return TensorProto::DataType_IsValid(code) ? TensorProto::DataType_Name(code)
                                             : fmt::format("number {}", code);
}

bool is_standard_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class Reader {
 public:
  explicit Reader(const std::filesystem::path& folder) : external_(folder) {}

  Model read(::onnx::ModelProto& file) && {
    for (const auto& set : file.opset_import()) {
      if (is_standard_domain(set.domain())) model_.opset = set.version();
    }
    for (const auto& entry : file.metadata_props()) {
      if (entry.key() == "vtakit.halves") model_.may_round_halves_up = entry.value() == "may go up";
    }
    ::onnx::GraphProto& graph = *file.mutable_graph();
    if (graph.output().empty()) refuse("this is not an ONNX model: it has no graph with outputs");
    if (graph.node_size() > kMostNodes) {
      refuse("the model has {} nodes; the limit is {}", graph.node_size(), kMostNodes);
    }
    if (graph.sparse_initializer_size() != 0) refuse("sparse initialisers are not supported");
    for (TensorProto& tensor : *graph.mutable_initializer()) {
      add_constant(printable(tensor.name()), tensor);
    }
    for (const auto& input : graph.input()) add_input(input);
    for (auto& node : *graph.mutable_node()) add_node(node);
    for (const auto& output : graph.output()) {
      model_.outputs.push_back(printable(output.name()));
      if (!defined_.contains(model_.outputs.back())) {
        refuse("nothing makes the output '{}'", model_.outputs.back());
      }
    }
    return std::move(model_);
  }

 private:
  void define(const std::string& name) {
    if (name.empty()) refuse("a tensor has no name");
    if (!defined_.insert(name).second) refuse("two tensors are named '{}'", name);
  }

  Constant values_of(TensorProto& tensor, DType type) {
    const Shape shape(tensor.dims().begin(), tensor.dims().end());
    const int64_t count = volume(shape);
    if (tensor.data_location() == TensorProto::EXTERNAL) {
      std::map<std::string, std::string> entries;
      for (const auto& entry : tensor.external_data()) {
        entries[entry.key()] = printable(entry.value());
      }
      return {type, shape, external_.read(entries, count * size_of(type))};
    }
    if (tensor.has_raw_data()) return {type, shape, std::move(*tensor.mutable_raw_data())};
    const auto from_list = [&](const auto& list) {
      if (list.size() != count) {
        refuse("it has {} values, but the shape {}", list.size(), ops::to_string(shape));
      }
      return Constant::generate(type, shape, [&](int64_t i) { return list[int(i)]; });
    };
    switch (type) {
      case DType::Float32: return from_list(tensor.float_data());
      case DType::Float64: return from_list(tensor.double_data());
      case DType::Int64: return from_list(tensor.int64_data());
      default: return from_list(tensor.int32_data());
    }
  }

  std::optional<Constant> read_tensor(const std::string& name, TensorProto& tensor) {
    const std::optional<DType> type = type_of_code(tensor.data_type());
    if (!type) return std::nullopt;
    try {
      return values_of(tensor, *type);
    } catch (const Error& error) {
      refuse("the tensor '{}': {}", name, error.what());
    }
  }

  void add_constant(const std::string& name, TensorProto& tensor) {
    define(name);
    if (std::optional<Constant> constant = read_tensor(name, tensor)) {
      model_.constants.emplace(name, std::move(*constant));
    } else {
      model_.foreign_constants.emplace(name, name_of_code(tensor.data_type()));
    }
  }

  void add_input(const ::onnx::ValueInfoProto& info) {
    const std::string name = printable(info.name());
    // Older files list their initialisers among the inputs.
    if (model_.constants.contains(name) || model_.foreign_constants.contains(name)) return;
    define(name);
    const auto& tensor = info.type().tensor_type();
    if (!tensor.has_shape()) refuse("the input '{}' is not a tensor with a shape", name);
    const std::optional<DType> type = type_of_code(tensor.elem_type());
    if (!type || type == DType::Float64 || tensor.elem_type() == TensorProto::BOOL) {
      refuse("the input '{}' has the unsupported type {}", name, name_of_code(tensor.elem_type()));
    }
    Shape shape;
    for (const auto& extent : tensor.shape().dim()) {
      const bool is_fixed = extent.has_dim_value() && extent.dim_value() >= 0;
      shape.push_back(is_fixed ? extent.dim_value() : kSymbolic);
    }
    model_.inputs.push_back({name, *type, shape});
  }

  Attribute read_attribute(AttributeProto& from) {
    Attribute to{.integers{from.ints().begin(), from.ints().end()},
                 .reals{from.floats().begin(), from.floats().end()},
                 .texts = all_printable(from.strings())};
    if (from.type() == AttributeProto::INT) to.integers = {from.i()};
    if (from.type() == AttributeProto::FLOAT) to.reals = {from.f()};
    if (from.type() == AttributeProto::STRING) to.texts = {printable(from.s())};
    if (from.has_t()) to.tensor = read_tensor(printable(from.name()), *from.mutable_t());
    return to;
  }

  void add_node(::onnx::NodeProto& from) {
    const std::string op = printable(from.op_type());
    Node node{.name = printable(from.name()),
              .op = is_standard_domain(from.domain()) ? op : printable(from.domain()) + "." + op,
              .inputs = all_printable(from.input()),
              .outputs = all_printable(from.output()),
              .written_op = op};
    if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs[0];
    if (node.op == "Constant" && node.outputs.size() == 1 && from.attribute_size() == 1 &&
        from.attribute(0).has_t()) {
      return add_constant(node.outputs[0], *from.mutable_attribute(0)->mutable_t());
    }
    for (const std::string& input : node.inputs) {
      if (input.empty() || defined_.contains(input)) continue;
      refuse("the node '{}' reads '{}', which nothing before it makes", node.name, input);
    }
    for (const std::string& output : node.outputs) {
      if (!output.empty()) define(output);
    }
    for (AttributeProto& attribute : *from.mutable_attribute()) {
      node.attributes[printable(attribute.name())] = read_attribute(attribute);
    }
    model_.nodes.push_back(std::move(node));
  }

  ExternalData external_;
  Model model_;
  std::set<std::string> defined_;
};

}  // namespace

std::optional<DType> type_of_code(int64_t code) {
  switch (code) {
    case TensorProto::INT8: return DType::Int8;
    case TensorProto::BOOL:
    case TensorProto::UINT8: return DType::UInt8;
    case TensorProto::INT16: return DType::Int16;
    case TensorProto::INT32: return DType::Int32;
    case TensorProto::INT64: return DType::Int64;
    case TensorProto::FLOAT: return DType::Float32;
    case TensorProto::DOUBLE: return DType::Float64;
    default: return std::nullopt;
  }
}

Model parse_model(std::string_view bytes, const std::filesystem::path& folder) {
  ::onnx::ModelProto file;
  if (!file.ParseFromArray(bytes.data(), int(bytes.size()))) {
    refuse("this is not an ONNX model, or it is damaged");
  }
  return Reader(folder).read(file);
}

}  // namespace vtakit::onnx
