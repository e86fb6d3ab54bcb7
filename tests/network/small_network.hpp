#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "support/support.hpp"
#include "vtakit/network/compiled_network.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::test {

/// Two inputs, two outputs and a rearrangement on the host, with a plain reference:
///
///     sums   = quantise(image) x weights >> 8     image is float32 [1, H, W, C]
///     scores = softmax(dequantise(sums))          float32 [1, H, W, O], along O
///     turned = max(transpose(sums), floor)        int8 [1, O, W, H], as is floor
struct SmallNetwork {
  static constexpr int64_t kHeight = 2, kWidth = 3, kChannels = 5, kOutputs = 7;
  static constexpr int64_t kPixels = kHeight * kWidth;
  static constexpr network::Quantisation kImage{0.25, -3};
  static constexpr network::Quantisation kSums{0.125, 4};

  explicit SmallNetwork(const Design& design = {}, Target target = Target::Vtakit) {
    using namespace ops;
    std::mt19937 random(1);
    weights = random_values<int8_t>(kOutputs * kChannels, random);

    Chain chain(design, {}, target);
    const Tensor image = chain.input(DType::Int8, {1, kChannels, kHeight, kWidth});
    const Tensor floor = chain.input(DType::Int8, {1, kOutputs, kWidth, kHeight});
    chain.begin_layer(0);
    const Tensor sums = conv(image, chain.constant({weights, {kOutputs, kChannels, 1, 1}}), {},
                             {.output = {DType::Int8}, .shift = 8});
    chain.begin_layer(1);
    const Tensor pixels =
        reshape(to_nc1hwc0(sums, ImageLayout::Nchw, kOutputs), {kHeight, kWidth, kOutputs});
    const Tensor mixed = transpose(pixels, {1, 0, 2});
    const Tensor turned = elementwise(
        Binary::Max, reshape(transpose(mixed, {2, 0, 1}), floor.shape()), floor, {DType::Int8});

    compiled.executable = chain.executable();
    compiled.inputs = {{.name = "image",
                        .shape = {1, kHeight, kWidth, kChannels},
                        .value = chain.id_of(image),
                        .axes = {0, 3, 1, 2},
                        .on_device = kImage},
                       {.name = "floor",
                        .type = DType::Int8,
                        .shape = floor.shape(),
                        .value = chain.id_of(floor)}};
    compiled.outputs = {{.name = "scores",
                         .shape = {1, kHeight, kWidth, kOutputs},
                         .value = chain.id_of(sums),
                         .axes = {0, 3, 1, 2},
                         .on_device = kSums,
                         .softmax_axis = 3},
                        {.name = "turned",
                         .type = DType::Int8,
                         .shape = floor.shape(),
                         .value = chain.id_of(turned)}};
    compiled.layers = {{"<b>first</b>\x1B[2J", {"Conv"}, false, kPixels * kChannels * kOutputs},
                       {"second", {"Transpose", "Max"}},
                       {"last", {"Softmax"}, true}};
  }

  /// Of one pixel and one output channel.
  int32_t sum(const float* pixel, int64_t output) const {
    int32_t total = 0;
    for (int64_t c = 0; c < kChannels; ++c) {
      const double q = std::nearbyint(pixel[c] / kImage.scale) + kImage.zero_point;
      total += int32_t(std::clamp(q, -128.0, 127.0)) * weights[size_t(output * kChannels + c)];
    }
    return std::clamp(total >> 8, -128, 127);
  }

  std::vector<int8_t> weights;
  network::CompiledNetwork compiled;
};

/// Inputs for it. Many pixels lie halfway between two steps, and some saturate.
struct SmallInputs {
  explicit SmallInputs(int64_t samples) : count(samples) {
    using N = SmallNetwork;
    std::mt19937 random(2);
    image.resize(size_t(count * N::kPixels * N::kChannels));
    for (float& value : image) value = float(int(random() % 600) - 300) / 8;
    floor = random_values<int8_t>(size_t(count * N::kPixels * N::kOutputs), random);
  }

  std::vector<ops::View> views() const {
    using N = SmallNetwork;
    return {{image, {count, N::kHeight, N::kWidth, N::kChannels}},
            {floor, {count, N::kOutputs, N::kWidth, N::kHeight}}};
  }

  int64_t count;
  std::vector<float> image;
  std::vector<int8_t> floor;
};

}  // namespace vtakit::test
