#include "infer_classes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "vtakit/isa/files.hpp"
#include "vtakit/network/quantisation.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::cli {
namespace {

// Blank lines mean nothing, nor do blanks around a name.
std::vector<std::string> labels_on_lines(std::string_view text) {
  std::vector<std::string> labels;
  for (size_t start = 0; (start = text.find_first_not_of(" \t\r\n", start)) < text.size();) {
    const std::string_view line = text.substr(start, text.find_first_of("\r\n", start) - start);
    labels.emplace_back(line.substr(0, line.find_last_not_of(" \t") + 1));
    start += line.size();
  }
  return labels;
}

// ["tench", ...], or {"0": "tench", ...} alone or as the id2label of a Hugging Face configuration.
// Keras's {"0": ["n01440764", "tench"], ...} has the name last.
std::vector<std::string> labels_in_json(const JsonInput& json) {
  std::vector<JsonInput> entries;
  if (json.is_array()) {
    entries = json.items();
  } else {
    const JsonInput by_index = json.find("id2label").value_or(json);
    const size_t count = by_index.keys().size();
    for (size_t i = 0; i < count; ++i) entries.push_back(by_index[std::to_string(i)]);
  }
  std::vector<std::string> labels;
  for (const JsonInput& entry : entries) {
    const bool is_list = entry.is_array() && !entry.items().empty();
    labels.push_back((is_list ? entry.items().back() : entry).text());
  }
  return labels;
}

}  // namespace

std::vector<std::string> read_labels(const std::filesystem::path& file,
                                     const network::Terminal& output) {
  constexpr uint64_t kLargestLabelFile = 1 << 26;
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return parse_file(file, kLargestLabelFile, [&](std::string_view text) {
    if (text.find('\0') < text.size()) throw Error("this is not UTF-8 text: save it as that");
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    std::vector<std::string> labels = file.extension() == ".json" || text.starts_with('{')
                                          ? labels_in_json(JsonInput::parse(text))
                                          : labels_on_lines(text);
    const int64_t values = ops::count_values(output.shape);
    const int64_t classes = output.shape.size() > 1 ? values / output.shape[0] : values;
    if (std::ssize(labels) != classes && std::ssize(labels) != values) {
      throw Error(fmt::format(
          "it has {} labels, and the output \"{}\" has {} classes; give one on each line, with no "
          "heading",
          labels.size(), output.name, classes));
    }
    return labels;
  });
}

std::vector<RankedClass> best_classes(const network::Terminal& output, const ops::View& scores,
                                      size_t count) {
  const ops::Array flat = ops::Array(scores).reshaped({ops::count_values(scores.shape)});
  const ops::Array numbers = network::dequantise(flat);
  ops::Array chances = network::dequantise(flat, output.in_model.value_or(network::Quantisation{}));
  if (!output.softmax_axis) chances = network::softmax(std::move(chances), 0);
  const bool has_meaning = !is_integer(output.type) || output.in_model;

  std::vector<RankedClass> classes;
  for (const float score : numbers.values<float>()) {
    const size_t index = classes.size();
    classes.push_back({index, score});
    if (has_meaning) classes.back().probability = chances.values<float>()[index];
  }
  std::ranges::stable_sort(classes, std::greater(), &RankedClass::score);
  classes.resize(std::min(count, classes.size()));
  return classes;
}

}  // namespace vtakit::cli
