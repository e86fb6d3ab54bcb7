#include "infer_samples.hpp"

#include <fmt/ranges.h>

#include "npy_arrays.hpp"
#include "picture.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/network/samples.hpp"

namespace vtakit::cli {
namespace {

constexpr uint64_t kLargestInputFile = uint64_t{1} << 33;

}  // namespace

InputFile::InputFile(std::string file_name) : name(std::move(file_name)) {
  parse_file(name, kLargestInputFile, [&](std::string_view content) {
    if (is_npy(content)) {
      array = parse_npy(content);
      return;
    }
    if (!is_picture(content)) throw Error("this is not a .npy, a JPEG or a PNG");
    require_decodable(content);
    if (!std::filesystem::is_regular_file(name)) piped_image = content;
  });
}

ops::Shape InputFile::array_shape() const { return array ? view_of(*array).shape : ops::Shape{}; }

SampleFiles::SampleFiles(std::vector<InputFile> files, const network::CompiledNetwork& network,
                         ImageOptions images)
    : inputs_(network.inputs),
      images_(std::move(images)),
      files_(std::move(files)),
      places_(inputs_.size()) {
  if (inputs_.empty()) throw Error("the model has no input");
  if (files_.size() % inputs_.size() != 0) {
    std::vector<std::string_view> names;
    for (const network::Terminal& input : inputs_) names.emplace_back(input.name);
    throw Error(fmt::format("the model has {} inputs; give a file for each, in this order: {}",
                            names.size(), fmt::join(names, ", ")));
  }
  for (size_t file = 0; file < files_.size(); ++file) {
    const size_t input = file % inputs_.size();
    const int64_t count = samples_in(files_[file], inputs_[input]);
    for (int64_t i = 0; i < count; ++i) places_[input].push_back({file, i, count});
  }
  for (size_t input = 1; input < inputs_.size(); ++input) {
    if (places_[input].size() == size()) continue;
    throw Error(fmt::format(R"(the inputs differ in their samples: "{}" has {}, and "{}" {})",
                            inputs_[0].name, size(), inputs_[input].name, places_[input].size()));
  }
}

int64_t SampleFiles::samples_in(const InputFile& file, const network::Terminal& input) const {
  try {
    if (file.array) return count_samples(input, view_of(*file.array));
    images_.require_fit(input);
    return 1;
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.name, error.what()));
  }
}

std::string SampleFiles::name(size_t sample, int64_t slice, int64_t slices) const {
  const auto [file, index, count] = places_.front()[sample];
  const std::string& whole = files_[file].name;
  return count * slices == 1 ? whole : fmt::format("{}[{}]", whole, index * slices + slice);
}

std::vector<ops::Array> SampleFiles::get(size_t sample) const {
  std::vector<ops::Array> arrays;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const network::Terminal& input = inputs_[i];
    const Place place = places_[i][sample];
    const InputFile& file = files_[place.file];
    const auto decode = [&](std::string_view image) { return images_.to_sample(image, input); };
    if (file.array) {
      arrays.emplace_back(sample_of(input, view_of(*file.array), place.index));
    } else {
      arrays.push_back(file.piped_image ? decode(*file.piped_image)
                                        : parse_file(file.name, kLargestInputFile, decode));
    }
  }
  return arrays;
}

}  // namespace vtakit::cli
