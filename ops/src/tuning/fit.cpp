#include <cmath>
#include <random>

#include "graph/graph.hpp"
#include "refuse.hpp"
#include "tuning/correction.hpp"
#include "tuning/schedules.hpp"
#include "tuning/search.hpp"
#include "vtakit/ops/workload.hpp"

namespace vtakit::ops {
namespace {

using Sample = Correction::Sample;
using Samples = std::vector<Sample>;

// The predictor's first choice, and others at random. Most come from near the top of its ranking,
// where the order matters, and a quarter from anywhere, so that the correction knows bad ones too.
Samples measure(const Contraction& contraction, const Hardware& hardware, Device& device,
                size_t count, std::mt19937_64& random) {
  Predictor predict(contraction, hardware.design);
  std::vector<Ranked> all;
  for_each_schedule(contraction, hardware, [&](const Schedule& schedule, const Tiling& tiling) {
    all.push_back({schedule, predict(schedule, tiling).cycles});
  });
  std::ranges::sort(all, {}, &Ranked::cycles);
  const double first = all[0].cycles;
  FeatureFinder features_of(contraction, hardware.design);
  const Stopwatch stopwatch(contraction, hardware, &device);
  Samples measured;
  while (measured.size() < count && !all.empty()) {
    const double limit = first * (measured.empty() ? 1 : measured.size() % 4 == 0 ? 8 : 1.5);
    const auto near =
        std::ranges::count_if(all, [&](const Ranked& one) { return one.cycles <= limit; });
    const auto picked = all.begin() + ptrdiff_t(random() % uint64_t(std::max<ptrdiff_t>(near, 1)));
    const Schedule& schedule = picked->schedule;
    measured.push_back({.features = features_of(schedule, {contraction, schedule}),
                        .cycles = double(stopwatch.cycles(schedule))});
    all.erase(picked);
  }
  return measured;
}

template <class Predict>
Accuracy judge(std::span<const Samples> shapes, Predict predict) {
  Accuracy mean;
  for (const Samples& samples : shapes) {
    for (const Sample& sample : samples) {
      mean.error +=
          std::abs(predict(sample) / sample.cycles - 1) / double(samples.size() * shapes.size());
    }
    const double best = std::ranges::min(samples, {}, &Sample::cycles).cycles;
    mean.regret +=
        (std::ranges::min(samples, {}, predict).cycles / best - 1) / double(shapes.size());
  }
  return mean;
}

}  // namespace

FitReport fit_predictor(Device& device, const Design& assumed, const std::filesystem::path& file,
                        const FitOptions& options) {
  require_within("the number of shapes", int64_t(options.shapes), 5, 100'000);
  require_within("the number of schedules", int64_t(options.schedules), 2, 10'000);
  require_within("the number of measurements, shapes x schedules,",
                 int64_t(options.shapes * options.schedules), 1, 1'000'000);
  Correction::require_replaceable(file);
  std::mt19937_64 random(options.seed);
  std::vector<Samples> shapes;
  FitReport report;
  for (const Workload& workload : random_workloads(options.shapes, random())) {
    Chain chain(assumed, {}, device.target());
    const Layer layer = add_layer(chain, workload);
    const Graph& graph = Graph::of(layer.output);
    shapes.push_back(measure(std::get<ProductOp>(graph.nodes.front().op).contraction,
                             graph.hardware(), device, options.schedules, random));
    report.measurements += shapes.back().size();
    if (options.progress) options.progress("measuring", shapes.size(), options.shapes);
  }

  const auto kept_back = std::span(shapes).last(shapes.size() / 5);
  Samples training;
  for (const Samples& samples : std::span(shapes).first(shapes.size() - kept_back.size())) {
    training.insert(training.end(), samples.begin(), samples.end());
  }
  const Correction correction = Correction::fit(training, random(), options.progress);
  correction.save(file, assumed);
  report.before = judge(kept_back, [](const Sample& sample) { return sample.features.predicted; });
  report.after =
      judge(kept_back, [&](const Sample& sample) { return correction.cycles(sample.features); });
  return report;
}

}  // namespace vtakit::ops
