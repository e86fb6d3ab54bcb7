#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/output_flags.hpp"
#include "cli/progress.hpp"
#include "command.hpp"
#include "tune_support.hpp"
#include "vtakit/ops/operators.hpp"
#include "vtakit/runtime/profile.hpp"

namespace vtakit::cli {
namespace {

using ops::Array;
using ops::DType;
using ops::Workload;

// The arrays of a layer, in NCHW and OIHW order.
struct Data {
  Data(const ops::Layer& layer, uint64_t seed)
      : input(DType::Int8, layer.data.shape()),
        weights(DType::Int8, layer.weights.shape()),
        bias(DType::Int32, {layer.weights.shape()[0]}) {
    std::mt19937_64 random(seed);
    for (Array* array : {&input, &weights}) {
      for (int8_t& value : array->values<int8_t>()) value = int8_t(random());
    }
    for (int32_t& value : bias.values<int32_t>()) {
      value = layer.bias ? int32_t(random() % 128) - 64 : 0;
    }
  }

  Array input;
  Array weights;
  Array bias;
};

// [outer][channels][positions] as [outer][positions][channels], which makes each sum's terms
// adjacent.
std::vector<int16_t> channels_last(const Array& array) {
  const int64_t outer = array.shape()[0];
  const int64_t channels = array.shape()[1];
  const int64_t positions = ops::count_values(array.shape()) / outer / channels;
  const Array moved(ops::View(array.bytes().data(), DType::Int8, {outer, positions, channels},
                              {channels * positions, 1, positions}));
  return {moved.values<int8_t>().begin(), moved.values<int8_t>().end()};
}

uint32_t dot(const int16_t* a, const int16_t* b, int64_t count) {
  constexpr int64_t kRun = 16;  // A fixed length, which the compiler vectorises.
  uint32_t sum = 0;
  for (; count >= kRun; count -= kRun, a += kRun, b += kRun) {
    sum += uint32_t(std::inner_product(a, a + kRun, b, 0));
  }
  return sum + uint32_t(std::inner_product(a, a + count, b, 0));
}

// The workload's formula, term by term. A dense layer is a 1 x 1 convolution of 1 x 1 images.
std::vector<int8_t> reference(const Workload& w, const Data& data, const ops::Shape& result) {
  const bool dense = w.op == Workload::Op::Dense;
  const int64_t rows = dense ? 1 : result[2];
  const int64_t columns = dense ? 1 : result[3];
  const int64_t depth = w.in_channels / w.groups;
  const std::vector<int16_t> input = channels_last(data.input);
  const std::vector<int16_t> weights = channels_last(data.weights);
  // The input position that a tap meets, or a negative number.
  const auto source = [&](int64_t output, int64_t tap, int64_t size) {
    int64_t at = output * w.stride + tap - w.pad;
    if (w.op == Workload::Op::Conv2dTranspose) {
      at = output + tap - (w.kernel - 1 - w.pad);
      at = at % w.stride == 0 ? at / w.stride : -1;
    }
    return at < size ? at : -1;
  };
  std::vector<int8_t> expected(size_t(ops::count_values(result)));
  for (int64_t i = 0; i < std::ssize(expected); ++i) {
    if (i % 1024 == 0) show_stage("value", uint64_t(i), expected.size());
    const int64_t image = i / (rows * columns * w.out_channels);
    const int64_t channel = i / (rows * columns) % w.out_channels;
    const int64_t first_input = channel / (w.out_channels / w.groups) * depth;
    uint32_t sum = 0;
    for (int64_t ky = 0; ky < w.kernel; ++ky) {
      const int64_t y = source(i / columns % rows, ky, w.height);
      for (int64_t kx = 0; kx < w.kernel && y >= 0; ++kx) {
        const int64_t x = source(i % columns, kx, w.width);
        if (x < 0) continue;
        sum += dot(
            &input[size_t(((image * w.height + y) * w.width + x) * w.in_channels + first_input)],
            &weights[size_t(((channel * w.kernel + ky) * w.kernel + kx) * depth)], depth);
      }
    }
    const auto biased =
        int32_t(int64_t{int32_t(sum) >> w.shift} + data.bias.values<int32_t>()[size_t(channel)]);
    expected[size_t(i)] = int8_t(std::clamp(biased, w.clip.first, w.clip.second));
  }
  return expected;
}

std::optional<Mismatch> compare(std::span<const int8_t> actual,
                                const std::vector<int8_t>& expected) {
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return std::nullopt;
  return Mismatch{.name = "the output, in NCHW order",
                  .offset = uint64_t(got - actual.begin()),
                  .expected = *wanted,
                  .actual = *got,
                  .count = std::inner_product(got, actual.end(), wanted, uint64_t{0}, std::plus(),
                                              std::not_equal_to())};
}

// The run as a case, which expects what the device has just written.
Case record(Device& device, ops::Chain& chain, const ops::Layer& layer) {
  const auto blob = [](const Buffer& buffer, const char* name) {
    return Blob::of(buffer.address(), buffer.view(), name);
  };
  const LoadedProgram program = device.load(chain.programs().front());
  Case::Run run{.write = {blob(program.instructions, "insn.bin"), blob(program.uops, "uop.bin")},
                .instructions = program.parts.front()};
  for (const Buffer* buffer : chain.buffers()) {
    const auto holds = [&](const ops::Tensor& tensor) {
      return std::ranges::count(chain.buffers(tensor), buffer) != 0;
    };
    if (holds(layer.output)) {
      run.write.push_back(Blob::zeros(buffer->address(), buffer->size(), "out.bin"));
      run.expect.push_back(blob(*buffer, "out.expected.bin"));
    } else {  // The weights may lie there as the host has padded them.
      const bool is_bias = layer.bias && holds(*layer.bias);
      run.write.push_back(blob(*buffer, holds(layer.data) ? "inp.bin"
                                        : is_bias         ? "acc.bin"
                                                          : "wgt.bin"));
    }
  }
  return {device.config(), {run}};
}

class Op {
 public:
  void declare(Arguments& arguments) {
    arguments.text("WORKLOAD", "FILE.json", file_,
                   "A workload, or a reference.json that holds one");
    arguments.require("WORKLOAD");
    output_folder_flag(arguments, "--save", "CASE", save_,
                       "Write the run to a new folder, as a case");
    arguments.number("--seed", seed_, "Of the random data");
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.footer("The trials run on the cycle model; vtakit tune measures on other back ends.");
    tuning_flags(arguments, tuning_);
    device_flags(arguments, device_);
  }

  int run() {
    const bool has_values = device_.simulation.values != Values::None;
    if (!has_values && !save_.empty()) {
      throw Error("--save needs values, and --values none computes none");
    }
    const Workload workload = read_workload(file_);
    Device device = open_device(device_);
    ops::Chain chain(device, tuning_);
    show_task("scheduling");
    const Timer scheduling;
    const ops::Layer layer = add_layer(chain, workload);
    chain.prepare();
    const double schedule_seconds = scheduling.seconds();

    show_task("running");
    const Data data(layer, seed_);
    const Timer packing;
    chain.write(layer.data, data.input);
    chain.write(layer.weights, data.weights);
    if (layer.bias) chain.write(*layer.bias, data.bias);
    double pack_seconds = packing.seconds();

    ReplayResult result = launch(chain);
    if (result.ok() && has_values) {
      const Timer unpacking;
      const Array output = chain.read(layer.output);
      pack_seconds += unpacking.seconds();
      show_task("checking on the host");
      result.mismatch = compare(output.values<int8_t>(), reference(workload, data, output.shape()));
    }
    if (result.ok() && !save_.empty()) write_case(record(device, chain, layer), save_);

    const std::string schedule = to_string(chain.choices().front().schedule);
    if (json_) {
      JsonObject object = to_json(result);
      object.emplace_back("schedule", schedule);
      object.emplace_back("schedule_seconds", schedule_seconds);
      object.emplace_back("pack_seconds", pack_seconds);
      print_json(object);
      return result.ok() ? kSuccess : kProgramIsWrong;
    }
    if (result.ok()) {
      fmt::print(
          "ok       {}: {}\nschedule {}\nhost     {} to schedule, {} to pack and unpack, {} to "
          "run\n{}",
          to_string(workload), has_values ? "equal to the host's result" : "no results compared",
          schedule, duration(schedule_seconds), duration(pack_seconds),
          duration(result.host_seconds), summary(device.design(), result.counters));
    }
    print_diagnostics(result);
    return result.ok() ? kSuccess : kProgramIsWrong;
  }

 private:
  static ReplayResult launch(ops::Chain& chain) {
    const Timer timer;
    try {
      RunResult run = chain.run();
      return {run.counters, timer.seconds(), std::move(run.warnings)};
    } catch (const Fault& fault) {
      return {.diagnostics = fault.diagnostics(), .faulted_run = 0};
    }
  }

  std::string file_;
  std::string save_;
  uint64_t seed_ = 1;
  bool json_ = false;
  ops::Tuning tuning_{.trials = ops::Tuning::kUsualTrials};
  DeviceOptions device_;
};

const Register kOp("op", "Schedule a layer, run it and check it against the host", bind<Op>);

}  // namespace
}  // namespace vtakit::cli
