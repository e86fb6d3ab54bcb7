// Goes through a model's nodes in order, and has each family of operators work out its own.

#include "vtakit/onnx/compile.hpp"

#include "operators/call.hpp"
#include "refusals.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/isa/portability.hpp"

namespace vtakit::onnx {
namespace {

Operator find_operator(const Node& node) {
  static const OperatorTable table = [] {
    OperatorTable all;
    for (const auto family : {elementwise_operators, folded_operators, normalising_operators,
                              pooling_operators, product_operators, quantisation_operators,
                              recurrent_operators, reshaping_operators, selecting_operators}) {
      all.merge(family());
    }
    return all;
  }();
  const auto found = table.find(node.op);
  if (found == table.end()) refuse("the operator {} is not supported", node.op);
  return found->second;
}

int64_t values_in_file(const Model& model) {
  int64_t count = 0;
  for (const auto& [name, constant] : model.constants) count += constant.size();
  return count;
}

// How often the values of each tensor are read.
std::map<std::string, size_t> count_readers(const Model& model) {
  std::map<std::string, size_t> readers;
  for (const std::string& name : model.outputs) ++readers[name];
  for (const Node& node : model.nodes) {
    if (node.op == "Shape" || node.op == "Size") continue;
    for (const std::string& name : node.inputs) ++readers[name];
  }
  return readers;
}

class Importer {
 public:
  Importer(const Model& model, Builder& builder)
      : model_(model),
        builder_(builder),
        allowances_(values_in_file(model)),
        readers_(count_readers(model)) {}

  Refusals run() && {
    values_.insert(model_.constants.begin(), model_.constants.end());
    for (const ModelInput& input : model_.inputs) {
      attempt(input.name, "input", [&] {
        require_within_limits(input.shape);
        define(input.name, builder_.add_input(input));
      });
    }
    for (const Node& node : model_.nodes) attempt(node.name, node.written_op, [&] { add(node); });
    for (const std::string& name : model_.outputs) {
      attempt(name, "output", [&] { add_output(name); });
    }
    return std::move(refusals_);
  }

 private:
  template <class Work>
  void attempt(const std::string& name, const std::string& op, Work work) {
    try {
      work();
    } catch (const Unknown&) {
      return;  // Nothing is known to be wrong with this one.
    } catch (const TooLarge& error) {
      refuse("{}, by '{}'", error.what(), name);
    } catch (const NotQuantised& error) {
      refusals_.add(name, op, error.what(), true);
    } catch (const Error& error) {
      refusals_.add(name, op, error.what());
    }
  }

  // What a refused node left undefined is Unknown.
  Value& find(const std::string& name) {
    if (const auto foreign = model_.foreign_constants.find(name);
        foreign != model_.foreign_constants.end()) {
      refuse("'{}' has the unsupported type {}", name, foreign->second);
    }
    count_constant(values_[name]);
    return values_[name];
  }

  void count_constant(const Value& value) {
    if (const auto* constant = std::get_if<Constant>(&value)) {
      // An empty one costs as much to slice as if its extents were those of a full one.
      const Shape& shape = constant->shape();
      allowances_.constants.spend(
          double(shape.empty() ? 1 : std::max(constant->size(), std::ranges::max(shape))));
    }
  }

  void define(const std::string& name, Value value) {
    count_constant(value);
    if (auto* activation = std::get_if<Activation>(&value)) {
      allowances_.activations.spend(activation->lane_values());
      // Otherwise each reader would compute it again.
      if (readers_[name] > 1 && activation->is_costly()) builder_.store(*activation);
    }
    values_[name] = std::move(value);
  }

  void add(const Node& node) {
    const Operator work_out = find_operator(node);
    std::vector<Value*> operands;
    for (const std::string& name : node.inputs) {
      operands.push_back(name.empty() ? nullptr : &find(name));
    }
    Call call(node, operands, builder_, allowances_);
    work_out(call);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!call.wants(i)) continue;
      if (i >= call.results.size()) refuse("its output {} is not supported", i);
      define(node.outputs[i], std::move(call.results[i]));
    }
  }

  void add_output(const std::string& name) {
    const Value& value = find(name);
    if (std::holds_alternative<Constant>(value)) refuse("it does not depend on any input");
    if (const auto* activation = std::get_if<Activation>(&value)) {
      builder_.add_output(name, *activation);
    } else if (const auto* probabilities = std::get_if<Probabilities>(&value)) {
      builder_.add_output(name, *probabilities);
    }
  }

  const Model& model_;
  Builder& builder_;
  Allowances allowances_;
  std::map<std::string, size_t> readers_;
  std::map<std::string, Value> values_;
  Refusals refusals_;
};

}  // namespace

network::CompiledNetwork compile(const std::filesystem::path& file, const Design& design,
                                 Target target, const ops::Tuning& tuning,
                                 const network::InputShapes& shapes) {
  std::optional<Builder> builder;
  parse_file(file, kMostBytes, [&](std::string_view bytes) {
    Model model = parse_model(bytes, file.parent_path());
    fix_input_shapes(model, shapes);
    drop_unused(model);
    expand_integer_operators(model);
    mark_inner_softmaxes(model);
    const bool saves_steps = model.may_round_halves_up && !capabilities_of(target).has_extension;
    builder.emplace(ops::Chain(design, tuning, target),
                    saves_steps ? EvenHalves::WhereFrequent : EvenHalves::Everywhere);
    Importer(model, *builder).run().raise(model, file);
  });
  return builder->finish();
}

}  // namespace vtakit::onnx
