#include <thread>

#include "trial.hpp"
#include "vtakit/isa/files.hpp"
#include "vtakit/ops/workload.hpp"
#include "vtakit/runtime/replay.hpp"

namespace vtakit::ops::test {
namespace {

namespace fs = std::filesystem;
using vtakit::test::Scratch;

constexpr Workload kLayer{.op = Workload::Op::Conv2d,
                          .in_channels = 48,
                          .out_channels = 80,
                          .height = 14,
                          .width = 14,
                          .kernel = 3,
                          .pad = 1};

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), {}};
}

double busy_share(DType type, const Design& design, const Epilogue& epilogue) {
  Chain chain(design);
  matmul(chain.input(type, {1024, 1024}), chain.input(type, {1024, 1024}), epilogue);
  return 1024.0 * 1024 * 1024 / double(design.peak_macs() * chain.estimate().cycles());
}

// TVM has the host insert a transposed convolution's zeros.
std::string without_inserted_zeros(const std::string& packed, const Workload& w,
                                   const Config& config) {
  if (w.op != Workload::Op::Conv2dTranspose) return packed;
  const int64_t bytes = config.lanes();
  const int64_t line = ((w.width - 1) * w.stride + 1) * bytes;
  const int64_t plane = ((w.height - 1) * w.stride + 1) * line;
  const Array kept(View(packed.data(), DType::Int8,
                        {std::ssize(packed) / plane, w.height, w.width, bytes},
                        {plane, w.stride * line, w.stride * bytes, 1}));
  return {kept.values<int8_t>().begin(), kept.values<int8_t>().end()};
}

}  // namespace

TEST_CASE("large products keep the multipliers busy") {
  for (const Core core : {Core::Base, Core::Fast}) {
    CHECK(busy_share(DType::Int8, {.core = core}, {.output = {DType::Int8}, .shift = 12}) >= 0.92);
    CHECK(busy_share(DType::Int16, {.core = core}, gemx_epilogue({}, 1, 8)) >= 0.20);
  }
}

TEST_CASE("the schedule does not change the values") {
  // A cache that names a schedule makes a chain use it, so edit the winner into others.
  const Scratch cache;
  Trial trial(0);
  const Numbers x = trial.numbers(DType::Int8, {2, 40, 9, 9});
  const Numbers w = trial.numbers(DType::Int8, {40, 40, 3, 3});
  const auto run = [&](const Tuning& tuning) {
    Chain chain(trial.device, tuning);
    const Tensor y = conv(chain.constant(x.array()), chain.constant(w.array()), {.pad = {1}});
    chain.run();
    return std::pair(chain.read(y), chain.choices().front());
  };
  const Array expected = run({.trials = 1, .cache = cache.path()}).first;
  const fs::path entry = files_in(cache.path()).at(0);
  const std::string head =
      read_file(entry, 1 << 16).substr(0, read_file(entry, 1 << 16).find("\"columns_outside"));
  int used = 0;
  for_each({2, 3, 3, 2, 3, 3}, [&](const Shape& i) {
    write_file(
        entry,
        head + fmt::format(
                   R"("columns_outside": {}, "groups": 1, "rows": 1, "columns": {}, "depth": {},
        "outputs_d": 1, "outputs_h": {}, "outputs_w": 9, "taps_d": 1, "taps_h": 3, "taps_w": 3,
        "input_slots": {}, "weight_slots": {}, "sum_slots": 2}})",
                   i[0] == 1, i[1] + 1, i[2] + 1, i[3] * 6 + 3, std::array{2, 3, 6}[size_t(i[4])],
                   std::array{2, 3, 9}[size_t(i[5])]));
    const auto [actual, choice] = run({.cache = cache.path()});
    used += choice.cached ? 1 : 0;
    REQUIRE(actual == expected);
  });
  CHECK(used > 30);
}

TEST_CASE("a few trials come within 1% of exhaustive search") {
  for (const Core core : {Core::Base, Core::Fast}) {
    size_t reports = 0;
    const Timing all =
        tune(kLayer, {.core = core},
             {.trials = Tuning::kExhaustive, .progress = [&](auto...) { ++reports; }});
    const Timing tuned = tune(kLayer, {.core = core});
    CHECK(all.choice.trials == all.choice.candidates);
    CHECK(reports == all.choice.trials);
    CHECK(tuned.choice.trials == Tuning::kUsualTrials);
    CHECK(tuned.choice.cycles == tuned.counters.cycles());
    CHECK(all.choice.cycles <= tuned.choice.cycles);
    CHECK(tuned.choice.cycles * 100 <= all.choice.cycles * 101);
  }
}

TEST_CASE("the cache keeps winners, and is written only by measuring") {
  const Scratch scratch;
  const fs::path cache = scratch / "new/cache";
  const auto choose = [&](size_t trials, const Design& design = {}) {
    return tune(kLayer, design, {.trials = trials, .cache = cache}).choice;
  };
  CHECK_FALSE(choose(0).cached);
  CHECK(files_in(scratch.path()).empty());

  const Choice measured = choose(8);
  CHECK_FALSE(measured.cached);
  for (const size_t trials : {0U, 8U}) {
    const Choice again = choose(trials);
    CHECK((again.cached && again.schedule == measured.schedule && again.cycles == measured.cycles));
  }
  CHECK_FALSE(choose(0, {.core = Core::Fast}).cached);
  CHECK_FALSE(choose(9).cached);

  // What a crash, another version or an editor could leave.
  const fs::path entry = files_in(cache).at(0);
  const std::string good = read_file(entry, 1 << 16);
  const auto edited = [&](std::string_view from, std::string_view to) {
    return std::string(good).replace(good.find(from), from.size(), to);
  };
  for (const std::string& bad :
       {std::string(), good.substr(0, good.size() / 2), edited("\"format\": 2", "\"format\": 3"),
        edited("\"depth\": ", "\"depth\": 99")}) {
    write_file(entry, bad);
    CHECK_FALSE(choose(9).cached);
    CHECK(read_file(entry, 1 << 16) == good);
  }
}

TEST_CASE("processes share a cache") {
  const Scratch cache;
  const std::vector<std::string> command{"vtakit", "tune",   "--random", "12",        "--trials",
                                         "2",      "--json", "--cache",  cache.path()};
  std::array<vtakit::test::Outcome, 2> outcomes;
  {
    const std::jthread other([&] { outcomes[0] = vtakit::test::run_program(command); });
    outcomes[1] = vtakit::test::run_program(command);
  }
  CHECK(outcomes[0].status + outcomes[1].status == 0);
  CHECK(files_in(cache.path()).size() == 12);
  const std::string again = vtakit::test::run_program(command).out;
  CHECK(again.find("\"cached\": true") != std::string::npos);
  CHECK(again.find("\"cached\": false") == std::string::npos);
}

TEST_CASE("a fitted predictor learns a slower memory") {
  const Scratch scratch;
  const fs::path file = scratch / "predictor.json";
  Device slow =
      open_device({.design = {.memory_latency = 400}, .simulation = {.values = Values::None}});
  const FitReport report = fit_predictor(slow, {}, file, {.shapes = 60, .schedules = 12});
  CHECK(report.after.error < report.before.error / 2);
  CHECK(report.after.regret < report.before.regret / 2);

  const Choice choice = tune(kLayer, {}, {.trials = 1, .device = &slow, .predictor = file}).choice;
  CHECK(choice.cycles > tune(kLayer, {}).choice.cycles);
  CHECK(refuses([&] { tune(kLayer, {.core = Core::Fast}, {.predictor = file}); },
                "fitted for the design base"));
  write_file(file, R"({"format": 3})");
  CHECK(refuses([&] { tune(kLayer, {}, {.predictor = file}); }, "has format 3"));
}

TEST_CASE("TVM's layers take fewer cycles from the same packed bytes", "[cases]") {
  for (const Core core : {Core::Base, Core::Fast}) {
    uint64_t resnet = 0;
    for (const fs::path& folder : vtakit::test::cases_in("networks")) {
      const std::string layer_name = folder.filename();
      CAPTURE(layer_name, core);
      const Case recorded = read_case(folder);
      const DeviceOptions options{.design = {recorded.config, core}};
      Device theirs = open_device(options);
      const uint64_t tvm = replay(recorded, theirs).counters.cycles();

      Device device = open_device(options);
      Chain chain(device);
      const Workload workload = parse_workload(read_file(folder / "reference.json", 1 << 16));
      const Layer layer = add_layer(chain, workload);
      const auto file = [&](const char* name) { return read_file(folder / name, 1 << 24); };
      const auto put = [&](const Tensor& tensor, const std::string& packed) {
        chain.write(tensor, Array(tensor.type(), tensor.shape()));
        chain.buffers(tensor).at(0)->write(packed);
      };
      put(layer.data, without_inserted_zeros(file("inp.bin"), workload, recorded.config));
      put(layer.weights, file("wgt.bin"));
      if (layer.bias) put(*layer.bias, file("acc.bin"));
      const uint64_t cycles = chain.run().counters.cycles();
      const std::vector<char> output = chain.buffers(layer.output).at(0)->read<char>();
      CHECK(std::ranges::equal(output, file("out.expected.bin")));

      CHECK(cycles * (layer_name == "dcgan-ct3"           ? 3
                      : layer_name == "dense-128x128x128" ? 20
                                                          : 1) <
            tvm);
      resnet += layer_name.starts_with("resnet18") ? cycles : 0;
    }
    if (core == Core::Fast) CHECK(resnet <= 1'477'000);
  }
}

}  // namespace vtakit::ops::test
