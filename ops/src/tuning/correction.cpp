#include "tuning/correction.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <cmath>
#include <random>

#include "refuse.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/support/json.hpp"

namespace vtakit::ops {
namespace {

constexpr int kPredictorFormat = 2;
constexpr uint64_t kLargestPredictor = 1 << 22;
constexpr int kFirstFeatures = 32;  // All that format 1 had.
constexpr int kHiddenUnits = 512;

// From the features that a format reads to its outputs, of which the first is the answer.
std::vector<int> layer_widths(int format) {
  if (format == 1) return {kFirstFeatures, 64, 32, 4};
  return {Features::kCount, kHiddenUnits, 1};
}

Design with_memory(Design design, uint32_t times_later, uint32_t times_narrower) {
  design.memory_latency *= times_later;
  design.bus_bits /= times_narrower;
  return design;
}

std::string identify(const Design& design) {
  Shape numbers{design.bus_bits, design.memory_latency};
  for (const ConfigKey& key : kConfigKeys) numbers.push_back(design.config.*key.value);
  return fmt::format("{} {}", name(design.core), to_string(numbers));
}

// A unit a row, with its bias last. Each faces a random way, and bends at a random sample.
Eigen::MatrixXf random_units(std::span<const Correction::Sample> samples, uint64_t seed) {
  constexpr float kFirstFeaturesWeight = 0.2F;  // They tell less than the others.
  std::mt19937_64 random(seed);
  std::normal_distribution<float> spread(0, 1 / std::sqrt(float(Features::kCount * kHiddenUnits)));
  Eigen::MatrixXf units = Eigen::MatrixXf::Zero(kHiddenUnits, Features::kCount + 1);
  for (int unit = 0; unit < kHiddenUnits; ++unit) {
    const Features& bend = samples[size_t(random() % samples.size())].features;
    for (int i = 0; i < Features::kCount; ++i) {
      units(unit, i) = spread(random) * (i < kFirstFeatures ? kFirstFeaturesWeight : 1);
      units(unit, Features::kCount) -= units(unit, i) * bend.values[size_t(i)];
    }
  }
  return units;
}

// One layer's outputs, before the ReLU.
Eigen::VectorXf apply_layer(const float* weights, int width, std::span<const float> inputs) {
  const Eigen::Map<const Eigen::MatrixXf> layer(weights, width, std::ssize(inputs) + 1);
  Eigen::VectorXf sums = layer.col(std::ssize(inputs));
  for (size_t i = 0; i < inputs.size(); ++i) sums += inputs[i] * layer.col(Eigen::Index(i));
  return sums;
}

}  // namespace

FeatureFinder::FeatureFinder(const Contraction& contraction, const Design& design)
    : predict_(contraction, design),
      with_slower_memory_{Predictor(contraction, with_memory(design, 4, 1)),
                          Predictor(contraction, with_memory(design, 16, 1)),
                          Predictor(contraction, with_memory(design, 1, 2))} {}

// Stored predictors rest on the order and the scales, so add features only at the end.
Features FeatureFinder::operator()(const Schedule& s, const Tiling& tiling) {
  const Forecast f = predict_(s, tiling);
  // Costs count as shares of the predicted time, which lets small shapes teach about large ones.
  std::vector<double> shares{f.multiplying, f.epilogue, f.instructions, f.micro_op_loads, f.tiles,
                             f.steps,       64};
  for (const Forecast::Traffic& traffic : {f.input, f.weights, f.output}) {
    shares.insert(shares.end(), {traffic.beats, 4 * traffic.bursts, 16 * traffic.instructions});
  }
  for (double& share : shares) share /= f.cycles;

  Features features{.predicted = f.cycles};
  size_t count = 0;
  const auto add = [&](double value) { features.values.at(count++) = float(value); };
  const auto add_log = [&](double value, float typical_log) {
    add((std::log2(float(value)) - typical_log) / 4);
  };
  for (const double share : shares) add_log(share + 0x1p-10, -4);
  for (const int64_t size :
       {s.groups, s.rows, s.columns, s.depth, s.outputs[0], s.outputs[1], s.outputs[2],
        s.taps[0] * s.taps[1] * s.taps[2], s.input_slots, s.weight_slots}) {
    add_log(double(size), 1);
  }
  add_log(f.steps / f.tiles, 2);
  add_log(f.tiles, 3);
  for (const bool flag :
       {s.input_slots == 1, s.weight_slots == 1, s.sum_slots == 1, s.columns_outside}) {
    add(flag ? 1 : 0);
  }
  for (const double share : shares) add(2 * std::sqrt(share));
  for (Predictor& slower : with_slower_memory_) add(std::log2(slower(s, tiling).cycles / f.cycles));
  return features;
}

double Correction::cycles(const Features& features) const {
  const std::vector<int> widths = layer_widths(format_);
  Eigen::VectorXf values = Eigen::VectorXf::Map(features.values.data(), widths[0]);
  const float* weights = weights_.data();
  for (size_t layer = 1; layer < widths.size(); ++layer) {
    if (layer > 1) values = values.cwiseMax(0);
    values = apply_layer(weights, widths[layer], {values.data(), size_t(values.size())});
    weights += (widths[layer - 1] + 1) * widths[layer];
  }
  return features.predicted * std::exp2(std::clamp(values[0], -20.0F, 20.0F));
}

// The hidden units stay random, so the output's weights are a ridge regression, in closed form.
Correction Correction::fit(std::span<const Sample> samples, uint64_t seed,
                           const Progress& progress) {
  constexpr double kRidge = 0.003;
  constexpr int kUnknowns = kHiddenUnits + 1;
  const Eigen::MatrixXf units = random_units(samples, seed);
  Eigen::MatrixXd normal = kRidge * Eigen::MatrixXd::Identity(kUnknowns, kUnknowns);
  Eigen::VectorXd target = Eigen::VectorXd::Zero(kUnknowns);
  Eigen::VectorXd hidden = Eigen::VectorXd::Ones(kUnknowns);  // The last stays 1, for the bias.
  for (size_t i = 0; i < samples.size(); ++i) {
    const auto& [features, cycles] = samples[i];
    hidden.head(kHiddenUnits) =
        apply_layer(units.data(), kHiddenUnits, features.values).cwiseMax(0).cast<double>();
    normal.selfadjointView<Eigen::Lower>().rankUpdate(hidden);
    target += hidden * std::log2(cycles / features.predicted);
    if (progress) progress("training", i + 1, samples.size());
  }
  const Eigen::VectorXd output = normal.ldlt().solve(target);

  Correction correction;
  correction.format_ = kPredictorFormat;
  correction.weights_.assign(units.data(), units.data() + units.size());
  correction.weights_.insert(correction.weights_.end(), output.begin(), output.end());
  return correction;
}

Correction Correction::load(const std::filesystem::path& file, const Design& design) {
  return parse_file(file, kLargestPredictor, [&](std::string_view text) {
    const JsonInput stored = JsonInput::parse(text);
    Correction correction;
    correction.format_ = int(stored["format"].integer(1, INT32_MAX));
    if (correction.format_ > kPredictorFormat) {
      refuse("the predictor has format {}, and this vtakit reads up to {}; fit it again",
             correction.format_, kPredictorFormat);
    }
    if (stored["design"].text() != identify(design)) {
      refuse("the predictor was fitted for the design {}, not {}", stored["design"].text(),
             identify(design));
    }
    for (const JsonInput& weight : stored["weights"].items()) {
      if (std::abs(weight.number()) > 1e6) weight.refuse("is too large");
      correction.weights_.push_back(float(weight.number()));
    }
    const std::vector<int> widths = layer_widths(correction.format_);
    int count = 0;
    for (size_t i = 1; i < widths.size(); ++i) count += (widths[i - 1] + 1) * widths[i];
    if (std::ssize(correction.weights_) != count) {
      stored["weights"].refuse(fmt::format("must hold {} numbers", count));
    }
    return correction;
  });
}

void Correction::require_replaceable(const std::filesystem::path& file) {
  require_writable(file);
  if (!std::filesystem::is_regular_file(file) || std::filesystem::is_empty(file)) return;
  try {
    const JsonInput stored = JsonInput::parse(read_own_file(file, kLargestPredictor));
    stored.allow_keys({"format", "design", "weights"});
    stored["weights"].items();
  } catch (const Error&) {
    refuse("{} exists and is not a predictor; name a new file, or remove it", file.string());
  }
}

void Correction::save(const std::filesystem::path& file, const Design& design) const {
  const JsonObject stored{{"format", format_}, {"design", identify(design)}, {"weights", weights_}};
  write_file(file, JsonOutput(stored).line() + "\n");
}

}  // namespace vtakit::ops
