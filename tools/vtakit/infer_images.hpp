#pragma once

#include <string_view>
#include <vector>

#include "cli/arguments.hpp"
#include "vtakit/network/compiled_network.hpp"

namespace vtakit::cli {

/// How a JPEG or a PNG becomes a sample. The defaults are those of timm's ImageNet models.
class ImageOptions {
 public:
  void declare(Arguments& arguments);

  /// Throws Error unless the input takes an image, under these options.
  void require_fit(const network::Terminal& input) const;
  ops::Array to_sample(std::string_view file, const network::Terminal& input) const;

 private:
  enum class Crop : uint8_t { Centre, None };

  uint32_t shorter_side_ = 0;  // 0 to follow the model.
  Crop crop_ = Crop::Centre;
  std::vector<double> mean_;  // Both are empty unless given.
  std::vector<double> deviation_;
};

}  // namespace vtakit::cli
