#include "infer_images.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <sstream>

#include "picture.hpp"
#include "vtakit/isa/error.hpp"

namespace vtakit::cli {
namespace {

using network::Terminal;
using ops::DType;

// "0.5" or "0.485,0.456,0.406"
std::vector<double> parse_reals(const std::string& typed) {
  std::vector<double> reals;
  std::istringstream list(typed);
  for (std::string item; std::getline(list >> std::ws, item, ',');) {
    double real = 0;
    const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), real);
    if (error != std::errc() || *end != '\0' || !std::isfinite(real)) {
      throw Error(fmt::format("\"{}\" is not a number", item));
    }
    reals.push_back(real);
  }
  if (reals.size() != 1 && reals.size() != 3) throw Error("give one number, or three with commas");
  return reals;
}

struct ImageShape {
  Size size;
  int64_t channels = 0;
  bool has_channels_first = false;
};

ImageShape image_shape_of(const Terminal& input) {
  ops::Shape shape = input.shape;
  if (shape.size() == 4 && shape[0] == 1) shape.erase(shape.begin());
  const auto counts_channels = [](int64_t extent) { return extent == 1 || extent == 3; };
  if (shape.size() == 3 && (size_of(input.type) == 1 || input.type == DType::Float32)) {
    if (counts_channels(shape[0])) return {{shape[1], shape[2]}, shape[0], true};
    if (counts_channels(shape[2])) return {{shape[0], shape[1]}, shape[2], false};
  }
  throw Error(
      fmt::format("the input \"{}\" is {} {}, and not one image of 1 or 3 channels; give it a .npy",
                  input.name, name(input.type), ops::to_string(input.shape)));
}

// The least size of the picture's proportions that covers `least`.
Size covering(const Picture& picture, Size least) {
  const double factor = std::max(double(least.height) / double(picture.height),
                                 double(least.width) / double(picture.width));
  return {std::llrint(double(picture.height) * factor),
          std::llrint(double(picture.width) * factor)};
}

// For each channel, what was given or else ImageNet's. Grey takes the average of those.
std::vector<double> per_channel(std::vector<double> given, const std::array<double, 3>& imagenet,
                                int64_t channels) {
  if (given.empty() && channels == 3) return {imagenet.begin(), imagenet.end()};
  if (given.empty()) return {(imagenet[0] + imagenet[1] + imagenet[2]) / 3};
  given.resize(size_t(channels), given[0]);
  return given;
}

}  // namespace

void ImageOptions::declare(Arguments& arguments) {
  static constexpr std::array<std::string_view, 2> kCropNames{"centre", "none"};
  arguments.heading("Images");
  arguments.option("--resize", "N", "The shorter side before the crop [the model's x 256 / 224]",
                   [this](const std::string& typed) {
                     shorter_side_ = uint32_t(parse_number(typed, 1, UINT16_MAX));
                   });
  arguments.choice("--crop", crop_, kCropNames, "What to keep; none stretches the whole image");
  arguments.option("--mean", "R,G,B", "To subtract from pixels of 0 to 1 [0.485,0.456,0.406]",
                   [this](const std::string& typed) { mean_ = parse_reals(typed); });
  arguments.option("--std", "R,G,B", "To divide them by then [0.229,0.224,0.225]",
                   [this](const std::string& typed) {
                     deviation_ = parse_reals(typed);
                     if (std::ranges::min(deviation_) <= 0) throw Error("it must be above 0");
                   });
}

void ImageOptions::require_fit(const Terminal& input) const {
  const ImageShape shape = image_shape_of(input);
  const auto most_given = int64_t(std::max(mean_.size(), deviation_.size()));
  if (is_integer(input.type) && most_given != 0) {
    throw Error(fmt::format("the input \"{}\" takes pixels as {}, so --mean and --std do not apply",
                            input.name, name(input.type)));
  }
  if (most_given > shape.channels) {
    throw Error(fmt::format("the input \"{}\" is grey, so --mean and --std take one number each",
                            input.name));
  }
  if (shorter_side_ != 0 && crop_ == Crop::None) {
    throw Error("--crop none resizes to the model's own size, so --resize does not apply");
  }
  if (shorter_side_ != 0 && shorter_side_ < std::min(shape.size.height, shape.size.width)) {
    throw Error(fmt::format("--resize {} is less than the {} x {} pixels of the input \"{}\"",
                            shorter_side_, shape.size.width, shape.size.height, input.name));
  }
}

ops::Array ImageOptions::to_sample(std::string_view file, const Terminal& input) const {
  const auto [size, channels, has_channels_first] = image_shape_of(input);
  Picture picture = decode_picture(file, int(channels));
  if (shorter_side_ != 0 || picture.height != size.height || picture.width != size.width) {
    const auto shorter = double(std::min(size.height, size.width));
    const double margin = shorter_side_ != 0 ? shorter_side_ / shorter : 256.0 / 224;
    const Size least{std::llrint(double(size.height) * margin),
                     std::llrint(double(size.width) * margin)};
    picture = resize_and_crop(picture, crop_ == Crop::None ? size : covering(picture, least), size);
  }

  const std::vector<double> mean = per_channel(mean_, {0.485, 0.456, 0.406}, channels);
  const std::vector<double> deviation = per_channel(deviation_, {0.229, 0.224, 0.225}, channels);
  const size_t pixels = picture.bytes.size() / mean.size();
  const bool is_planar = has_channels_first;
  ops::Array sample(input.type, input.shape);
  ops::with_type(input.type, [&]<class T>(T) {
    const std::span<T> values = sample.values<T>();
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      for (size_t channel = 0; channel < mean.size(); ++channel) {
        const size_t place = pixel * mean.size() + channel;
        const double byte = picture.bytes[place];
        values[is_planar ? channel * pixels + pixel : place] =
            std::is_integral_v<T> ? T(byte + std::numeric_limits<T>::min())
                                  : T((byte / 255 - mean[channel]) / deviation[channel]);
      }
    }
  });
  return sample;
}

}  // namespace vtakit::cli
