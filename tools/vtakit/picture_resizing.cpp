// Networks learn from pictures that Pillow has resized, and lose accuracy under another filter.

#include <algorithm>
#include <cmath>

#include "picture.hpp"

namespace vtakit::cli {
namespace {

// Keys's cubic with a = -1/2, which reaches two pixels each way.
double cubic(double distance) {
  const double x = std::abs(distance);
  if (x >= 2) return 0;
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
}

// The pixels from `first` on that make one new pixel.
struct Taps {
  int64_t first = 0;
  std::vector<float> weights;
};

// For the middle `kept` pixels of a line that goes from `length` pixels to `scaled`. Where it
// shrinks, the filter widens, so that every old pixel counts.
std::vector<Taps> taps_along(int64_t length, int64_t scaled, int64_t kept) {
  const double step = double(length) / double(scaled);
  const double spread = std::max(step, 1.0);
  const int64_t margin = (scaled - kept) / 2;
  std::vector<Taps> all;
  for (int64_t i = margin; i < margin + kept; ++i) {
    const double centre = (double(i) + 0.5) * step;
    Taps& taps = all.emplace_back();
    taps.first = std::max<int64_t>(std::llround(centre - 2 * spread), 0);
    const int64_t end = std::min<int64_t>(std::llround(centre + 2 * spread), length);
    float sum = 0;
    for (int64_t old = taps.first; old < end; ++old) {
      sum += taps.weights.emplace_back(float(cubic((double(old) + 0.5 - centre) / spread)));
    }
    for (float& weight : taps.weights) weight /= sum;
  }
  return all;
}

// Filters each row, and makes a column of it. So a second pass filters the other axis, and turns
// the picture back.
Picture filtered_and_transposed(const Picture& from, const std::vector<Taps>& columns) {
  const int64_t channels = from.channels;
  Picture to{std::ssize(columns), from.height, channels};
  to.bytes.resize(size_t(to.height * to.width * channels));
  for (int64_t y = 0; y < from.height; ++y) {
    for (int64_t x = 0; x < to.height; ++x) {
      const Taps& taps = columns[size_t(x)];
      for (int64_t channel = 0; channel < channels; ++channel) {
        auto old = size_t((y * from.width + taps.first) * channels + channel);
        float sum = 0.5F;
        for (const float weight : taps.weights) {
          sum += weight * float(from.bytes[old]);
          old += size_t(channels);
        }
        to.bytes[size_t((x * to.width + y) * channels + channel)] =
            uint8_t(std::clamp(sum, 0.0F, 255.0F));
      }
    }
  }
  return to;
}

}  // namespace

Picture resize_and_crop(const Picture& picture, Size scaled, Size kept) {
  const Picture narrowed =
      filtered_and_transposed(picture, taps_along(picture.width, scaled.width, kept.width));
  return filtered_and_transposed(narrowed, taps_along(picture.height, scaled.height, kept.height));
}

}  // namespace vtakit::cli
