#include "vtakit/ops/workload.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <random>

#include "operators/conv.hpp"
#include "refuse.hpp"
#include "vtakit/ops/operators.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::ops {

Workload parse_workload(std::string_view json) {
  const JsonInput document = JsonInput::parse(json);
  const JsonInput object = document.find("workload").value_or(document);
  std::string op_name = object["op"].text();
  std::ranges::transform(op_name, op_name.begin(), [](uint8_t c) { return std::tolower(c); });
  const auto op = std::ranges::find(Workload::kOpNames, op_name);
  if (op == Workload::kOpNames.end()) {
    object["op"].refuse("must be dense, conv2d or conv2d_transpose");
  }
  Workload w{Workload::Op(op - Workload::kOpNames.begin())};

  std::vector<std::string_view> known{"op", "shift", "bias", "clip"};
  const auto read = [&](std::string_view key, int64_t& value, bool required, int64_t least = 1) {
    known.push_back(key);
    if (required || object.find(key)) value = object[key].integer(least, kMaxValues);
  };
  const bool dense = w.op == Workload::Op::Dense;
  read(dense ? "m" : "batch", w.batch, dense);
  read(dense ? "k" : "in_channels", w.in_channels, true);
  read(dense ? "n" : "out_channels", w.out_channels, true);
  if (!dense) {
    read("height", w.height, true);
    read("width", w.width, true);
    read("kernel", w.kernel, true);
    read("stride", w.stride, false);
    read("pad", w.pad, false, 0);
    read("groups", w.groups, false);
  }
  object.allow_keys(known);
  if (const auto shift = object.find("shift")) w.shift = int32_t(shift->integer(0, 31));
  if (const auto bias = object.find("bias")) w.bias = bias->boolean();
  if (const auto clip = object.find("clip")) {
    const std::vector<JsonInput> bounds = clip->items();
    if (bounds.size() != 2) clip->refuse("must be [lowest, highest]");
    w.clip.first = int32_t(bounds[0].integer(INT8_MIN, INT8_MAX));
    w.clip.second = int32_t(bounds[1].integer(w.clip.first, INT8_MAX));
  }
  return w;
}

std::string to_string(const Workload& w) {
  if (w.op == Workload::Op::Dense) {
    return fmt::format("dense {}x{}x{}", w.batch, w.in_channels, w.out_channels);
  }
  return fmt::format("{} {}x{}x{}x{} to {}, kernel {}, stride {}, pad {}{}",
                     Workload::kOpNames.at(size_t(w.op)), w.batch, w.in_channels, w.height, w.width,
                     w.out_channels, w.kernel, w.stride, w.pad,
                     w.groups > 1 ? fmt::format(", {} groups", w.groups) : "");
}

std::vector<Workload> random_workloads(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double least, double most) {  // Evenly in the logarithm.
    return std::llround(least * std::pow(most / least, double(random() % 1024) / 1023));
  };
  std::vector<Workload> workloads;
  while (workloads.size() < count) {
    Workload w{Workload::Op::Dense, between(1, 1024), between(32, 2048), between(16, 1024)};
    if (const uint64_t kind = random() % 8; kind > 2) {
      w = {kind == 7 ? Workload::Op::Conv2dTranspose : Workload::Op::Conv2d,
           between(1, 2),
           between(16, 512),
           between(16, 512),
           between(7, 64),
           between(7, 64),
           std::array{1, 3, 3, 5}[random() % 4],
           between(1, 2)};
      w.pad = w.kernel / 2;
    }
    w.shift = 10;
    w.bias = random() % 2 == 0;
    const int64_t macs =
        w.batch * w.in_channels * w.out_channels * w.height * w.width * w.kernel * w.kernel;
    if (macs <= 1 << 27) workloads.push_back(w);
  }
  return workloads;
}

Layer add_layer(Chain& chain, const Workload& w) {
  if (w.groups < 1 || w.in_channels % w.groups != 0) {
    refuse("{} input channels do not split into {} groups", w.in_channels, w.groups);
  }
  Shape data_shape{w.batch, w.in_channels};
  Shape weight_shape{w.out_channels, w.in_channels / w.groups};
  if (w.op != Workload::Op::Dense) {
    data_shape.insert(data_shape.end(), {w.height, w.width});
    weight_shape.insert(weight_shape.end(), {w.kernel, w.kernel});
  }
  const Tensor data = chain.input(DType::Int8, data_shape);
  const Tensor weights = chain.input(DType::Int8, weight_shape);
  Epilogue epilogue{.output = {DType::Int8}, .shift = w.shift, .clip = w.clip};
  if (w.bias) epilogue.offset = chain.input(DType::Int32, {w.out_channels});

  const Window window{.stride = {w.stride}, .pad = {w.pad}, .groups = w.groups};
  const bool transposed = w.op == Workload::Op::Conv2dTranspose;
  const Tensor output = w.op == Workload::Op::Dense ? matmul(data, weights, epilogue, Transpose::B)
                        : transposed                ? conv_spread(data, weights, window, epilogue)
                                     : conv_as_it_lies(data, weights, window, epilogue);
  const Shape& positions = transposed ? data_shape : output.shape();
  return {data, weights, epilogue.offset, output,
          uint64_t(count_values(positions) / positions[1] * count_values(weight_shape))};
}

Timing tune(const Workload& workload, const Design& design, const Tuning& tuning, Target target) {
  Chain chain(design, tuning, target);
  const Layer layer = add_layer(chain, workload);
  return {chain.choices().front(), chain.estimate(), layer.macs};
}

}  // namespace vtakit::ops
