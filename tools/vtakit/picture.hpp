#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace vtakit::cli {

/// Bytes, row by row, with the channels of a pixel together.
struct Picture {
  int64_t height = 0;
  int64_t width = 0;
  int64_t channels = 0;
  std::vector<uint8_t> bytes;
};

/// Whether the content of a file starts as a JPEG or a PNG does.
bool is_picture(std::string_view file);
/// Throws Error if its header is damaged, or asks for too much memory.
void require_decodable(std::string_view file);

/// As a viewer shows it: upright, and white where it is transparent. `channels` is 1 or 3.
Picture decode_picture(std::string_view file, int channels);

struct Size {
  int64_t height = 0;
  int64_t width = 0;
};
/// Resizes a picture to `scaled`, with Pillow's bicubic filter, and keeps its centre.
Picture resize_and_crop(const Picture& picture, Size scaled, Size kept);

}  // namespace vtakit::cli
