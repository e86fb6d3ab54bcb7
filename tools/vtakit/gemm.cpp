#include <fmt/core.h>

#include <charconv>

#include "cli/device_flags.hpp"
#include "cli/output.hpp"
#include "cli/output_flags.hpp"
#include "command.hpp"
#include "gemm_files.hpp"
#include "tune_support.hpp"
#include "vtakit/ops/operators.hpp"

namespace vtakit::cli {
namespace {

using ops::DType;

std::pair<int32_t, int32_t> parse_pair(const std::string& text) {
  std::pair<int32_t, int32_t> pair;
  const char* end = text.data() + text.size();
  const auto first = std::from_chars(text.data(), end, pair.first);
  if (first.ec == std::errc() && *first.ptr == ',') {
    const auto second =
        std::from_chars(first.ptr + (first.ptr[1] == ' ' ? 2 : 1), end, pair.second);
    if (second.ec == std::errc() && second.ptr == end) return pair;
  }
  throw Error(fmt::format("\"{}\" is not two whole numbers with a comma between them", text));
}

// GEMX's figures. Efficiency is against one int8 product a cycle in every multiplier.
struct Performance {
  int64_t m;
  int64_t k;
  int64_t n;
  Design design;
  uint64_t cycles;
  double kernel_seconds;
  double total_seconds;

  uint64_t operations() const { return uint64_t(2 * m * n * k + 3 * m * n); }
  double efficiency(double seconds) const {
    return double(m * n * k) / double(design.peak_macs()) / (design.clock_mhz * 1e6) / seconds;
  }
  double rate(double seconds) const { return double(operations()) / seconds; }
};

class Gemm {
 public:
  void declare(Arguments& arguments) {
    arguments.text("A", "FILE", a_, "An M x K matrix, as text or .npy");
    arguments.text("B", "FILE", b_, "A K x N matrix");
    output_file_flag(arguments, "-o,--output", "FILE", output_,
                     "Where C = A x B + X goes: .npy, .csv or other text");
    for (const char* name : {"A", "B", "-o"}) arguments.require(name);
    arguments.text("--bias", "FILE", bias_, "X, of int32: M x N, one row or one column");
    arguments.choose("--dtype", {"int8", "int16"}, 0, "Of A and B",
                     [this](size_t i) { type_ = i == 0 ? DType::Int8 : DType::Int16; });
    arguments.choice("--transpose", transpose_, ops::kTransposeNames,
                     "Which files hold a transposed matrix");
    arguments.option("--post-scale", "SCALE,SHIFT", "C = C x SCALE >> SHIFT",
                     [this](const std::string& text) { post_scale_ = parse_pair(text); });
    arguments.flag("--relu", relu_, "C = max(C, 0)");
    arguments.option("--prelu", "SLOPE,SHIFT", "C = C x SLOPE >> SHIFT where C < 0",
                     [this](const std::string& text) { prelu_ = parse_pair(text); });
    arguments.choice("--overflow", overflow_, ops::kOverflowNames,
                     "What a scaled value does past its type. With wrap, int16 is GEMX's formula");
    arguments.flag("--json", json_, "Print one JSON object");
    arguments.flag("--csv", csv_, "Print GEMX's two DATA_CSV lines");
    arguments.footer(
        "C is exact: int32 for int8, or int64 where that may be needed. After --post-scale it has "
        "the type of A and B.");
    tuning_flags(arguments, tuning_);
    device_flags(arguments, device_);
  }

  int run() {
    if (device_.simulation.values == Values::None) {
      throw Error("gemm needs values, and --values none computes none");
    }
    const ops::Array a = read_matrix(a_, type_);
    const ops::Array b = read_matrix(b_, type_);
    std::optional<ops::Array> bias;
    if (!bias_.empty()) bias = read_matrix(bias_, DType::Int32);
    Device device = open_device(device_);

    const Timer total;
    ops::Chain chain(device, tuning_);
    const ops::Tensor left = chain.input(type_, a.shape());
    const ops::Tensor right = chain.input(type_, b.shape());
    ops::Epilogue epilogue = make_epilogue();
    if (bias) epilogue.bias = chain.constant(*bias);
    const ops::Tensor product = multiply(left, right, epilogue);
    chain.prepare();
    chain.write(left, a);
    chain.write(right, b);
    const Timer launch;
    const RunResult result = chain.run();
    const double running = launch.seconds();
    const ops::Array c = chain.read(product);
    const double host = total.seconds() - running;

    write_matrix(output_, c);
    print_diagnostics(result.warnings);
    // A simulator's own time is not the kernel's. Upstream's hardware counts no cycles.
    const uint64_t cycles = result.counters.cycles();
    const double kernel =
        cycles != 0 ? double(cycles) / (device.design().clock_mhz * 1e6) : running;
    const int64_t m = c.shape()[0];
    report({m, ops::count_values(a.shape()) / m, c.shape()[1], device.design(), cycles, kernel,
            kernel + host},
           c.type());
    return kSuccess;
  }

 private:
  ops::Epilogue make_epilogue() const {
    const auto [scale, shift] = post_scale_.value_or(std::pair(1, 0));
    const bool wraps = overflow_ == ops::Overflow::Wrap;
    ops::Epilogue epilogue{.scale = scale, .shift = shift};
    if (post_scale_ || wraps)
      epilogue.output = {.type = post_scale_ ? type_ : DType::Int32, .overflow = overflow_};
    if (wraps && type_ == DType::Int16) epilogue = ops::gemx_epilogue({}, scale, shift);
    epilogue.relu = relu_;
    if (prelu_) std::tie(epilogue.slope, epilogue.slope_shift) = *prelu_;
    return epilogue;
  }

  ops::Tensor multiply(const ops::Tensor& a, const ops::Tensor& b,
                       const ops::Epilogue& epilogue) const {
    try {
      return matmul(a, b, epilogue, transpose_);
    } catch (const Error& error) {
      throw Error(
          fmt::format("{} x {}{}: {}", a_, b_, bias_.empty() ? "" : " + " + bias_, error.what()));
    }
  }

  void report(const Performance& p, DType result) const {
    if (json_) {
      print_json({{"ok", true},
                  {"m", p.m},
                  {"k", p.k},
                  {"n", p.n},
                  {"dtype", name(result)},
                  {"operations", p.operations()},
                  {"cycles", p.cycles},
                  {"kernel_seconds", p.kernel_seconds},
                  {"total_seconds", p.total_seconds},
                  {"kernel_efficiency", p.efficiency(p.kernel_seconds)},
                  {"total_efficiency", p.efficiency(p.total_seconds)}});
    } else if (csv_) {
      fmt::print(
          "DATA_CSV:,DdrWidth,Freq,M,K,N,Ops,TimeKernelMs,TimeApiMs,EffKernelPct,EffApiPct,"
          "PerfKernelTops,PerfApiTops\n"
          "DATA_CSV:,{},{},{},{},{},{},{:.6g},{:.6g},{:.4g},{:.4g},{:.4g},{:.4g}\n",
          p.design.config.block(), p.design.clock_mhz, p.m, p.k, p.n, p.operations(),
          1e3 * p.kernel_seconds, 1e3 * p.total_seconds, 100 * p.efficiency(p.kernel_seconds),
          100 * p.efficiency(p.total_seconds), p.rate(p.kernel_seconds) / 1e12,
          p.rate(p.total_seconds) / 1e12);
    } else {
      fmt::print("wrote       {}: {} x {} {}\noperations  {} (M {}, K {}, N {})\n", output_, p.m,
                 p.n, name(result), with_commas(p.operations()), p.m, p.k, p.n);
      const auto line = [&](std::string_view title, double seconds, const std::string& note) {
        fmt::print("{:<12}{}, {} GOPS, efficiency {:.1f}% ({})\n", title, duration(seconds),
                   three_digits(p.rate(seconds) / 1e9), 100 * p.efficiency(seconds), note);
      };
      line("kernel", p.kernel_seconds,
           p.cycles == 0
               ? "by the host's clock"
               : fmt::format("{} at {} MHz", counted(p.cycles, "cycle"), p.design.clock_mhz));
      line("total", p.total_seconds, "with scheduling, packing and unpacking");
    }
  }

  std::string a_;
  std::string b_;
  std::string bias_;
  std::string output_;
  DType type_ = DType::Int8;
  ops::Transpose transpose_ = ops::Transpose::None;
  std::optional<std::pair<int32_t, int32_t>> post_scale_;
  std::optional<std::pair<int32_t, int32_t>> prelu_;
  ops::Overflow overflow_ = ops::Overflow::Saturate;
  bool relu_ = false;
  bool json_ = false;
  bool csv_ = false;
  ops::Tuning tuning_;
  DeviceOptions device_;
};

const Register kGemm("gemm", "Multiply two matrices from files", bind<Gemm>);

}  // namespace
}  // namespace vtakit::cli
