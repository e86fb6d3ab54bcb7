#pragma once

#include <optional>
#include <string>
#include <vector>

#include "infer_images.hpp"
#include "vtakit/network/compiled_network.hpp"
#include "vtakit/support/npy.hpp"

namespace vtakit::cli {

/// The samples in the input files of `vtakit infer`. The files go to the model's inputs in turn.
/// Threads may share it.
class SampleFiles {
 public:
  /// Reads the files, and throws Error for any that does not fit its input.
  SampleFiles(const std::vector<std::string>& files, const network::CompiledNetwork& network,
              ImageOptions images);

  size_t size() const { return places_.front().size(); }
  /// "cat.jpg", or "batch.npy[7]"
  std::string name(size_t sample) const;
  /// An array for each input.
  std::vector<ops::Array> get(size_t sample) const;

 private:
  struct File {
    std::string name;
    std::optional<NpyArray> array;
    /// An image is read again when its turn comes, unless it came through a pipe.
    std::optional<std::string> piped_image;
    int64_t samples = 1;
  };
  struct Place {
    size_t file = 0;
    int64_t index = 0;
  };

  File open(const std::string& name, const network::Terminal& input) const;

  std::vector<network::Terminal> inputs_;
  ImageOptions images_;
  std::vector<File> files_;
  std::vector<std::vector<Place>> places_;  // Of each input, for each sample.
};

}  // namespace vtakit::cli
