#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/model.hpp"

namespace vtakit::onnx {

/// Why the nodes of a model cannot run, so that the user learns of all at once.
class Refusals {
 public:
  /// `needs_quantising` says that quantising the model would help.
  void add(const std::string& name, const std::string& op, const std::string& reason,
           bool needs_quantising = false);

  /// Throws Error if there are any, or the model's opset is too old.
  void raise(const Model& model, const std::filesystem::path& file) const;

 private:
  struct Refusal {
    std::string node;
    std::string reason;
    bool needs_quantising;
  };
  std::vector<Refusal> all_;
};

}  // namespace vtakit::onnx
