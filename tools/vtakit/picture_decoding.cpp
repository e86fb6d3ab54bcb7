#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "picture.hpp"
#include "vtakit/isa/error.hpp"

#ifdef VTAKIT_HAS_STB
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#include <stb_image.h>
#endif

namespace vtakit::cli {
namespace {

constexpr std::string_view kJpegStart = "\xFF\xD8\xFF";
constexpr std::string_view kPngStart = "\x89PNG";

#ifdef VTAKIT_HAS_STB

// Cameras store the sensor's rows, and say in the EXIF tag Orientation, from 1 to 8, how to turn
// them. That is an entry of the first directory of a TIFF structure near the start of the file.
uint32_t orientation_of(std::string_view file) {
  constexpr std::string_view kExif{"Exif\0\0", 6};
  constexpr uint32_t kOrientationTag = 0x112;
  constexpr uint64_t kEntryBytes = 12;
  const size_t start = file.substr(0, 1 << 17).find(kExif);
  if (!file.starts_with(kJpegStart) || start == std::string_view::npos) return 1;
  const std::string_view tiff = file.substr(start + kExif.size());
  const auto number_at = [&](uint64_t offset, size_t bytes) {
    uint32_t number = 0;
    for (size_t i = 0; i < bytes && offset + bytes <= tiff.size(); ++i) {
      number = number << 8 | uint8_t(tiff[size_t(offset) + (tiff[0] == 'M' ? i : bytes - 1 - i)]);
    }
    return number;
  };
  const uint64_t directory = number_at(4, 4);
  for (uint32_t i = 0; i < number_at(directory, 2); ++i) {
    const uint64_t entry = directory + 2 + i * kEntryBytes;
    if (number_at(entry, 2) == kOrientationTag) return number_at(entry + 8, 2);
  }
  return 1;
}

// `stored` has an alpha after the channels of each pixel.
Picture upright_on_white(const uint8_t* stored, Size size, int channels, uint32_t orientation) {
  const auto is_any_of = [&](std::initializer_list<uint32_t> values) {
    return std::ranges::count(values, orientation) != 0;
  };
  const bool swaps_axes = is_any_of({5, 6, 7, 8});
  const bool reverses_rows = is_any_of({3, 4, 6, 7});
  const bool reverses_columns = is_any_of({2, 3, 7, 8});
  Picture picture{size.height, size.width, channels};
  if (swaps_axes) std::swap(picture.height, picture.width);
  picture.bytes.resize(size_t(size.height * size.width * channels));
  uint8_t* next = picture.bytes.data();
  for (int64_t y = 0; y < picture.height; ++y) {
    for (int64_t x = 0; x < picture.width; ++x) {
      int64_t row = swaps_axes ? x : y;
      int64_t column = swaps_axes ? y : x;
      if (reverses_rows) row = size.height - 1 - row;
      if (reverses_columns) column = size.width - 1 - column;
      const uint8_t* pixel = stored + (row * size.width + column) * (channels + 1);
      for (int i = 0; i < channels; ++i) {
        *next++ = uint8_t(255 - ((255 - pixel[i]) * pixel[channels] + 127) / 255);
      }
    }
  }
  return picture;
}

[[noreturn]] void refuse_picture() {
  const char* reason = stbi_failure_reason();
  throw Error(fmt::format("the image is damaged, or of a kind that cannot be decoded ({})",
                          reason != nullptr ? reason : "no cause is known"));
}

#endif

}  // namespace

bool is_picture(std::string_view file) {
  return file.starts_with(kJpegStart) || file.starts_with(kPngStart);
}

#ifdef VTAKIT_HAS_STB

void require_decodable(std::string_view file) {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  int width = 0;
  int height = 0;
  if (file.size() > INT32_MAX ||
      stbi_info_from_memory(reinterpret_cast<const uint8_t*>(file.data()), int(file.size()), &width,
                            &height, nullptr) == 0) {
    refuse_picture();
  }
  if (int64_t{width} * height > kMostPixels) {
    throw Error(fmt::format("the image has {} x {} pixels; the limit is 2^28", width, height));
  }
}

Picture decode_picture(std::string_view file, int channels) {
  require_decodable(file);
  int width = 0;
  int height = 0;
  const std::unique_ptr<uint8_t, void (*)(void*)> stored(
      stbi_load_from_memory(reinterpret_cast<const uint8_t*>(file.data()), int(file.size()), &width,
                            &height, nullptr, channels + 1),
      stbi_image_free);
  if (!stored) refuse_picture();
  return upright_on_white(stored.get(), {height, width}, channels, orientation_of(file));
}

#else

void require_decodable(std::string_view /*file*/) {
  throw Error("this build decodes no images: install libstb-dev and build again, or give a .npy");
}

Picture decode_picture(std::string_view file, int /*channels*/) {
  require_decodable(file);
  return {};
}

#endif

}  // namespace vtakit::cli
