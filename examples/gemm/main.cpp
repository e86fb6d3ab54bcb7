// C = relu((A x B + bias) >> shift) in int8, for any M, K and N, as a tour of the operator library.
// tools/lstm shows the level below it, the program builder.

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "vtakit/ops/operators.hpp"
#include "vtakit/runtime/profile.hpp"
#include "vtakit/sim/datapath.hpp"

namespace {

using namespace vtakit;

struct Options {
  DeviceOptions device;
  uint32_t m = 512;
  uint32_t k = 512;
  uint32_t n = 512;
  int32_t shift = 11;
  uint32_t seed = 1;
  bool json = false;
};

template <class T>
std::vector<T> random_values(const ops::Shape& shape, int bits, std::mt19937& random) {
  std::vector<T> values(size_t(ops::count_values(shape)));
  for (T& value : values) value = T(int32_t(random()) >> (32 - bits));
  return values;
}

std::vector<int8_t> on_host(const Options& options, const std::vector<int8_t>& a,
                            const std::vector<int8_t>& b, const std::vector<int32_t>& bias) {
  std::vector<int8_t> c;
  for (size_t row = 0; row < options.m; ++row) {
    std::vector<int64_t> sums(bias.begin(), bias.end());
    for (size_t k = 0; k < options.k; ++k) {
      const int factor = a[row * options.k + k];
      const int8_t* b_row = &b[k * options.n];
      for (size_t column = 0; column < sums.size(); ++column)
        sums[column] += factor * b_row[column];
    }
    for (const int64_t sum : sums)
      c.push_back(int8_t(std::clamp<int64_t>(sum >> options.shift, 0, 127)));
  }
  return c;
}

int run(const Options& options) {
  if (options.device.simulation.values == Values::None) throw Error("this example needs values");
  if (double(options.m) * options.k * options.n > 0x1p40) {
    throw Error("the limit for M x K x N is 2^40, since the host checks every product");
  }
  const ops::Shape a_shape{options.m, options.k};
  const ops::Shape b_shape{options.k, options.n};
  std::mt19937 random(options.seed);
  const auto a = random_values<int8_t>(a_shape, 8, random);
  const auto b = random_values<int8_t>(b_shape, 8, random);
  const auto bias = random_values<int32_t>({options.n}, 16, random);

  // 1. A chain collects operators for one device. Its tensors are handles: nothing runs yet.
  Device device = open_device(options.device);
  ops::Chain chain(device);
  const ops::Tensor input = chain.input(ops::DType::Int8, a_shape);
  const ops::Tensor weights = chain.constant({b, b_shape});

  // 2. The epilogue runs on the ALU while the sums are still on chip, so only int8 goes to DRAM.
  // matmul pads the matrices to whole blocks and cuts them into tiles that fit the buffers. With
  // two tiles in a buffer, one is loaded or stored while the other is multiplied.
  const ops::Tensor output = ops::matmul(input, weights,
                                         {.output = {ops::DType::Int8},
                                          .bias = chain.constant({bias, {options.n}}),
                                          .shift = options.shift,
                                          .relu = true});

  // 3. Write, run, read. Repeat these three for new inputs: the weights stay packed on the device.
  chain.write(input, {a, a_shape});
  const Counters counters = chain.run().counters;
  const ops::Array c = chain.read(output);

  const bool ok = std::ranges::equal(c.values<int8_t>(), on_host(options, a, b, bias));
  if (options.json) {
    // Of the multiplications that were asked for, without those of the padding.
    const double macs_per_cycle =
        double(options.m) * options.k * options.n / double(counters.cycles());
    cli::print_json({{"ok", ok},
                     {"cycles", counters.cycles()},
                     {"gops", 2 * macs_per_cycle * device.design().clock_mhz / 1000},
                     {"utilisation", macs_per_cycle / double(device.design().peak_macs())}});
  } else {
    fmt::print("{} x {} x {}: {} the host reference\nschedule: {}\n{}", options.m, options.k,
               options.n, ok ? "equal to" : "DIFFERENT from",
               to_string(chain.choices()[0].schedule), summary(device.design(), counters));
    if (options.device.backend == "sim" && options.device.simulation.values == Values::Simd) {
      fmt::print("simulated with {} instructions\n",
                 sim::make_simd_datapath(device.config())->instruction_set());
    }
  }
  return ok ? cli::kSuccess : cli::kProgramIsWrong;
}

}  // namespace

int main(int argc, char** argv) {
  Options options;
  return cli::main(
      argc, argv, "An int8 GEMM with bias, shift and ReLU on VTA.", [&](cli::Arguments& arguments) {
        arguments.number("M,-m", options.m, "Rows of A", 1);
        arguments.number("K,-k", options.k, "Columns of A, and rows of B", 1);
        arguments.number("N,-n", options.n, "Columns of B", 1);
        arguments.number("--shift", options.shift, "Bits to drop from each sum", 0, 31);
        arguments.number("--seed", options.seed, "For the random matrices");
        arguments.flag("--json", options.json, "Print one JSON object");
        cli::device_flags(arguments, options.device);
        arguments.action([&] { return run(options); });
      });
}
