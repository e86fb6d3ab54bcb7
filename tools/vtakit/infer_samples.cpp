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

SampleFiles::SampleFiles(const std::vector<std::string>& files,
                         const network::CompiledNetwork& network, ImageOptions images)
    : inputs_(network.inputs), images_(std::move(images)), places_(inputs_.size()) {
  if (inputs_.empty()) throw Error("the model has no input");
  if (files.size() % inputs_.size() != 0) {
    std::vector<std::string_view> names;
    for (const network::Terminal& input : inputs_) names.emplace_back(input.name);
    throw Error(fmt::format("the model has {} inputs; give a file for each, in this order: {}",
                            names.size(), fmt::join(names, ", ")));
  }
  for (size_t file = 0; file < files.size(); ++file) {
    const size_t input = file % inputs_.size();
    files_.push_back(open(files[file], inputs_[input]));
    for (int64_t i = 0; i < files_.back().samples; ++i) places_[input].push_back({file, i});
  }
  for (size_t input = 1; input < inputs_.size(); ++input) {
    if (places_[input].size() == size()) continue;
    throw Error(fmt::format(R"(the inputs differ in their samples: "{}" has {}, and "{}" {})",
                            inputs_[0].name, size(), inputs_[input].name, places_[input].size()));
  }
}

SampleFiles::File SampleFiles::open(const std::string& name, const network::Terminal& input) const {
  return parse_file(name, kLargestInputFile, [&](std::string_view content) {
    File file{name};
    if (is_npy(content)) {
      file.array = parse_npy(content);
      file.samples = count_samples(input, view_of(*file.array));
      return file;
    }
    if (!is_picture(content)) throw Error("this is not a .npy, a JPEG or a PNG");
    images_.require_fit(input);
    require_decodable(content);
    if (!std::filesystem::is_regular_file(name)) file.piped_image = content;
    return file;
  });
}

std::string SampleFiles::name(size_t sample) const {
  const auto [file, index] = places_.front()[sample];
  const std::string& whole = files_[file].name;
  return files_[file].samples == 1 ? whole : fmt::format("{}[{}]", whole, index);
}

std::vector<ops::Array> SampleFiles::get(size_t sample) const {
  std::vector<ops::Array> arrays;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const network::Terminal& input = inputs_[i];
    const Place place = places_[i][sample];
    const File& file = files_[place.file];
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
