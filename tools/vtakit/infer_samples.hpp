#pragma once

#include <optional>
#include <string>
#include <vector>

#include "infer_images.hpp"
#include "vtakit/network/compiled_network.hpp"
#include "vtakit/support/npy.hpp"

namespace vtakit::cli {

/// A .npy, a JPEG or a PNG.
struct InputFile {
  /// Throws Error if it is none of those, or is damaged.
  explicit InputFile(std::string file_name);

  /// Empty for an image.
  ops::Shape array_shape() const;

  std::string name;
  std::optional<NpyArray> array;
  /// An image is read again when its turn comes, unless it came through a pipe.
  std::optional<std::string> piped_image;
};

/// The samples in the input files of `vtakit infer`. The files go to the model's inputs in turn.
/// Threads may share it.
class SampleFiles {
 public:
  /// Throws Error for any file that does not fit its input.
  SampleFiles(std::vector<InputFile> files, const network::CompiledNetwork& network,
              ImageOptions images);

  size_t size() const { return places_.front().size(); }
  /// "cat.jpg", or "batch.npy[7]". Where a sample has several slices, this can name one of them.
  std::string name(size_t sample, int64_t slice = 0, int64_t slices = 1) const;
  /// An array for each input.
  std::vector<ops::Array> get(size_t sample) const;

 private:
  struct Place {
    size_t file = 0;
    int64_t index = 0;
    int64_t count = 1;  // Of the samples in that file.
  };

  int64_t samples_in(const InputFile& file, const network::Terminal& input) const;

  std::vector<network::Terminal> inputs_;
  ImageOptions images_;
  std::vector<InputFile> files_;
  std::vector<std::vector<Place>> places_;  // Of each input, for each sample.
};

}  // namespace vtakit::cli
