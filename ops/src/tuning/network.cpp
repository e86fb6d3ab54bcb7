#include "tuning/network.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include "refuse.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::ops {
namespace {

constexpr int kPredictorFormat = 1;
constexpr uint64_t kLargestFile = 1 << 20;

// Costs count as shares of the predicted time, which lets small shapes teach about large ones.
void write_features(const Schedule& s, const Forecast& f, std::span<float> features) {
  auto next = features.begin();
  const auto add = [&](double value, float typical_log) {
    *next++ = (std::log2(float(value)) - typical_log) / 4;
  };
  const auto add_share = [&](double cycles) { add(cycles / f.cycles + 0x1p-10, -4); };
  for (const double cycles :
       {f.multiplying, f.epilogue, f.instructions, f.micro_op_loads, f.tiles, f.steps, 64.0}) {
    add_share(cycles);
  }
  for (const Forecast::Traffic& traffic : {f.input, f.weights, f.output}) {
    for (const double count : {traffic.beats, 4 * traffic.bursts, 16 * traffic.instructions}) {
      add_share(count);
    }
  }
  for (const int64_t size :
       {s.groups, s.rows, s.columns, s.depth, s.outputs[0], s.outputs[1], s.outputs[2],
        s.taps[0] * s.taps[1] * s.taps[2], s.input_slots, s.weight_slots}) {
    add(double(size), 1);
  }
  add(f.steps / f.tiles, 2);
  add(f.tiles, 3);
  for (const bool flag :
       {s.input_slots == 1, s.weight_slots == 1, s.sum_slots == 1, s.columns_outside}) {
    *next++ = flag ? 1 : 0;
  }
}

// Calls visit(layer) with each layer's index as a constant, so that its loops vectorise.
template <size_t... kLayers>
void for_layers(const auto& visit) {
  (visit(std::integral_constant<size_t, kLayers>()), ...);
}

std::string identify(const Design& design) {
  Shape numbers{design.bus_bits, design.memory_latency};
  for (const ConfigKey& key : kConfigKeys) numbers.push_back(design.config.*key.value);
  return fmt::format("{} {}", name(design.core), to_string(numbers));
}

}  // namespace

float Network::forward(Activations& values) const {
  for_layers<0, 1, 2>([&](auto layer) {
    constexpr size_t kInputs = kWidths[layer];
    constexpr size_t kOutputs = kWidths[layer + 1];
    const float* rows = &weights_[offset_of(layer)];
    std::array<float, kOutputs> sums;
    std::copy_n(rows + kInputs * kOutputs, kOutputs, sums.begin());
    for (size_t i = 0; i < kInputs; ++i) {
      const float input = values[layer][i];
      if (input == 0) continue;
      for (size_t o = 0; o < kOutputs; ++o) sums[o] += input * rows[i * kOutputs + o];
    }
    const float floor = layer + 2 < kWidths.size() ? 0 : -INFINITY;
    for (size_t o = 0; o < kOutputs; ++o) values[layer + 1][o] = std::max(sums[o], floor);
  });
  return values.back()[0];
}

void Network::backward(const Activations& values, float error, std::vector<float>& gradient) const {
  std::array<float, kHidden> errors{error};
  for_layers<2, 1, 0>([&](auto layer) {
    constexpr size_t kInputs = kWidths[layer];
    constexpr size_t kOutputs = kWidths[layer + 1];
    const std::array<float, kHidden> after = std::exchange(errors, {});
    for (size_t i = 0; i <= kInputs; ++i) {
      const float input = i < kInputs ? values[layer][i] : 1;
      if (input == 0) continue;
      const size_t row = offset_of(layer) + i * kOutputs;
      for (size_t o = 0; o < kOutputs; ++o) gradient[row + o] += input * after[o];
      if (layer == 0 || i == kInputs) continue;
      errors[i] = std::inner_product(after.begin(), after.begin() + kOutputs, &weights_[row], 0.0F);
    }
  });
}

double Network::cycles(const Schedule& schedule, const Forecast& forecast) const {
  Activations values;
  write_features(schedule, forecast, values[0]);
  return forecast.cycles * std::exp2(std::clamp(forward(values), -20.0F, 20.0F));
}

// Adam on the squared error, with a rate that falls along a cosine.
Network Network::train(const std::vector<Sample>& samples, uint64_t seed,
                       const Progress& progress) {
  constexpr size_t kRounds = 100;

  constexpr size_t kBatch = 32;
  constexpr float kRate = 3e-3F;
  constexpr float kDecay = 0.05F;

  const size_t batches = 2 * samples.size() / kBatch + 1;  // Two passes a round.

  std::mt19937_64 random(seed);
  Network network;
  for (size_t layer = 0; layer + 2 < kWidths.size(); ++layer) {
    std::normal_distribution<float> spread(0, std::sqrt(2.0F / float(kWidths[layer])));
    std::generate_n(&network.weights_[offset_of(layer)], kWidths[layer] * kWidths[layer + 1],
                    [&] { return spread(random); });
  }
  std::vector<std::array<float, kFeatures>> features(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    write_features(samples[i].schedule, samples[i].forecast, features[i]);
  }

  std::vector<float> gradient(kWeights), mean(kWeights), square(kWeights);
  for (size_t round = 0; round < kRounds; ++round) {
    const float rate =
        kRate * (1 + std::cos(std::numbers::pi_v<float> * float(round) / kRounds)) / 2;
    for (size_t batch = 0; batch < batches; ++batch) {
      std::ranges::fill(gradient, 1e-12F);  // Keeps the averages clear of slow subnormal numbers.
      for (size_t n = 0; n < kBatch; ++n) {
        const size_t i = random() % samples.size();
        Activations values;
        std::ranges::copy(features[i], values[0].begin());
        const auto wanted = float(std::log2(samples[i].cycles / samples[i].forecast.cycles));
        network.backward(values, (network.forward(values) - wanted) / kBatch, gradient);
      }
      for (size_t w = 0; w < kWeights; ++w) {
        mean[w] += 0.1F * (gradient[w] - mean[w]);
        square[w] += 0.01F * (gradient[w] * gradient[w] - square[w]);
        network.weights_[w] -=
            rate * (mean[w] / (std::sqrt(square[w]) + 1e-8F) + kDecay * network.weights_[w]);
      }
    }
    if (progress) progress("training", round + 1, kRounds);
  }
  return network;
}

Network Network::load(const std::filesystem::path& file, const Design& design) {
  return parse_file(file, kLargestFile, [&](std::string_view text) {
    const JsonInput stored = JsonInput::parse(text);
    if (const int64_t format = stored["format"].integer(1, INT32_MAX); format != kPredictorFormat) {
      refuse("the predictor has format {}, and this vtakit reads {}; fit it again", format,
             kPredictorFormat);
    }
    if (stored["design"].text() != identify(design)) {
      refuse("the predictor was fitted for the design {}, not {}", stored["design"].text(),
             identify(design));
    }
    const std::vector<JsonInput> weights = stored["weights"].items();
    if (weights.size() != kWeights) {
      stored["weights"].refuse(fmt::format("must hold {} numbers", kWeights));
    }
    Network network;
    for (size_t i = 0; i < kWeights; ++i) {
      if (std::abs(weights[i].number()) > 1e6) weights[i].refuse("is too large");
      network.weights_[i] = float(weights[i].number());
    }
    return network;
  });
}

void Network::require_replaceable(const std::filesystem::path& file) {
  require_writable(file);
  if (!std::filesystem::is_regular_file(file) || std::filesystem::is_empty(file)) return;
  try {
    const JsonInput stored = JsonInput::parse(read_own_file(file, kLargestFile));
    stored.allow_keys({"format", "design", "weights"});
    stored["weights"].items();
  } catch (const Error&) {
    refuse("{} exists and is not a predictor; name a new file, or remove it", file.string());
  }
}

void Network::save(const std::filesystem::path& file, const Design& design) const {
  std::string numbers;
  for (const float weight : weights_) {
    numbers += fmt::format("{}{}", numbers.empty() ? "" : ",", weight);
  }
  write_file(file, fmt::format("{{\"format\": {}, \"design\": {}, \"weights\": [{}]}}\n",
                               kPredictorFormat, json_string(identify(design)), numbers));
}

}  // namespace vtakit::ops
