#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "limits.hpp"

namespace vtakit::onnx {

/// The files beside a model that hold its tensors. A model comes from a stranger, so it must not
/// get any other file read.
class ExternalData {
 public:
  explicit ExternalData(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The `size` bytes that a tensor's entries (location, offset, length) point to.
  std::string read(const std::map<std::string, std::string>& entries, int64_t size);

 private:
  std::filesystem::path find(const std::string& location) const;

  std::filesystem::path folder_;
  Allowance bytes_{"bytes of external data", kMostBytes};
};

}  // namespace vtakit::onnx
